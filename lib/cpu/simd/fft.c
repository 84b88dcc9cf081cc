#include "lib/cpu/simd/fft.h"

#include "lib/cpu/simd/butterfly.h"

/* Longer stretches of a line are finished part by part, each while it is in the first cache. */
#define CACHED_POINTS ((gint) (24576 / sizeof (Point)))

typedef enum {
  FORWARD = 1 << 0,
  INVERSE = 1 << 1,
  CORRELATE = FORWARD | INVERSE,
} Direction;

/* Some consecutive blocks of one pass. */
typedef struct {
  const GcfFftPass *pass;
  gsize first, count;
  Point *line;
  const Point *spectrum;
} Blocks;

VEC_INLINE Point
twiddle (Point point, const GcfFactor *factor)
{
  return point_multiply (point, (Point){ vec_splat (factor->re), vec_splat (factor->im) });
}

/* Swapping the parts before and after any forward step makes it the inverse step. */
VEC_INLINE Point
swap (Point point)
{
  return (Point){ point.im, point.re };
}

VEC_INLINE Point
load_point (const Point *from)
{
  Vec re = from->re, im = from->im;

  KEEP_IN_REGISTER (re);
  KEEP_IN_REGISTER (im);
  return (Point){ re, im };
}

/* The loops have a literal bound because Clang unrolls them before it knows the radix. */
VEC_INLINE void
butterfly (Point *points, gsize span, const GcfFactor *twiddles, const Point *spectrum, gint radix,
    Direction direction, gboolean twiddled)
{
  Point x[MAX_RADIX];

  UNROLLED
  for (gint i = 0; i < MAX_RADIX; i++) {
    if (i >= radix)
      continue;
    x[i] = load_point (&points[i * span]);
    if (direction == INVERSE)
      x[i] = swap (x[i]);
    else if (twiddled && i > 0)
      x[i] = twiddle (x[i], &twiddles[i - 1]);
  }
  dft (x, radix);
  if (direction == CORRELATE) {
    UNROLLED
    for (gint i = 0; i < MAX_RADIX; i++) {
      if (i < radix)
        x[i] = point_multiply (swap (x[i]), load_point (&spectrum[i]));
    }
    dft (x, radix);
  }
  UNROLLED
  for (gint i = 0; i < MAX_RADIX; i++) {
    if (i >= radix)
      continue;
    if (direction != FORWARD)
      x[i] = swap (twiddled && i > 0 ? twiddle (x[i], &twiddles[i - 1]) : x[i]);
    points[i * span].re = x[i].re;
    points[i * span].im = x[i].im;
  }
}

VEC_INLINE void
run_butterflies (const Blocks *blocks, gint radix, Direction direction)
{
  const gsize span = direction == CORRELATE ? 1 : blocks->pass->span;
  const gsize start = blocks->first * radix * span;
  Point *points = blocks->line + start, *const end = points + blocks->count * radix * span;

  if (direction != CORRELATE && !blocks->pass->twiddles) {
    for (gsize i = 0; i < span; i++)
      butterfly (points + i, span, NULL, NULL, radix, direction, FALSE);
    return;
  }

  const GcfFactor *twiddles = blocks->pass->twiddles + blocks->first * (radix - 1);

  if (span == 1) {
    const Point *spectrum = direction == CORRELATE ? blocks->spectrum + start : points;

    for (; points < end; points += radix, spectrum += radix, twiddles += radix - 1)
      butterfly (points, 1, twiddles, spectrum, radix, direction, TRUE);
    return;
  }
  for (; points < end; points += (radix - 1) * span, twiddles += radix - 1) {
    for (const Point *second = points + span; points < second; points++)
      butterfly (points, span, twiddles, NULL, radix, direction, TRUE);
  }
}

VEC_INLINE void
run_pass (const Blocks *blocks, Direction direction)
{
  switch (blocks->pass->radix) {
    case 2:
      run_butterflies (blocks, 2, direction);
      break;
    case 3:
      run_butterflies (blocks, 3, direction);
      break;
    case 4:
      run_butterflies (blocks, 4, direction);
      break;
    case 5:
      run_butterflies (blocks, 5, direction);
      break;
    case 6:
      run_butterflies (blocks, 6, direction);
      break;
    default:
      run_butterflies (blocks, 8, direction);
  }
}

/* Takes block number @block of @pass through that pass and all later ones. The last passes of a
 * correlation meet in registers. */
static void // NOLINTNEXTLINE(misc-no-recursion): one level a pass
descend (
    Point *line, const Point *spectrum, const GcfFftPass *pass, gsize block, Direction direction)
{
  const gboolean cached = pass->radix * pass->span <= CACHED_POINTS;
  const GcfFftPass *const outermost = pass;
  gsize count = 1;

  for (;; count *= pass->radix, pass++) {
    if (pass->span == 1 && direction == CORRELATE)
      run_pass (&(Blocks){ pass, block * count, count, line, spectrum }, CORRELATE);
    else if (direction & FORWARD)
      run_pass (&(Blocks){ pass, block * count, count, line }, FORWARD);
    if (pass->span == 1 || !cached)
      break;
  }
  for (gint part = 0; !cached && part < pass->radix; part++)
    descend (line, spectrum, pass + 1, block * pass->radix + part, direction);
  for (; direction & INVERSE; pass--, count /= pass->radix) {
    if (pass->span > 1 || direction == INVERSE)
      run_pass (&(Blocks){ pass, block * count, count, line }, INVERSE);
    if (pass == outermost)
      break;
  }
}

static void
run_passes (const GcfFftPlan *plan, Point *line, const Point *spectrum, Direction direction)
{
  if (plan->n_passes > 0)
    descend (line, spectrum, plan->passes, 0, direction);
}

static void
run_chirp (const GcfFftPlan *plan, Point *line, Direction direction)
{
  for (gint i = 0; i < plan->length; i++)
    line[i] = twiddle (direction == INVERSE ? swap (line[i]) : line[i], &plan->chirp[i]);
  memset (line + plan->length, 0, (plan->capacity - plan->length) * sizeof *line);

  run_passes (plan, line, NULL, FORWARD);
  for (gint i = 0; i < plan->capacity; i++)
    line[i] = twiddle (line[i], &plan->chirp_spectrum[i]);
  run_passes (plan, line, NULL, INVERSE);

  for (gint i = 0; i < plan->length; i++) {
    const Point point = twiddle (line[i], &plan->chirp[i]);

    line[i] = direction == INVERSE ? swap (point) : point;
  }
}

void
gcf_fft_forward (const GcfFftPlan *plan, Point *line)
{
  if (plan->chirp)
    run_chirp (plan, line, FORWARD);
  else
    run_passes (plan, line, NULL, FORWARD);
}

void
gcf_fft_inverse (const GcfFftPlan *plan, Point *line)
{
  if (plan->chirp)
    run_chirp (plan, line, INVERSE);
  else
    run_passes (plan, line, NULL, INVERSE);
}

void
gcf_fft_correlate (const GcfFftPlan *plan, Point *line, const Point *spectrum)
{
  run_passes (plan, line, spectrum, CORRELATE);
}
