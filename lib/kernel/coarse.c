#include "lib/kernel/coarse.h"

/* Each round settles more of the higher frequencies, of which a kernel that fits has little. */
#define N_ROUNDS 40

/* Points this far apart still share samples. */
#define OVERLAP (GCF_SPLINE_POINTS - 1)

/* Values at the offsets from -reach to reach, with zeros beyond. */
typedef struct {
  gdouble *middle;
  gint reach;
} Line;

static Line
line_new (gint reach)
{
  return (Line){ g_new0 (gdouble, 2 * reach + 1) + reach, reach };
}

static void
line_clear (Line *line)
{
  g_free (line->middle - line->reach);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Line, line_clear)

static gdouble
line_at (Line line, gint offset)
{
  return ABS (offset) <= line.reach ? line.middle[offset] : 0;
}

static gdouble
line_sum (Line line, gboolean of_magnitudes)
{
  gdouble sum = 0;

  for (gint i = -line.reach; i <= line.reach; i++)
    sum += of_magnitudes ? fabs (line.middle[i]) : line.middle[i];
  return sum;
}

/* The sum of @weights times @line around @centre. */
static gdouble
weigh (Line weights, Line line, gint centre)
{
  const gint last = MIN (weights.reach, line.reach - centre);
  gdouble sum = 0;

  for (gint i = MAX (-weights.reach, -line.reach - centre); i <= last; i++)
    sum += weights.middle[i] * line.middle[centre + i];
  return sum;
}

/* A new line of weigh() at every @step-th offset. */
static Line
filter (Line weights, Line line, gint step, gint reach)
{
  const Line result = line_new (reach);

  for (gint i = -reach; i <= reach; i++)
    result.middle[i] = weigh (weights, line, i * step);
  return result;
}

/* The samples that a point weighs, from the first of its four cells on. */
static Line
spline_new (gint step)
{
  const Line spline = line_new (GCF_SPLINE_POINTS * step);

  for (gint i = 0; i < spline.reach; i++)
    spline.middle[i] = gcf_spline_weight (OVERLAP - i / step, i % step, step);
  return spline;
}

/* The taps with the least squared error over all the phases, by iterating on the normal equations.
 */
static Line
fit (Line wanted, Line spline, GcfCoarseAxis axis)
{
  g_auto (Line) overlaps = filter (spline, spline, 1, spline.reach);
  g_auto (Line) gram = filter (spline, spline, axis.step, OVERLAP);
  g_auto (Line) matrix = filter (gram, gram, 1, 2 * OVERLAP);
  g_auto (Line) target = filter (overlaps, wanted, axis.step, axis.reach);
  const Line taps = line_new (axis.reach);

  for (gint round = 0; round < N_ROUNDS; round++) {
    g_auto (Line) made = filter (matrix, taps, 1, axis.reach);

    for (gint i = -axis.reach; i <= axis.reach; i++)
      taps.middle[i] += (target.middle[i] - made.middle[i]) / (axis.step * axis.step);
  }

  /* So that a flat picture stays as it is. */
  const gdouble lacking = line_sum (wanted, FALSE) / axis.step - line_sum (taps, FALSE);
  const gdouble magnitude = line_sum (taps, TRUE);
  for (gint i = -axis.reach; i <= axis.reach; i++)
    taps.middle[i] += lacking * fabs (taps.middle[i]) / magnitude;
  return taps;
}

/* The sum of |made - wanted| for the samples of one @phase. */
static gdouble
measure_error (Line wanted, Line spline, Line taps, gint step, gint phase)
{
  g_auto (Line) points = line_new (taps.reach + 2 * OVERLAP);
  gdouble error = 0;

  for (gint i = -taps.reach; i <= taps.reach; i++) {
    for (gint j = 0; j < GCF_SPLINE_POINTS; j++)
      points.middle[i + j] += spline.middle[(OVERLAP - j) * step + phase] * taps.middle[i];
  }
  for (gint cell = -taps.reach - OVERLAP; cell <= taps.reach + OVERLAP; cell++) {
    for (gint i = 0; i < step; i++) {
      gdouble made = 0;

      for (gint j = 0; j < GCF_SPLINE_POINTS; j++)
        made += spline.middle[(OVERLAP - j) * step + i] * points.middle[cell + j];
      error += fabs (made - line_at (wanted, cell * step + i - phase));
    }
  }
  return error;
}

/* Sums of magnitudes: of one axis's taps, and of the most that any phase is off. */
typedef struct {
  gdouble taps, error;
} Weights;

static Weights
fit_axis (const gdouble *values, gint count, gint anchor, GcfCoarseAxis axis, gfloat *fitted)
{
  g_auto (Line) wanted = line_new (MAX (anchor, count - 1 - anchor));
  g_auto (Line) spline = spline_new (axis.step);
  Weights weights = { 0 };

  g_assert (wanted.reach <= axis.reach * axis.step);
  for (gint i = 0; i < count; i++)
    wanted.middle[anchor - i] = values[i];
  weights.taps = line_sum (wanted, TRUE);

  g_auto (Line) taps = fit (wanted, spline, axis);
  for (gint i = 0; fitted && i < gcf_coarse_count_taps (axis.reach); i++)
    fitted[i] = (gfloat) line_at (taps, i - axis.reach);
  for (gint phase = 0; phase < axis.step; phase++) {
    const gdouble error = measure_error (wanted, spline, taps, axis.step, phase);

    weights.error = error <= weights.error ? weights.error : error;
  }
  return weights;
}

gdouble
gcf_coarse_fit (const GcfTaps *taps, const GcfFactors *factors, GcfCoarseAxis across,
    GcfCoarseAxis down, gfloat *fitted)
{
  const Weights row = fit_axis (factors->rows[0], taps->width, taps->anchor_x, across, fitted);
  const Weights column = fit_axis (factors->columns[0], taps->height, taps->anchor_y, down,
      fitted ? fitted + gcf_coarse_count_taps (across.reach) : NULL);

  return row.error * (column.taps + column.error) + row.taps * column.error +
      2 * factors->residues[0];
}
