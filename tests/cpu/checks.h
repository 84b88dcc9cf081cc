/* What plain C makes of a scene. */
#pragma once

#include "tests/backends/scene.h"

/* Fails the test unless @filtered is each channel's convolution, as summed in double. */
void check_filtered (Scene *scene, const GcfImage *filtered);

/* Fails the test unless @target is within a code of what lib/pixel/sample.h packs @filtered into,
 * with all other bytes untouched. */
void check_packed (Scene *scene, const GcfImage *filtered, const GcfPlanes *target);

/* Fails the test unless every byte is equal. */
void check_same (const Scene *scene, const GcfPlanes *first, const GcfPlanes *second);
