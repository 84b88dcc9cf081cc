/* What the read-only properties report. All zeros at first. Any thread may read it, and never waits
 * for a frame. */
#pragma once

#include "elements/common/gstcufftenums.h"
#include "lib/graph/engine.h"

#include <gst/gst.h>

/* The static names of fields that only some elements' stats have; NULL for none. */
typedef struct {
  const gchar *count; /* the sum of what gst_cufft_stats_count() is given */
  const gchar *gauge; /* the engine's */
} GstCufftStatsFields;

typedef struct {
  GstCufftStatsFields own; /* set before they are used */

  /*< private >*/
  GMutex lock;
  GstCufftBackend backend;
  GcfEngine *engine;   /* of the last frame, while running */
  guint64 n_passed;    /* frames that it never saw */
  gboolean passing;    /* the last was one */
  guint64 own_count;   /* in this run */
  GstStructure *final; /* of the last run, once stopped */
} GstCufftStats;

void gst_cufft_stats_clear (GstCufftStats *stats);

void gst_cufft_stats_set_backend (GstCufftStats *stats, GstCufftBackend backend);
GstCufftBackend gst_cufft_stats_get_backend (GstCufftStats *stats);

/* Notes a frame that is given to @engine, or else @passed on as it came. */
void gst_cufft_stats_note_frame (GstCufftStats *stats, GcfEngine *engine, gboolean passed);

void gst_cufft_stats_count (GstCufftStats *stats, guint count);

/* Keeps the totals, and lets go of the engine. */
void gst_cufft_stats_stop (GstCufftStats *stats);

/* A new structure, as docs/elements.md describes it. */
GstStructure *gst_cufft_stats_read (GstCufftStats *stats);
