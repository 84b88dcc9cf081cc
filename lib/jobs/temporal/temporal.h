/* Convolves a clip of spectra with a 3-D kernel, by keeping as many of them as it has slices.
 * The clip's first and last frames are replicated in time. Use it from one thread at a time. */
#pragma once

#include "lib/graph/signal.h"

typedef struct GcfHistory GcfHistory;

/* For @slices and @anchor_t from gcf_recipe_build_slices(). Never fails. */
GcfHistory *gcf_history_new (const GPtrArray *slices, guint anchor_t);
void gcf_history_free (GcfHistory *history);

/* Whether @spectrum is of the clip's engine and format, or there is no clip yet. */
gboolean gcf_history_accepts (const GcfHistory *history, const GcfSignal *spectrum);

/* Adds the clip's next frame, with a reference of its own. Fails on the first frame of a clip whose
 * history cannot fit in memory. */
gboolean gcf_history_push (GcfHistory *history, GcfSignal *spectrum, GError **error);

/* The result for the oldest frame that has none yet, as a new reference or NULL. Call it once for
 * each frame: as soon as anchor_t more have been pushed, or else when the clip has ended. */
GcfSignal *gcf_history_pull (GcfHistory *history, GError **error);

/* Forgets the clip. */
void gcf_history_clear (GcfHistory *history);
