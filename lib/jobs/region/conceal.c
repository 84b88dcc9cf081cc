#include "lib/jobs/region/private.h"

#include "lib/bounds.h"
#include "lib/error.h"

#define LEAST_SWATCH_SIDE 8

/* One axis of a region's grid. Swatches meet between chroma samples. */
typedef struct {
  gint start, grain, n_grains, n_swatches;
} Axis;

static Axis
divide (gint start, gint length, gint grain, gint n)
{
  return (Axis){ start, grain, length / grain, CLAMP (length / LEAST_SWATCH_SIDE, 1, n) };
}

static gint
edge_before (Axis axis, gint swatch)
{
  return axis.start + (gint) ((gint64) swatch * axis.n_grains / axis.n_swatches) * axis.grain;
}

static gint
swatch_at (Axis axis, gint pixel)
{
  const gint64 grain = (pixel - axis.start) / axis.grain;

  return (gint) (((grain + 1) * axis.n_swatches - 1) / axis.n_grains);
}

/* Appends the visible part of each swatch of @box to @swatches. */
static void
add_swatches (GArray *swatches, const GcfRegions *regions, GcfRect frame, GcfRect box, gint n)
{
  const Axis across = divide (box.x, box.width, regions->grain_x, n);
  const Axis down = divide (box.y, box.height, regions->grain_y, n);
  const GcfRect seen = gcf_rect_intersect (box, frame);

  if (seen.width <= 0 || seen.height <= 0)
    return;
  for (gint row = swatch_at (down, seen.y); row <= swatch_at (down, seen.y + seen.height - 1);
       row++) {
    const gint top = edge_before (down, row), bottom = edge_before (down, row + 1);

    for (gint column = swatch_at (across, seen.x), left = seen.x; left < seen.x + seen.width;) {
      const gint right = edge_before (across, ++column);
      const GcfRect swatch =
          gcf_rect_intersect (frame, (GcfRect){ left, top, right - left, bottom - top });

      g_array_append_val (swatches, swatch);
      left = right;
    }
  }
}

static void
add_blocks (GArray *blocks, GcfSwatch *swatch)
{
  const GcfRect rect = swatch->rect;

  swatch->first = (gint) blocks->len;
  for (gint y = rect.y; y < rect.y + rect.height; y += GCF_SUM_SIDE) {
    for (gint x = rect.x; x < rect.x + rect.width; x += GCF_SUM_SIDE) {
      const GcfRect block =
          gcf_rect_intersect (rect, (GcfRect){ x, y, GCF_SUM_SIDE, GCF_SUM_SIDE });

      g_array_append_val (blocks, block);
    }
  }
  swatch->count = (gint) blocks->len - swatch->first;
}

static gboolean
refuse (GError **error)
{
  g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
      "These regions need more than %d means for conceal. Set conceal lower, or use fewer regions.",
      GCF_MAX_CONCEALING_MEANS);
  return FALSE;
}

gboolean
gcf_concealment_plan (GcfConcealment *concealment, GcfTable *table, GcfRect frame,
    const GcfRegions *regions, gint n, GError **error)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  g_autoptr (GArray) blocks = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  g_autoptr (GArray) swatches = g_array_new (FALSE, TRUE, sizeof (GcfSwatch));
  g_autoptr (GArray) coats = g_array_new (FALSE, FALSE, sizeof (GcfCoat));
  g_autoptr (GArray) layers = g_array_new (FALSE, FALSE, sizeof (gint));

  for (gint i = 0; i < regions->count; i++) {
    add_swatches (boxes, regions, frame, gcf_regions_box (regions, regions->rects[i]), n);
    if (boxes->len > GCF_MAX_CONCEALING_MEANS)
      return refuse (error);
  }
  gcf_list_coats (frame, boxes, coats, layers);

  /* Only the swatches that show are summed. */
  g_array_set_size (swatches, boxes->len);
  for (guint i = 0; i < layers->len; i++) {
    const gint index = g_array_index (layers, gint, i);
    GcfSwatch *swatch = &g_array_index (swatches, GcfSwatch, index);

    if (swatch->count > 0)
      continue;
    swatch->rect = g_array_index (boxes, GcfRect, index);
    add_blocks (blocks, swatch);
    if (blocks->len > GCF_MAX_CONCEALING_MEANS)
      return refuse (error);
  }
  concealment->blocks = gcf_table_add (table, blocks);
  concealment->swatches = gcf_table_add (table, swatches);
  concealment->coats = gcf_table_add (table, coats);
  concealment->layers = gcf_table_add (table, layers);
  return TRUE;
}

void
gcf_job_conceal (
    GcfJob *job, const GcfConcealment *concealment, const GcfTable *table, const GcfFrame *picture)
{
  const GcfConcealArguments conceal = {
    .format = picture->format,
    .picture = picture->planes,
    .blocks = gcf_table_find (table, concealment->blocks),
    .swatches = gcf_table_find (table, concealment->swatches),
    .coats = gcf_table_find (table, concealment->coats),
    .layers = gcf_table_find (table, concealment->layers),
  };
  const guint n_blocks = concealment->blocks.length, n_swatches = concealment->swatches.length;

  /* In powers of two, so that moving regions find the same memory again. */
  GcfOperand *const *buffers = GCF_IMAGES (
      gcf_job_new_buffer (job, sizeof (gdouble) * GCF_MAX_COMPONENTS << g_bit_storage (n_blocks)),
      gcf_job_new_buffer (
          job, sizeof (guint32) * GCF_MAX_COMPONENTS << g_bit_storage (n_swatches)));

  gcf_job_for_items (job, &gcf_sum_function, &conceal, buffers, n_blocks);
  gcf_job_for_items (job, &gcf_mean_function, &conceal, buffers, n_swatches);
  gcf_job_for_items (job, &gcf_paint_function, &conceal, buffers, concealment->coats.length);
}
