/* A tile is kept as strips of LANES columns, each a line whose real parts are the top half and
 * whose imaginary parts are the bottom half (GCF_FFT_FOLDED). It takes three passes: chunks of
 * strips are unpacked and transformed; bands of LANES rows are transposed, correlated and put back;
 * chunks are transformed back and packed. */
#include "lib/cpu/simd/tiles.h"

#include "lib/cpu/simd/fft.h"
#include "lib/cpu/simd/tiling.h"

/* A cache line of 8-bit samples. */
#define CHUNK_WIDTH 64

typedef struct {
  const GcfFftPlan *across, *down;
  gint n_strips, n_bands;
  gsize strip_points; /* one more than is used, or strips would compete for the cache's sets */
} Shape;

/* One bundle of one tile on its way. */
typedef struct {
  const Tiling *tiling;
  Shape shape;
  gint member;
  Rect output, input;
  Point *strips; /* channel after channel */
} Tile;

static gboolean
shape_init (Shape *shape, GcfHost *host, const GcfRoute *route, GError **error)
{
  shape->n_strips = route->size_x / LANES;
  shape->n_bands = route->size_y / 2 / LANES;
  shape->strip_points = route->size_y / 2 + 1;
  shape->across = gcf_fft_plans_get (host->plans, GCF_FFT_CYCLIC, route->size_x, error);
  if (!shape->across)
    return FALSE;
  shape->down = gcf_fft_plans_get (host->plans, GCF_FFT_FOLDED, route->size_y / 2, error);
  return shape->down != NULL;
}

static gsize
channel_points (const Shape *shape)
{
  return shape->n_strips * shape->strip_points;
}

/* The part of @rect that lies in one half of the chunk at @x. Its height may be 0 or less. */
static Rect
half_rect (const Tile *tile, Rect rect, gint half, gint x)
{
  const gint n_rows = tile->shape.down->length;

  return (Rect){ rect.x + x, rect.y + half * n_rows, MIN (CHUNK_WIDTH, rect.width - x),
    MIN (n_rows, rect.height - half * n_rows) };
}

static gint
n_channels (const Tile *tile)
{
  return bundle_size (&tile->tiling->convolution->pixels.layout);
}

static Point *
strip_at (const Tile *tile, gint channel, gint x)
{
  return tile->strips + channel * channel_points (&tile->shape) +
      x / LANES * tile->shape.strip_points;
}

/* One half of the chunk at @x. */
static Bundle
half_bundle (const Tile *tile, gint half, gint x)
{
  const Patch patch = { (gfloat *) strip_at (tile, 0, x) + (gsize) half * LANES, POINT_FLOATS,
    tile->shape.strip_points * POINT_FLOATS };

  return bundle_of (&tile->tiling->convolution->pixels.layout,
      tile->tiling->group->channels[tile->member], patch,
      channel_points (&tile->shape) * POINT_FLOATS);
}

static void
forward_chunk (gconstpointer data, gint index, gpointer scratch)
{
  const Tile *tile = data;
  const gint first = index * CHUNK_WIDTH, n_rows = tile->shape.down->length;

  for (gint half = 0; half < 2; half++) {
    const Bundle bundle = half_bundle (tile, half, first);
    const Rect rect = half_rect (tile, tile->input, half, first);

    if (rect.height > 0)
      gcf_tiling_fetch (tile->tiling, &bundle, rect);

    /* No result depends on the rest, but its rounding errors would spread. */
    for (gint i = 0; i < bundle.n_channels && rect.height < n_rows; i++) {
      for (gint strip = 0; strip * LANES < rect.width; strip++) {
        for (gint y = MAX (rect.height, 0); y < n_rows; y++)
          vec_store (patch_vector (bundle.patches[i], strip, y), vec_splat (0));
      }
    }
  }
  for (gint i = 0; i < n_channels (tile); i++) {
    for (gint x = first; x < MIN (first + CHUNK_WIDTH, tile->input.width); x += LANES)
      gcf_fft_forward (tile->shape.down, strip_at (tile, i, x));
  }
}

VEC_INLINE void
transpose_points (Point *to, const Point *from)
{
  vec_transpose ((gfloat *) &to->re, POINT_FLOATS, (const gfloat *) &from->re, POINT_FLOATS);
  vec_transpose ((gfloat *) &to->im, POINT_FLOATS, (const gfloat *) &from->im, POINT_FLOATS);
}

/* Strips past the first @width columns count as 0, and are not read. */
static void
gather_band (const Shape *shape, Point *line, const Point *band, gint width)
{
  gint x = 0;

  for (; x < width; x += LANES, band += shape->strip_points) {
    gcf_prefetch (band, 2 * shape->strip_points * sizeof *band, LANES * sizeof *band);
    transpose_points (line + x, band);
  }
  memset (line + x, 0, (shape->across->length - x) * sizeof *line);
}

static void
correlate_band (gconstpointer data, gint band, gpointer line)
{
  const Tile *tile = data;
  const Shape *shape = &tile->shape;

  for (gint i = 0; i < n_channels (tile); i++) {
    const Point *spectrum = tile->tiling->group->prepared[tile->member + i]->data;
    Point *points = strip_at (tile, i, 0) + (gsize) band * LANES;

    gather_band (shape, line, points, tile->input.width);
    gcf_fft_correlate (shape->across, line, spectrum + (gsize) band * shape->across->length);
    for (gint x = 0; x < tile->output.width; x += LANES, points += shape->strip_points)
      transpose_points (points, (Point *) line + x);
  }
}

