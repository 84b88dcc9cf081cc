#include "lib/kernel/shapes.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/direction.h"

#include <string.h>

/* Less coverage than this is the rounding of a sine, and must not make the array larger. */
#define LEAST_COVERAGE 1e-9

/* An outline's values, worked out once for all its taps. */
typedef struct {
  gdouble radius;
  GcfDirection direction;
  gdouble sector, apothem; /* a polygon's angle a side, and its distance from centre to side */
} Outline;

typedef gdouble (*CoverageFunc) (const Outline *outline, gdouble x, gdouble y);

static inline gdouble
clip (gdouble value)
{
  return value < LEAST_COVERAGE ? 0 : MIN (value, 1);
}

static gdouble
box_coverage (const Outline *outline, gdouble x, gdouble y)
{
  return clip (outline->radius + 1 - fabs (x)) * clip (outline->radius + 1 - fabs (y));
}

static gdouble
disc_coverage (const Outline *outline, gdouble x, gdouble y)
{
  return clip (outline->radius + 0.5 - sqrt (x * x + y * y));
}

static gdouble
polygon_coverage (const Outline *outline, gdouble x, gdouble y)
{
  const gdouble distance = sqrt (x * x + y * y);

  /* Only the ring between the inner and the outer circle needs trigonometry. */
  if (distance <= outline->apothem - 0.5)
    return 1;
  if (distance >= outline->radius + 1)
    return 0;

  const GcfDirection vertex = outline->direction;
  const gdouble from_vertex =
      fabs (atan2 (x * vertex.y - y * vertex.x, x * vertex.x + y * vertex.y));
  const gdouble from_normal = fmod (from_vertex, outline->sector) - outline->sector / 2;
  return clip (0.5 + outline->apothem - distance * cos (from_normal));
}

static gdouble
motion_coverage (const Outline *outline, gdouble x, gdouble y)
{
  const GcfDirection along = outline->direction;

  return clip (outline->radius + 1 - fabs (x * along.x + y * along.y)) *
      clip (1 - fabs (x * along.y - y * along.x));
}

/* Drops, in place, the zeros that surround the taps, equally from opposite sides. */
static void
trim (GcfTaps *taps)
{
  gint reach_x = 0, reach_y = 0;

  for (gint y = 0; y < taps->height; y++) {
    const gdouble *row = gcf_taps_row (taps, 0, y);

    for (gint x = 0; x < taps->width; x++) {
      if (row[x] != 0) {
        reach_x = MAX (reach_x, ABS (x - taps->anchor_x));
        reach_y = MAX (reach_y, ABS (y - taps->anchor_y));
      }
    }
  }

  const GcfTaps drawn = *taps;
  taps->width = 2 * reach_x + 1;
  taps->height = 2 * reach_y + 1;
  taps->anchor_x = reach_x;
  taps->anchor_y = reach_y;
  for (gint y = 0; y < taps->height; y++) {
    memmove (gcf_taps_row (taps, 0, y),
        gcf_taps_row (&drawn, 0, drawn.anchor_y - reach_y + y) + drawn.anchor_x - reach_x,
        taps->width * sizeof (gdouble));
  }
}

static void
draw_outline (GcfTaps *taps, const GcfRecipe *recipe, CoverageFunc coverage)
{
  const gdouble sector = 2 * G_PI / MAX (recipe->blades, 3);
  const Outline outline = {
    .radius = recipe->radius,
    .direction = gcf_direction (recipe->angle),
    .sector = sector,
    .apothem = recipe->radius * cos (sector / 2),
  };

  for (gint y = 0; y < taps->height && gcf_may_continue (NULL); y++) {
    gdouble *row = gcf_taps_row (taps, 0, y);
    for (gint x = 0; x < taps->width; x++)
      row[x] = coverage (&outline, x - taps->anchor_x, y - taps->anchor_y);
  }
  if (gcf_may_continue (NULL))
    trim (taps);
}

/* (d / sigma)^2, also at the only offset that a sigma of 0 has. */
static gdouble
squared_sigmas (gint offset, gdouble sigma)
{
  return offset == 0 ? 0 : offset * offset / (sigma * sigma);
}

