/* Picks the cheapest way through a convolution: which of the passes beside it to fold in, and a
 * route for each group of channels. */
#pragma once

#include "lib/device/backend.h"

/* Receives the planner's reasoning, one line at a time. */
typedef void (*GcfLogFunc) (const gchar *line);

typedef struct {
  GcfBackend *backend;
  GcfLogFunc log;       /* or NULL */
  gchar forced[32];     /* GST_CUFFT_PATH: "tiles", "tiles-64", ... or empty */
  gboolean folds;       /* unless GST_CUFFT_FOLD is "off" */
  gchar strategies[64]; /* GST_CUFFT_STRATEGY: names with commas between, or empty */
} GcfPlanner;

#define GCF_PATH_TEXT_SIZE 128

typedef struct {
  gboolean unpacks, packs; /* as in GcfEnds */
  gboolean staged;         /* if so, the groups do not matter */
  gint n_groups;
  GcfGroup groups[GCF_MAX_CHANNELS];
  gchar path[GCF_PATH_TEXT_SIZE]; /* such as "tiles 128x128 + direct 9x9" */
  gdouble cost;
} GcfPlan;

/* As in GST_CUFFT_PATH and the stats. */
const gchar *gcf_path_name (GcfPath path);

void gcf_planner_init (GcfPlanner *planner, GcfBackend *backend, GcfLogFunc log);

/* Completes @plan, which comes with its groups, or with none if it has to be staged. @offered says
 * which ends may be folded in. Never fails. Only between the back end's begin() and end(). */
void gcf_planner_choose (const GcfPlanner *planner, const GcfEnds *offered, GcfPlan *plan);

/* One of a job's ways to the same result. */
typedef struct {
  const gchar *name; /* as in GST_CUFFT_STRATEGY and the stats */
  gdouble cost;      /* estimated microseconds; INFINITY if it cannot be taken */
} GcfStrategy;

/* The index of the best of @offers, of which the last can be taken. */
gint gcf_planner_pick (const GcfPlanner *planner, const GcfStrategy *offers, gint n_offers);
