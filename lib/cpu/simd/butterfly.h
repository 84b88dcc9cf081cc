/* DFTs of a few points held in registers. */
#pragma once

#include "lib/cpu/simd/fft.h"

#define MAX_RADIX 8

VEC_INLINE Point
add (Point a, Point b)
{
  return (Point){ a.re + b.re, a.im + b.im };
}

VEC_INLINE Point
subtract (Point a, Point b)
{
  return (Point){ a.re - b.re, a.im - b.im };
}

/* @a + @weight * @b */
VEC_INLINE Point
add_scaled (Point a, gfloat weight, Point b)
{
  return (Point){ a.re + weight * b.re, a.im + weight * b.im };
}

/* Times -i. The sign folds into the next operation. */
VEC_INLINE Point
quarter_turn (Point a)
{
  return (Point){ a.im, -a.re };
}

VEC_INLINE void
dft2 (Point *x)
{
  const Point first = x[0];

  x[0] = add (first, x[1]);
  x[1] = subtract (first, x[1]);
}

VEC_INLINE void
dft3 (Point *x)
{
  const gfloat sine = 0.86602540378443865f;
  const Point sum = add (x[1], x[2]), turned = quarter_turn (subtract (x[1], x[2]));
  const Point middle = add_scaled (x[0], -0.5f, sum);

  x[0] = add (x[0], sum);
  x[1] = add_scaled (middle, sine, turned);
  x[2] = add_scaled (middle, -sine, turned);
}

VEC_INLINE void
dft4 (Point *x)
{
  const Point even_sum = add (x[0], x[2]), even_difference = subtract (x[0], x[2]);
  const Point odd_sum = add (x[1], x[3]), turned = quarter_turn (subtract (x[1], x[3]));

  x[0] = add (even_sum, odd_sum);
  x[1] = add (even_difference, turned);
  x[2] = subtract (even_sum, odd_sum);
  x[3] = subtract (even_difference, turned);
}

VEC_INLINE void
dft5 (Point *x)
{
  const gfloat cosine1 = 0.30901699437494742f, cosine2 = -0.80901699437494742f;
  const gfloat sine1 = 0.95105651629515357f, sine_ratio = 0.61803398874989485f;
  const Point sum1 = add (x[1], x[4]), turned1 = quarter_turn (subtract (x[1], x[4]));
  const Point sum2 = add (x[2], x[3]), turned2 = quarter_turn (subtract (x[2], x[3]));
  const Point even1 = add_scaled (add_scaled (x[0], cosine1, sum1), cosine2, sum2);
  const Point even2 = add_scaled (add_scaled (x[0], cosine2, sum1), cosine1, sum2);
  const Point odd1 = add_scaled (turned1, sine_ratio, turned2);
  const Point odd2 = add_scaled (turned2, -sine_ratio, turned1);

  x[0] = add (x[0], add (sum1, sum2));
  x[1] = add_scaled (even1, sine1, odd1);
  x[2] = add_scaled (even2, -sine1, odd2);
  x[3] = add_scaled (even2, sine1, odd2);
  x[4] = add_scaled (even1, -sine1, odd1);
}

/* 2 and 3 have no common factor, so in this order nothing is twiddled in between. */
VEC_INLINE void
dft6 (Point *x)
{
  Point sums[3] = { add (x[0], x[3]), add (x[2], x[5]), add (x[4], x[1]) };
  Point differences[3] = { subtract (x[0], x[3]), subtract (x[2], x[5]), subtract (x[4], x[1]) };

  dft3 (sums);
  dft3 (differences);
  x[0] = sums[0];
  x[1] = differences[1];
  x[2] = sums[2];
  x[3] = differences[0];
  x[4] = sums[1];
  x[5] = differences[2];
}

VEC_INLINE void
dft8 (Point *x)
{
  const gfloat root_half = 0.70710678118654752f;
  Point evens[4] = { x[0], x[2], x[4], x[6] }, odds[4] = { x[1], x[3], x[5], x[7] };

  dft4 (evens);
  dft4 (odds);

  const Point eighth = add (odds[1], quarter_turn (odds[1]));
  const Point three_eighths = subtract (quarter_turn (odds[3]), odds[3]);

  x[0] = add (evens[0], odds[0]);
  x[4] = subtract (evens[0], odds[0]);
  x[1] = add_scaled (evens[1], root_half, eighth);
  x[5] = add_scaled (evens[1], -root_half, eighth);
  x[2] = add (evens[2], quarter_turn (odds[2]));
  x[6] = subtract (evens[2], quarter_turn (odds[2]));
  x[3] = add_scaled (evens[3], root_half, three_eighths);
  x[7] = add_scaled (evens[3], -root_half, three_eighths);
}

/* @radix is a constant wherever this is inlined. */
VEC_INLINE void
dft (Point *x, gint radix)
{
  if (radix == 2)
    dft2 (x);
  else if (radix == 3)
    dft3 (x);
  else if (radix == 4)
    dft4 (x);
  else if (radix == 5)
    dft5 (x);
  else if (radix == 6)
    dft6 (x);
  else
    dft8 (x);
}
