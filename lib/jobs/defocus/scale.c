#include "lib/jobs/defocus/scale.h"

#include "lib/error.h"
#include "lib/pixel/sample.h"

/* Levels. Resizing a map overshoots black and white, but not by this much. */
#define OVERSHOOT 0.25

/* A file that stays under the first has units of its own. So have deep integers that stay under the
 * second while most pass the third, as millimetres do. */
#define DARK 0.125
#define DIM 0.5
#define LIT (1.0 / 256)

/* Of a map's finite values. */
typedef struct {
  gdouble lowest, highest;
  gboolean has_third; /* some value is neither */
  gsize count, n_lit;
} Values;

static gdouble
read_value (const GcfFormat *format, const GcfPlanes *planes, gint x, gint y)
{
  gdouble codes[3];

  for (gint i = 0; i < (format->model == GCF_MODEL_RGB ? 3 : 1); i++) {
    const GcfComponent *where = &format->components[i];

    codes[i] =
        gcf_code_read (format, gcf_component_row (where, planes, y) + (gsize) x * where->step);
  }
  if (format->model != GCF_MODEL_RGB)
    return codes[0];
  return codes[1] + format->kr * (codes[0] - codes[1]) + format->kb * (codes[2] - codes[1]);
}

static Values
measure (const GcfFormat *format, const GcfPlanes *planes)
{
  const gdouble lit = format->components[0].black + LIT * format->components[0].range;
  Values values = { INFINITY, -INFINITY };

  for (gint y = 0; y < format->height; y++) {
    for (gint x = 0; x < format->width; x++) {
      const gdouble value = read_value (format, planes, x, y);

      if (!isfinite (value))
        continue;
      values.has_third |=
          values.lowest < values.highest && value != values.lowest && value != values.highest;
      values.lowest = MIN (values.lowest, value);
      values.highest = MAX (values.highest, value);
      values.count++;
      values.n_lit += value > lit;
    }
  }
  return values;
}

/* A stream of masks of 0 and 1 is never settled, as it might be a depth map that fades in. This
 * look is the one that each of those gets, so its loop is written to be vectorised. */
static gboolean
has_only_bytes (const GcfFormat *format, const GcfPlanes *planes, guint8 one, guint8 other)
{
  const gint width = format->width;
  guint8 strays = format->model == GCF_MODEL_RGB || format->components[0].step != 1;

  for (gint y = 0; y < format->height && !strays; y++) {
    const guint8 *row = gcf_component_row (format->components, planes, y);

    for (gint x = 0; x < width; x++)
      strays |= (row[x] != one) & (row[x] != other);
  }
  return !strays;
}

static gboolean
has_own_units (Values values, gdouble black, gdouble range, gboolean is_still)
{
  const gdouble lowest = (values.lowest - black) / range,
                highest = (values.highest - black) / range;
  const gboolean integers = range > 1, deep = range >= G_MAXINT16;

  return lowest < -OVERSHOOT || highest > 1 + OVERSHOOT ||
      (is_still && integers && highest > 0 && highest < DARK) ||
      (deep && values.has_third && highest < DIM && values.n_lit > values.count / 2);
}

gboolean
gcf_map_survey_add (GcfMapSurvey *survey, const GcfFormat *format, const GcfPlanes *planes,
    gboolean is_still, GError **error)
{
  const gdouble black = format->components[0].black, range = format->components[0].range;
  const GcfMapScale plain = { black, black + range };
  GcfMapScale *scale = &survey->scale;

  if (scale->far == scale->near)
    *scale = plain;
  if (format->type == GCF_SAMPLE_U8 && scale->near != plain.near &&
      has_only_bytes (format, planes, (guint8) scale->far, (guint8) scale->near))
    return TRUE;

  const Values values = measure (format, planes);
  const gboolean is_flat = values.lowest >= values.highest;

  if (is_flat && range > 1 && (values.highest == 1 || values.highest == black + 1)) {
    *scale = (GcfMapScale){ values.highest - 1, values.highest }; /* all subject, in 0 and 1 */
  } else if (!is_flat && !values.has_third && (values.lowest == black || values.lowest == 0)) {
    *scale = (GcfMapScale){ values.lowest, values.highest };
    survey->is_settled = values.highest == plain.near;
  } else if (!is_flat || (values.highest > black && values.highest != scale->near)) {
    if (has_own_units (values, black, range, is_still)) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
          "The map's values run from %g to %g, where white is %g, so they may be depths or "
          "disparities. Set map-far and map-near to the values of the farthest and the nearest.",
          values.lowest, values.highest, plain.near);
      return FALSE;
    }
    *scale = plain;
    survey->is_settled = TRUE;
  }
  return TRUE;
}
