#include "lib/jobs/region-plan.h"

#include "lib/bounds.h"

/* A margin that is whole but for the rounding of its fraction does not round up. */
#define MARGIN_SLACK 1e-6

/* Far past the largest frame, and near enough that float32 holds half pixels. */
#define FURTHEST_EDGE (4.0 * GCF_MAX_REGION_REACH)

/* Packing takes time by the square of the patches. With more regions than this, a device filters
 * the whole frame sooner than the host packs it, unless they stand in a few groups. */
#define MOST_SCATTERED_ON_DEVICE 128
#define MOST_GROUPS_ON_DEVICE 32
#define MOST_PATCHES 512

static gint
margin_for (gint length, gdouble margin)
{
  return (gint) (MIN (length * margin, FURTHEST_EDGE) + (1 - MARGIN_SLACK));
}

GcfRect
gcf_region_add_margin (GcfRect rect, gdouble margin)
{
  const gint x = margin_for (rect.width, margin), y = margin_for (rect.height, margin);

  return (GcfRect){ rect.x - x, rect.y - y, rect.width + 2 * x, rect.height + 2 * y };
}

static GcfRegions
describe_regions (const GArray *rects, const GcfRegionStyle *style, const GcfLayout *layout)
{
  return (GcfRegions){ (const GcfRect *) rects->data, (gint) rects->len,
    gcf_layout_grain_x (layout), gcf_layout_grain_y (layout), (gfloat) style->feather,
    style->shape == GCF_REGION_ELLIPSE };
}

/* The part of the frame that the region of @rect reaches. Returns FALSE if that is empty. */
static gboolean
find_reach (const GcfRegions *regions, GcfRect rect, const GcfFormat *format, GcfRect *reach)
{
  *reach = gcf_rect_intersect (gcf_regions_add_feather (regions, gcf_regions_box (regions, rect)),
      (GcfRect){ 0, 0, format->width, format->height });
  return reach->width > 0 && reach->height > 0;
}

gboolean
gcf_regions_change_frame (const GArray *rects, const GcfRegionStyle *style, const GcfFormat *format)
{
  GcfLayout layout;
  GcfRect reach;

  gcf_layout_init (&layout, format, &(GcfUnpacking){ 0 }, FALSE);

  const GcfRegions regions = describe_regions (rects, style, &layout);
  for (gint i = 0; i < regions.count; i++) {
    if (find_reach (&regions, regions.rects[i], format, &reach))
      return TRUE;
  }
  return style->invert;
}

static gboolean
fill_atlas (GcfRegionPlan *plan, const GcfRegions *regions)
{
  const GcfRegionTerms *terms = &plan->terms;
  GcfRect reach;

  for (gint i = 0; i < regions->count; i++) {
    if (find_reach (regions, regions->rects[i], &terms->layout.format, &reach) &&
        !gcf_atlas_add (plan->atlas, reach))
      return FALSE;
  }
  return gcf_atlas_can_gather (plan->atlas, &terms->layout, terms->border_value) &&
      gcf_atlas_finish (plan->atlas);
}

static GcfRegionWay
choose_way (GcfRegionPlan *plan, const GcfRegions *regions)
{
  const GcfRegionStyle *style = &plan->terms.style;

  if (!style->invert && fill_atlas (plan, regions))
    return GCF_FILTER_ATLAS;
  if (!style->invert && plan->atlas->patches->len == 0)
    return GCF_FILTER_NOTHING;
  return plan->terms.in_place || style->conceal > 0 ? GCF_FILTER_FRAME : GCF_FILTER_INTO_TARGET;
}

static void
add_atlas_lists (GcfRegionPlan *plan, const GcfRegions *regions, gint widest)
{
  const GcfFormat *format = &plan->terms.layout.format;
  g_autoptr (GArray) gathers = g_array_new (FALSE, FALSE, sizeof (GcfMove));
  g_autoptr (GArray) shifts = g_array_new (FALSE, TRUE, sizeof (GcfCorner));
  GcfRect reach;

  gcf_atlas_list_moves (plan->atlas, format, widest, gathers);
  g_array_set_size (shifts, regions->count);
  for (gint i = 0; i < regions->count; i++) {
    if (find_reach (regions, regions->rects[i], format, &reach))
      g_array_index (shifts, GcfCorner, i) = gcf_atlas_find_shift (plan->atlas, reach);
  }
  plan->gathers = gcf_table_add (&plan->table, gathers);
  plan->shifts = gcf_table_add (&plan->table, shifts);
}

static guint
count_most_patches (GcfEngine *engine, guint n_regions)
{
  return gcf_engine_get_backend (engine)->funcs->bus && n_regions > MOST_SCATTERED_ON_DEVICE
      ? MOST_GROUPS_ON_DEVICE
      : MOST_PATCHES;
}

/* An atlas shrinks only by being laid out again and again. */
static gboolean
serves (const GcfRegionPlan *plan, const GcfRegionTerms *terms, const GArray *rects)
{
  return plan->rects && !plan->atlas->roomy && plan->rects->len == rects->len &&
      memcmp ((const guint8 *) &plan->terms, (const guint8 *) terms, sizeof *terms) == 0 &&
      (rects->len == 0 ||
          memcmp (plan->rects->data, rects->data, rects->len * sizeof (GcfRect)) == 0);
}

gboolean
gcf_region_plan_update (GcfRegionPlan *plan, GcfEngine *engine, const GcfRegionTerms *terms,
    const GArray *rects, const GcfTaps *taps, GError **error)
{
  const GcfRegionStyle *style = &terms->style;

  if (serves (plan, terms, rects))
    return TRUE;

  const GcfRegions regions = describe_regions (rects, style, &terms->layout);

  g_clear_pointer (&plan->rects, g_array_unref);
  if (!plan->atlas)
    plan->atlas = gcf_atlas_new ();
  gcf_atlas_start (
      plan->atlas, &terms->layout.format, taps, count_most_patches (engine, rects->len));
  gcf_table_start (&plan->table);
  plan->terms = *terms;
  plan->way = choose_way (plan, &regions);

  const GcfList listed = gcf_table_add (&plan->table, rects);
  if (plan->way == GCF_FILTER_ATLAS)
    add_atlas_lists (plan, &regions, gcf_widest_move (engine));

  GcfRegions concealed = regions;
  const GcfRect frame = { 0, 0, terms->layout.format.width, terms->layout.format.height };
  if (style->invert) {
    concealed.rects = &frame;
    concealed.count = 1;
  }
  plan->concealment = (GcfConcealment){ 0 };
  if ((style->conceal > 0 &&
          !gcf_concealment_plan (&plan->concealment, &plan->table, &plan->cover, &terms->layout,
              &concealed, (gint) style->conceal, error)) ||
      !gcf_table_send (
          &plan->table, engine, gcf_concealment_spare_bytes (&plan->concealment), error))
    return FALSE;
  plan->regions = regions;
  plan->regions.rects = gcf_table_find (&plan->table, listed);
  plan->rects = g_array_copy ((GArray *) rects);
  return TRUE;
}

void
gcf_region_plan_clear (GcfRegionPlan *plan)
{
  g_clear_pointer (&plan->atlas, gcf_atlas_free);
  g_clear_pointer (&plan->rects, g_array_unref);
  gcf_table_clear (&plan->table);
  gcf_cover_clear (&plan->cover);
}