/* Draws a Gaussian whose taps add up to @sum. */
static void
draw_gaussian (GcfTaps *taps, gdouble sigma, gdouble sum)
{
  g_autofree gdouble *bell = g_new0 (gdouble, taps->width);
  gdouble bell_sum = 0;

  for (gint x = 0; x < taps->width; x++) {
    bell[x] = exp (-squared_sigmas (x - taps->anchor_x, sigma) / 2);
    bell_sum += bell[x];
  }

  const gdouble scale = sum / (bell_sum * bell_sum);
  for (gint y = 0; y < taps->width && gcf_may_continue (NULL); y++) {
    gdouble *row = gcf_taps_row (taps, 0, y);
    for (gint x = 0; x < taps->width; x++)
      row[x] = bell[y] * bell[x] * scale;
  }
}

static void
draw_laplacian_of_gaussian (GcfTaps *taps, gdouble sigma)
{
  draw_gaussian (taps, sigma, 1);
  for (gint y = 0; y < taps->height && gcf_may_continue (NULL); y++) {
    gdouble *row = gcf_taps_row (taps, 0, y);
    for (gint x = 0; x < taps->width; x++) {
      row[x] *= 2 - squared_sigmas (x - taps->anchor_x, sigma) -
          squared_sigmas (y - taps->anchor_y, sigma);
    }
  }

  const gdouble mean = gcf_taps_sum (taps) / (gdouble) gcf_taps_plane_size (taps);
  for (gsize i = 0; i < gcf_taps_plane_size (taps); i++)
    taps->values[i] -= mean;
}

/* The side of an array that holds every offset whose magnitude is below @extent. */
static gdouble
side_within (gdouble extent)
{
  return 2 * ceil (extent) - 1;
}

/* The side along an axis, given the two components of the shape's direction, that axis's first. */
static gdouble
measure_side (const GcfRecipe *recipe, gdouble along, gdouble across)
{
  switch (recipe->shape) {
    case GCF_SHAPE_IDENTITY:
      return 1;
    case GCF_SHAPE_BOX:
    case GCF_SHAPE_POLYGON:
      return side_within (recipe->radius + 1);
    case GCF_SHAPE_DISC:
      return side_within (recipe->radius + 0.5);
    case GCF_SHAPE_MOTION:
      return side_within ((recipe->radius + 1) * fabs (along) + fabs (across));
    default:
      return 2 * round (4 * recipe->sigma) + 1;
  }
}

gboolean
gcf_shape_measure (const GcfRecipe *recipe, gint *width, gint *height, GError **error)
{
  const GcfDirection direction = gcf_direction (recipe->angle);
  const gdouble columns = measure_side (recipe, direction.x, direction.y);
  const gdouble rows = measure_side (recipe, direction.y, direction.x);

  if (columns > GCF_MAX_KERNEL_SIDE || rows > GCF_MAX_KERNEL_SIDE) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The shape is %.15gx%.15g, past the limit of %d a side. Use a smaller radius or sigma.",
        columns, rows, GCF_MAX_KERNEL_SIDE);
    return FALSE;
  }
  *width = (gint) columns;
  *height = (gint) rows;
  return TRUE;
}

GcfTaps *
gcf_shape_draw (const GcfRecipe *recipe, GError **error)
{
  gint width, height;

  if (!gcf_shape_measure (recipe, &width, &height, error))
    return NULL;

  g_autoptr (GcfTaps) taps = gcf_taps_new (width, height, 1, error);
  if (!taps)
    return NULL;

  switch (recipe->shape) {
    case GCF_SHAPE_BOX:
      draw_outline (taps, recipe, box_coverage);
      break;
    case GCF_SHAPE_DISC:
      draw_outline (taps, recipe, disc_coverage);
      break;
    case GCF_SHAPE_POLYGON:
      draw_outline (taps, recipe, polygon_coverage);
      break;
    case GCF_SHAPE_MOTION:
      draw_outline (taps, recipe, motion_coverage);
      break;
    case GCF_SHAPE_GAUSSIAN:
      draw_gaussian (taps, recipe->sigma, 1);
      break;
    case GCF_SHAPE_SHARPEN:
      draw_gaussian (taps, recipe->sigma, -recipe->amount);
      gcf_taps_row (taps, 0, taps->anchor_y)[taps->anchor_x] += 1 + recipe->amount;
      break;
    case GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN:
      draw_laplacian_of_gaussian (taps, recipe->sigma);
      break;
    default:
      taps->values[0] = 1;
      break;
  }
  return gcf_may_continue (error) ? g_steal_pointer (&taps) : NULL;
}