static void
inverse_chunk (gconstpointer data, gint index, gpointer scratch)
{
  const Tile *tile = data;
  const gint first = index * CHUNK_WIDTH;

  for (gint i = 0; i < n_channels (tile); i++) {
    for (gint x = first; x < MIN (first + CHUNK_WIDTH, tile->output.width); x += LANES)
      gcf_fft_inverse (tile->shape.down, strip_at (tile, i, x));
  }
  for (gint half = 0; half < 2; half++) {
    const Bundle bundle = half_bundle (tile, half, first);
    const Rect rect = half_rect (tile, tile->output, half, first);

    if (rect.height > 0)
      gcf_tiling_deliver (tile->tiling, &bundle, rect);
  }
}

/* On @workers, or if that is NULL on this thread, with @scratch for a line. */
static gboolean
filter_tile (Tile *tile, gint index, GcfWorkers *workers, Point *scratch, GError **error)
{
  const Tiling *tiling = tile->tiling;

  for (tile->member = 0; tile->member < tiling->group->n_channels;
       tile->member += n_channels (tile)) {
    tile->output = tiling_output (tiling, index, tile->member);
    tile->input = tiling_input (tiling, tile->output);

    const struct {
      GcfWorkFunc func;
      gint n_items;
    } passes[] = {
      { forward_chunk, divide_up (tile->input.width, CHUNK_WIDTH) },
      { correlate_band, tile->shape.n_bands },
      { inverse_chunk, divide_up (tile->output.width, CHUNK_WIDTH) },
    };

    for (gsize i = 0; i < G_N_ELEMENTS (passes) && tile->output.height > 0; i++) {
      for (gint item = 0; !workers && item < passes[i].n_items; item++)
        passes[i].func (tile, item, scratch);
      if (workers &&
          !gcf_workers_run (workers, passes[i].func, tile, passes[i].n_items,
              tile->shape.across->length * sizeof (Point), error))
        return FALSE;
    }
  }
  return TRUE;
}

static void
filter_own_tile (gconstpointer data, gint index, gpointer scratch)
{
  Tile tile = *(const Tile *) data;

  tile.strips = (Point *) scratch + tile.shape.across->length;
  filter_tile (&tile, index, NULL, scratch, NULL);
}

gboolean
gcf_tiles_convolve (
    GcfHost *host, const GcfConvolution *convolution, const GcfGroup *group, GError **error)
{
  const Tiling tiling = { convolution, group,
    tile_output_width (group->route.size_x, group->taps[0]),
    tile_output_height (group->route.size_y, group->taps[0]) };
  Tile tile = { .tiling = &tiling };

  if (!shape_init (&tile.shape, host, &group->route, error))
    return FALSE;

  const gsize tile_bytes = n_channels (&tile) * channel_points (&tile.shape) * sizeof (Point);

  if (group->route.path == GCF_PATH_TILES) {
    return gcf_workers_run (host->workers, filter_own_tile, &tile, tiling_count (&tiling),
        tile.shape.across->length * sizeof (Point) + tile_bytes, error);
  }

  g_autoptr (GcfBlock) shared = gcf_pool_take (host->pool, tile_bytes, error);
  if (!shared)
    return FALSE;
  tile.strips = shared->data;
  for (gint index = 0; index < tiling_count (&tiling); index++) {
    if (!filter_tile (&tile, index, host->workers, NULL, error))
      return FALSE;
  }
  return TRUE;
}

typedef struct {
  Shape shape;
  const GcfTaps *taps;
  Point *strips, *spectrum;
} Preparation;

static void
transform_taps_strip (gconstpointer data, gint strip, gpointer scratch)
{
  const Preparation *task = data;
  const GcfTaps *taps = task->taps;
  const gint n_rows = task->shape.down->length;
  const gdouble scale = 1 / ((gdouble) n_rows * task->shape.across->length);
  Point *line = task->strips + strip * task->shape.strip_points;

  memset (line, 0, n_rows * sizeof *line);
  for (gint y = 0; y < taps->height; y++) {
    gfloat *lanes = (gfloat *) (y < n_rows ? &line[y].re : &line[y - n_rows].im);

    for (gint lane = 0; lane < MIN (LANES, taps->width - strip * LANES); lane++)
      lanes[lane] = (gfloat) (scale * flipped_tap (taps, strip * LANES + lane, y));
  }
  gcf_fft_forward (task->shape.down, line);
}

static void
transform_taps_band (gconstpointer data, gint band, gpointer scratch)
{
  const Preparation *task = data;
  Point *line = task->spectrum + (gsize) band * task->shape.across->length;

  gather_band (&task->shape, line, task->strips + (gsize) band * LANES, task->taps->width);
  gcf_fft_forward (task->shape.across, line);
}

GcfBlock *
gcf_tiles_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const gint n_strips = divide_up (taps->width, LANES);
  Preparation task = { .taps = taps };

  if (!shape_init (&task.shape, host, route, error))
    return NULL;

  g_autoptr (GcfBlock) strips =
      gcf_pool_take (host->pool, n_strips * task.shape.strip_points * sizeof (Point), error);
  g_autoptr (GcfBlock) spectrum = strips
      ? gcf_pool_take (host->pool, sizeof (Point) * task.shape.n_bands * route->size_x, error)
      : NULL;
  if (!spectrum)
    return NULL;

  task.strips = strips->data;
  task.spectrum = spectrum->data;
  if (!gcf_workers_run (host->workers, transform_taps_strip, &task, n_strips, 0, error) ||
      !gcf_workers_run (host->workers, transform_taps_band, &task, task.shape.n_bands, 0, error))
    return NULL;
  return g_steal_pointer (&spectrum);
}
