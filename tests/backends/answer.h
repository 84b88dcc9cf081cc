/* What a scene should give, from direct sums in double, and how far a back end may stray. */
#pragma once

#include "tests/backends/scene.h"

/* Its images belong to its scene. */
typedef struct {
  Scene *scene;
  GcfImage unpacked, filtered;
  gdouble tolerances[GCF_MAX_CHANNELS]; /* of the filtered values */
  GcfImage lowered, raised;             /* those, less and plus the tolerances */
  GcfPlanes packed;
} Answer;

/* @accuracy is a part of the sum of |k| times the largest input. */
Answer answer_for (Scene *scene, gdouble accuracy);

/* These give NULL if all is well, and else a new string that says what is not. */

gchar *answer_check_unpacked (const Answer *answer, const GcfImage *image);
gchar *answer_check_filtered (const Answer *answer, const GcfImage *image);

/* Spoils @target. Samples must be within one code or, where a steep curve or a faint alpha
 * magnifies errors, within what the tolerances lead to. All other bytes must be untouched. */
gchar *answer_check_packed (const Answer *answer, const GcfPlanes *target);
