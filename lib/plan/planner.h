/* Picks the cheapest of the routes that a back end offers. */
#pragma once

#include "lib/graph/engine.h"

G_BEGIN_DECLS

typedef struct {
  GcfBackend *backend;
  GcfLogFunc log;
  gchar forced[32]; /* GST_CUFFT_PATH: "tiles", "tiles-64", ... or empty */
} GcfPlanner;

void gcf_planner_init (GcfPlanner *planner, GcfBackend *backend, GcfLogFunc log);

/* Sets group->route, to GCF_PATH_STAGED if nothing fused serves. Only between begin and end. */
void gcf_planner_choose (const GcfPlanner *planner, const GcfLayout *layout, GcfGroup *group);

/* Appends a text such as "tiles 128x128". */
void gcf_route_describe (const GcfRoute *route, GString *text);

G_END_DECLS
