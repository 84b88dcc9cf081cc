/* Weighted sums of lines of floats. */
#pragma once

#include "lib/cpu/simd/vector.h"

#define LINE_VECTORS 4

/* Lines have room for a multiple of this, and what lies past their ends may be anything. */
#define LINE_MULTIPLE (LINE_VECTORS * LANES)

/* Lines that start @step floats apart, which may be fewer than they are long. */
typedef struct {
  const gfloat *first;
  gssize step;
  const gfloat *weights;
  gint count;
} Lines;

/* Puts the sum of @lines in @result, or @adds it to that. */
VEC_INLINE void
lines_sum (gfloat *result, gboolean adds, Lines lines, gint length)
{
  for (gint x = 0; x < length; x += LINE_MULTIPLE) {
    const gfloat *line = lines.first + x;
    Vec sums[LINE_VECTORS];

    UNROLLED
    for (gsize i = 0; i < LINE_VECTORS; i++)
      sums[i] = adds ? vec_load (result + x + i * LANES) : vec_splat (0);
    for (gint n = 0; n < lines.count; n++, line += lines.step) {
      UNROLLED
      for (gsize i = 0; i < LINE_VECTORS; i++)
        sums[i] += lines.weights[n] * vec_load (line + i * LANES);
    }
    UNROLLED
    for (gsize i = 0; i < LINE_VECTORS; i++)
      vec_store (result + x + i * LANES, sums[i]);
  }
}
