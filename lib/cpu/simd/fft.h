/* LANES transforms at once, one in each lane of a line of plan->capacity points, in place. */
#pragma once

#include "lib/cpu/fft-plan.h"
#include "lib/cpu/simd/vector.h"

typedef struct {
  Vec re, im;
} Point;

/* The floats from one point of a line to the next. */
#define POINT_FLOATS ((gsize) 2 * LANES)

/* Leaves frequency k at plan->positions[k]. */
void gcf_fft_forward (const GcfFftPlan *plan, Point *line) GCF_PER_ISA (gcf_fft_forward);

/* Undoes gcf_fft_forward(), but for a factor of plan->length. */
void gcf_fft_inverse (const GcfFftPlan *plan, Point *line) GCF_PER_ISA (gcf_fft_inverse);

/* Forward, times the conjugate of @spectrum, and inverse. Not for a plan with a chirp. */
void gcf_fft_correlate (const GcfFftPlan *plan, Point *line, const Point *spectrum)
    GCF_PER_ISA (gcf_fft_correlate);

VEC_INLINE Point
point_multiply (Point a, Point b)
{
  return (Point){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

/* Up to LANES of the @count (real, imaginary) pairs at @from, one to a lane. */
VEC_INLINE Point
point_load_pairs (const gfloat *from, gint count)
{
  const Vec low = count >= LANES ? vec_load (from) : vec_load_some (from, 2 * count);
  const Vec high =
      count >= LANES ? vec_load (from + LANES) : vec_load_some (from + LANES, 2 * count - LANES);

  return (Point){ vec_evens (low, high), vec_odds (low, high) };
}

VEC_INLINE void
point_store_pairs (gfloat *to, Point point, gint count)
{
  vec_store_some (to, vec_zip_low (point.re, point.im), 2 * count);
  vec_store_some (to + LANES, vec_zip_high (point.re, point.im), 2 * count - LANES);
}
