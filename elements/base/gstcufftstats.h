/* What the read-only properties report. All zeros at first. Any thread may read it, and never waits
 * for a frame. */
#pragma once

#include "elements/common/gstcufftenums.h"
#include "lib/graph/engine.h"

#include <gst/gst.h>

typedef struct {
  /*< private >*/
  GMutex lock;
  GstCufftBackend backend;
  GcfEngine *engine;      /* of the last frame, while running */
  guint64 n_passed;       /* frames that it never saw */
  gboolean passing;       /* the last was one */
  const gchar *own_field; /* the element's, or NULL */
  guint64 own_count;      /* in this run */
  const gchar *gauge;     /* the name of the engine's, or NULL */
  GstStructure *final;    /* of the last run, once stopped */
} GstCufftStats;

void gst_cufft_stats_clear (GstCufftStats *stats);

void gst_cufft_stats_set_backend (GstCufftStats *stats, GstCufftBackend backend);
GstCufftBackend gst_cufft_stats_get_backend (GstCufftStats *stats);

/* Notes a frame that is given to @engine, or else @passed on as it came. */
void gst_cufft_stats_note_frame (GstCufftStats *stats, GcfEngine *engine, gboolean passed);

/* From the first call on, they also have @field, a static name, with the sum of these counts. */
void gst_cufft_stats_count (GstCufftStats *stats, const gchar *field, guint count);

/* They also have the engine's gauge, as @field, a static name. Call it before the first frame. */
void gst_cufft_stats_show_gauge (GstCufftStats *stats, const gchar *field);

/* Keeps the totals, and lets go of the engine. */
void gst_cufft_stats_stop (GstCufftStats *stats);

/* A new structure, as docs/elements.md describes it. */
GstStructure *gst_cufft_stats_read (GstCufftStats *stats);
