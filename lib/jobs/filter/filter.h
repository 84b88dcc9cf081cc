/* The job at the end of a chain: from a padded signal to a frame. */
#pragma once

#include "lib/graph/signal.h"

/* Crops and packs @padded into @target, which has its frame's format. */
gboolean gcf_filter_render (
    GcfSignal *padded, const GcfLevels *levels, const GcfTarget *target, GError **error);
