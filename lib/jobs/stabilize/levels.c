/* The levels of the pyramids on which motion is measured, and their tiles. */

#include "lib/jobs/motion/motion.h"
#include "lib/jobs/stabilize/private.h"

/* Measuring starts on a level whose sides are at most this, so that a tile spans a large step, and
 * ends on the first that has no more than this many samples. */
#define COARSEST_SIDE 80
#define FINEST_AREA 300000

/* Smoothing forgives errors that holding a view would show, so it makes do with fewer tiles. */
#define TILES_FOR_SMOOTHING 256

/* The deviation of a peak, in samples. */
#define PEAK_WIDTH 1.1

/* Of a tile at the centre. One in a corner has 2 more. */
#define CENTRE_WEIGHT 0.5

/* Tiles overlap by half, or less where that would make more than @most. */
static GcfTileGrid
lay_tiles (const GcfTrackedLevel *level, gint most)
{
  const gint spare_x = MAX (level->width - GCF_SIDE, 0),
             spare_y = MAX (level->height - GCF_SIDE, 0);

  for (gint step = GCF_SIDE / 2;; step++) {
    const gint gaps_x = divide_up (spare_x, step), gaps_y = divide_up (spare_y, step);

    if ((gaps_x + 1) * (gaps_y + 1) <= most) {
      return (GcfTileGrid){ gaps_x + 1, gaps_y + 1, (gfloat) spare_x / (gfloat) MAX (gaps_x, 1),
        (gfloat) spare_y / (gfloat) MAX (gaps_y, 1) };
    }
  }
}

/* A Hann window of @length, and its sum. */
static gfloat
fill_window (gfloat *window, gint length)
{
  for (gint i = 0; i < length; i++)
    window[i] = (gfloat) pow (sin (G_PI * (i + 1) / (length + 1)), 2);
  return (gfloat) (length + 1) / 2;
}

static void
fill_tables (GcfCorrelateArguments *tables, gint width, gint height)
{
  for (gint i = 0; i < GCF_SIDE; i++) {
    const gdouble frequency = 2 * G_PI * MIN (i, GCF_SIDE - i) / GCF_SIDE;

    tables->taper[i] = (gfloat) (exp (-pow (PEAK_WIDTH * frequency, 2) / 2) * PEAK_WIDTH *
        sqrt (2 * G_PI) / GCF_SIDE);
    tables->cosines[i] = (gfloat) cos (2 * G_PI * i / GCF_SIDE);
    tables->sines[i] = (gfloat) sin (2 * G_PI * i / GCF_SIDE);
  }
  tables->window_sum =
      fill_window (tables->window_x, width) * fill_window (tables->window_y, height);
}

/* A level with few tiles cannot tell much more than a shift. */
static GcfCamera
limit_camera (gint width, gint height)
{
  if (MAX (width, height) <= COARSEST_SIDE)
    return GCF_CAMERA_SHIFT;
  return MIN (width, height) <= 2 * GCF_SIDE ? GCF_CAMERA_RIGID : GCF_CAMERA_PERSPECTIVE;
}

static void
level_init (
    GcfTrackedLevel *level, const GcfStabilizeSetup *setup, const GcfFormat *format, gint number)
{
  const gint width = divide_up (format->width, 1 << number);
  const gint height = divide_up (format->height, 1 << number);
  const gint tile_width = MIN (width, GCF_SIDE), tile_height = MIN (height, GCF_SIDE);
  const gdouble scale = ldexp (1, -number), aspect = setup->pixel_aspect;

  *level = (GcfTrackedLevel){ number, width, height, limit_camera (width, height),
    MAX (aspect * width, height) / 2,
    gcf_homography_scaling (scale, scale, (GcfVector){ (scale - 1) / 2, (scale - 1) / 2 }),
    gcf_homography_scaling (
        aspect, 1, (GcfVector){ -aspect * (width - 1) / 2, -(height - 1) / 2.0 }) };
  fill_tables (&level->arguments, tile_width, tile_height);

  GcfTileGrid *grid = &level->arguments.grid;
  *grid =
      lay_tiles (level, setup->mode == GCF_STABILIZE_SMOOTH ? TILES_FOR_SMOOTHING : GCF_MOST_TILES);
  level->n_tiles = grid->n_across * grid->n_down;
  for (gint i = 0; i < level->n_tiles; i++) {
    level->centres[i] = (GcfVector){ gcf_tile_left (grid, i) + (tile_width - 1) / 2.0,
      gcf_tile_top (grid, i) + (tile_height - 1) / 2.0 };

    const GcfVector place = gcf_homography_apply (&level->to_centre, level->centres[i]);
    level->at_rest.x[i] = (gfloat) (place.x / level->radius);
    level->at_rest.y[i] = (gfloat) (place.y / level->radius);

    /* A tile at the edge stands for more of the picture than the others, and is less likely to
     * show the subject. */
    level->at_rest.weights[i] = (gfloat) (CENTRE_WEIGHT + pow (2 * place.x / aspect / width, 2) +
        pow (2 * place.y / height, 2));
  }
}

void
gcf_choose_levels (GcfTrackedLevel *levels, const GcfStabilizeSetup *setup, const GcfFormat *format)
{
  const gint top = gcf_pyramid_count_levels (format->width, format->height);
  gint finest = 0;

  while (finest < top &&
      divide_up (format->width, 1 << finest) * divide_up (format->height, 1 << finest) >
          FINEST_AREA)
    finest++;

  gint coarsest = finest;
  while (coarsest < top && MAX (format->width, format->height) > COARSEST_SIDE << coarsest)
    coarsest++;

  const gint numbers[GCF_N_LEVELS] = { finest, (finest + coarsest + 1) / 2, coarsest };
  for (gint i = 0; i < GCF_N_LEVELS; i++)
    level_init (&levels[i], setup, format, numbers[i]);
}

gdouble
gcf_find_spread (const GcfTrackedLevel *level, const GcfShifts *shifts)
{
  gdouble sum = 1e-9, x = 0, y = 0, xx = 0, xy = 0, yy = 0;

  for (gint i = 0; i < shifts->count; i++) {
    const gdouble weight = shifts->agree[i] ? shifts->weights[i] : 0;
    const GcfVector centre = level->centres[shifts->tiles[i]];

    sum += weight;
    x += weight * centre.x;
    y += weight * centre.y;
    xx += weight * centre.x * centre.x;
    xy += weight * centre.x * centre.y;
    yy += weight * centre.y * centre.y;
  }
  xx -= x * x / sum;
  xy -= x * y / sum;
  yy -= y * y / sum;
  return 12 * sqrt (MAX (xx * yy - xy * xy, 0)) / (sum * level->width * level->height);
}
