#include "lib/jobs/region-conceal.h"

#include "lib/bounds.h"
#include "lib/error.h"

#define LEAST_TILE_SIDE 8

/* One axis of a region's grid. Tiles meet between chroma samples. */
typedef struct {
  gint start, grain, n_grains, n_tiles;
} Axis;

static Axis
divide (gint start, gint length, gint grain, gint n)
{
  return (Axis){ start, grain, length / grain, CLAMP (length / LEAST_TILE_SIDE, 1, n) };
}

static gint
edge_before (Axis axis, gint tile)
{
  return axis.start + (gint) ((gint64) tile * axis.n_grains / axis.n_tiles) * axis.grain;
}

static gint
tile_at (Axis axis, gint pixel)
{
  const gint64 grain = (pixel - axis.start) / axis.grain;

  return (gint) (((grain + 1) * axis.n_tiles - 1) / axis.n_grains);
}

/* Appends the visible part of each tile of @box to @tiles. */
static void
add_tiles (GArray *tiles, const GcfLayout *layout, GcfRect frame, GcfRect box, gint n)
{
  const Axis across = divide (box.x, box.width, gcf_layout_grain_x (layout), n);
  const Axis down = divide (box.y, box.height, gcf_layout_grain_y (layout), n);
  const GcfRect seen = gcf_rect_intersect (box, frame);

  if (seen.width <= 0 || seen.height <= 0)
    return;
  for (gint row = tile_at (down, seen.y); row <= tile_at (down, seen.y + seen.height - 1); row++) {
    const gint top = edge_before (down, row), bottom = edge_before (down, row + 1);

    for (gint column = tile_at (across, seen.x), left = seen.x; left < seen.x + seen.width;) {
      const gint right = edge_before (across, ++column);
      const GcfRect tile =
          gcf_rect_intersect (frame, (GcfRect){ left, top, right - left, bottom - top });

      g_array_append_val (tiles, tile);
      left = right;
    }
  }
}

static void
add_blocks (GArray *blocks, GcfTile *tile)
{
  const GcfRect rect = tile->rect;

  tile->first = (gint) blocks->len;
  for (gint y = rect.y; y < rect.y + rect.height; y += GCF_SUM_SIDE) {
    for (gint x = rect.x; x < rect.x + rect.width; x += GCF_SUM_SIDE) {
      const GcfRect block =
          gcf_rect_intersect (rect, (GcfRect){ x, y, GCF_SUM_SIDE, GCF_SUM_SIDE });

      g_array_append_val (blocks, block);
    }
  }
  tile->count = (gint) blocks->len - tile->first;
}

static gboolean
refuse (GError **error)
{
  g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
      "These regions need more than %d means for conceal. Set conceal lower, or use fewer regions.",
      GCF_MAX_CONCEALING_TILES);
  return FALSE;
}

gboolean
gcf_concealment_plan (GcfConcealment *concealment, GcfTable *table, GcfCover *cover,
    const GcfLayout *layout, const GcfRegions *regions, gint n, GError **error)
{
  const GcfRect frame = { 0, 0, layout->format.width, layout->format.height };
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  g_autoptr (GArray) blocks = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  g_autoptr (GArray) tiles = g_array_new (FALSE, TRUE, sizeof (GcfTile));
  g_autoptr (GArray) coats = g_array_new (FALSE, FALSE, sizeof (GcfCoat));
  g_autoptr (GArray) layers = g_array_new (FALSE, FALSE, sizeof (gint));

  for (gint i = 0; i < regions->count; i++) {
    add_tiles (boxes, layout, frame, gcf_regions_box (regions, regions->rects[i]), n);
    if (boxes->len > GCF_MAX_CONCEALING_TILES)
      return refuse (error);
  }
  gcf_cover_fill (cover, frame, boxes);
  gcf_cover_list (cover, coats, layers);

  /* Only the tiles that show are summed. */
  g_array_set_size (tiles, boxes->len);
  for (guint i = 0; i < layers->len; i++) {
    const gint index = g_array_index (layers, gint, i);
    GcfTile *tile = &g_array_index (tiles, GcfTile, index);

    if (tile->count > 0)
      continue;
    tile->rect = g_array_index (boxes, GcfRect, index);
    add_blocks (blocks, tile);
    if (blocks->len > GCF_MAX_CONCEALING_TILES)
      return refuse (error);
  }
  concealment->blocks = gcf_table_add (table, blocks);
  concealment->tiles = gcf_table_add (table, tiles);
  concealment->coats = gcf_table_add (table, coats);
  concealment->layers = gcf_table_add (table, layers);
  return TRUE;
}

gsize
gcf_concealment_spare_bytes (const GcfConcealment *concealment)
{
  return GCF_MAX_COMPONENTS *
      (concealment->blocks.length * sizeof (gdouble) +
          concealment->tiles.length * sizeof (guint32));
}

void
gcf_job_conceal (
    GcfJob *job, const GcfConcealment *concealment, const GcfTable *table, const GcfFrame *picture)
{
  GcfConcealArguments conceal = {
    .format = picture->format,
    .picture = picture->planes,
    .blocks = gcf_table_find (table, concealment->blocks),
    .tiles = gcf_table_find (table, concealment->tiles),
    .coats = gcf_table_find (table, concealment->coats),
    .layers = gcf_table_find (table, concealment->layers),
    .sums = gcf_table_find_spare (table),
  };

  conceal.means = (gpointer) (conceal.sums + concealment->blocks.length);
  gcf_job_for_items (
      job, GCF_FUNCTION_SUM, &(GcfArguments){ .sum = conceal }, concealment->blocks.length);
  gcf_job_for_items (
      job, GCF_FUNCTION_MEAN, &(GcfArguments){ .mean = conceal }, concealment->tiles.length);
  gcf_job_for_items (
      job, GCF_FUNCTION_PAINT, &(GcfArguments){ .paint = conceal }, concealment->coats.length);
}
