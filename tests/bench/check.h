/* Holds a benchmark's frames to the tests' float64 reference. That takes seconds for a whole 4K
 * frame, so it gets windows: two opposite corners and the middle. */
#pragma once

#include "tests/bench/rig.h"

/* Whether the last frame out of @rig is what the settings of its cufftconvolve, which is named
 * "filter", make of the last frame from @clip. @kernel is NULL for the element's shape.
 * What is wrong goes to the standard error. */
gboolean check_last_frame (Rig *rig, const Clip *clip, const Kernel *kernel);

guint check_count_failures (void);
