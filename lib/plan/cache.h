/* An engine's plans and kernel spectra, kept for as long as frames go on using them. */
#pragma once

#include "lib/plan/geometry.h"
#include "lib/plan/groups.h"
#include "lib/plan/planner.h"

/* Serves one thread at a time. */
typedef struct GcfCache GcfCache;

/* Borrows @planner until it is freed. */
GcfCache *gcf_cache_new (const GcfPlanner *planner);
void gcf_cache_free (GcfCache *cache);

/* Call it once for each frame: entries age by frames, however many of them a frame takes. */
void gcf_cache_tick (GcfCache *cache);

/* Call these only between the back end's begin() and end(). Results belong to @cache, and are valid
 * until that end. They are NULL if the back end fails or memory runs out. */

/* The plan for applying @chain in one go, which can be run only if this @prepares its taps. */
const GcfPlan *gcf_cache_get_plan (
    GcfCache *cache, const GcfEnds *offered, GcfChain chain, gboolean prepares, GError **error);

/* The spectrum of @kernel for each channel of @form. */
GcfBlock *const *gcf_cache_get_spectra (
    GcfCache *cache, const GcfForm *form, GcfKernel *kernel, GError **error);
