#include "lib/cpu/simd/fft.h"

#include "lib/cpu/simd/butterfly.h"

/* Longer stretches of a line are finished part by part, each while it is in the first cache. */
#define CACHED_POINTS ((gint) (16384 / sizeof (Point)))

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
twiddle (Point point, GcfFactor factor)
{
  return point_multiply (point, (Point){ vec_splat (factor.re), vec_splat (factor.im) });
}

/* Swapping the parts before and after any forward step makes it the inverse step. */
VEC_INLINE Point
swap (Point point)
{
  return (Point){ point.im, point.re };
}

VEC_INLINE void
butterfly (Point *points, gsize span, const GcfFactor *twiddles, const Point *spectrum, gint radix,
    Direction direction, gboolean twiddled)
{
  Point x[MAX_RADIX];

  UNROLLED
  for (gint i = 0; i < radix; i++) {
    x[i] = points[i * span];
    if (direction == INVERSE)
      x[i] = swap (x[i]);
    else if (twiddled && i > 0)
      x[i] = twiddle (x[i], twiddles[i - 1]);
  }
  dft (x, radix);
  if (direction == CORRELATE) {
    UNROLLED
    for (gint i = 0; i < radix; i++)
      x[i] = point_multiply (swap (x[i]), spectrum[i]);
    dft (x, radix);
  }
  UNROLLED
  for (gint i = 0; i < radix; i++) {
    if (direction != FORWARD)
      x[i] = swap (twiddled && i > 0 ? twiddle (x[i], twiddles[i - 1]) : x[i]);
    points[i * span] = x[i];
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
  const Point *spectrum = direction == CORRELATE ? blocks->spectrum + start : NULL;

  for (; points < end; points += radix * span, twiddles += radix - 1) {
    for (gsize i = 0; i < span; i++)
      butterfly (points + i, span, twiddles, spectrum, radix, direction, TRUE);
    if (direction == CORRELATE)
      spectrum += radix;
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
    default:
      run_butterflies (blocks, 8, direction);
  }
}

/* Takes @blocks through their pass and all later ones. The last passes of a correlation meet in
 * registers. */
static void
descend (const Blocks *blocks, Direction direction) // NOLINT(misc-no-recursion): a level a pass
{
  const GcfFftPass *pass = blocks->pass;

  if (pass->span == 1 && direction == CORRELATE) {
    run_pass (blocks, CORRELATE);
    return;
  }
  if (direction & FORWARD)
    run_pass (blocks, FORWARD);
  if (pass->span > 1) {
    const gsize n_parts = blocks->count * pass->radix;
    Blocks parts = *blocks;

    parts.pass++;
    parts.first *= pass->radix;
    parts.count = n_parts * pass->span > CACHED_POINTS ? 1 : n_parts;
    for (gsize done = 0; done < n_parts; done += parts.count, parts.first += parts.count)
      descend (&parts, direction);
  }
  if (direction & INVERSE)
    run_pass (blocks, INVERSE);
}

static void
run_passes (const GcfFftPlan *plan, Point *line, const Point *spectrum, Direction direction)
{
  if (plan->n_passes > 0)
    descend (&(Blocks){ plan->passes, 0, 1, line, spectrum }, direction);
}

static void
run_chirp (const GcfFftPlan *plan, Point *line, Direction direction)
{
  for (gint i = 0; i < plan->length; i++)
    line[i] = twiddle (direction == INVERSE ? swap (line[i]) : line[i], plan->chirp[i]);
  memset (line + plan->length, 0, (plan->capacity - plan->length) * sizeof *line);

  run_passes (plan, line, NULL, FORWARD);
  for (gint i = 0; i < plan->capacity; i++)
    line[i] = twiddle (line[i], plan->chirp_spectrum[i]);
  run_passes (plan, line, NULL, INVERSE);

  for (gint i = 0; i < plan->length; i++) {
    const Point point = twiddle (line[i], plan->chirp[i]);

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
