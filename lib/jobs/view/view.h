/* The job that shows a spectrum as a picture. */
#pragma once

#include "lib/graph/signal.h"

/* Draws @spectrum into @target, which is 8-bit grey of its frame's size. */
gboolean gcf_view_render (GcfSignal *spectrum, const GcfTarget *target, GError **error);
