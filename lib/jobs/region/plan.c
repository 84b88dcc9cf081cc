#include "lib/jobs/region/private.h"

/* A margin that is whole but for the rounding of its fraction does not round up. */
#define MARGIN_SLACK 1e-6

/* Far past the largest frame, and near enough that float32 holds half pixels. */
#define FURTHEST_EDGE (4.0 * GCF_MAX_REGION_REACH)

/* Gathering reads and writes short rows, which take twice the time of their bytes. */
#define GATHER_TRIPS 4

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
  const GcfComponent *chroma = &layout->format.components[1];

  return (GcfRegions){ (const GcfRect *) rects->data, (gint) rects->len, 1 << chroma->halvings_x,
    chroma->halvings_y ? 2 * layout->n_fields : 1, (gfloat) style->feather,
    style->shape == GCF_REGION_ELLIPSE };
}

gboolean
gcf_regions_change_frame (const GArray *rects, const GcfRegionStyle *style, const GcfFormat *format)
{
  GcfLayout layout;
  GcfRect reach;

  gcf_layout_init (&layout, format, &(GcfUnpacking){ 0 }, FALSE);

  const GcfRegions regions = describe_regions (rects, style, &layout);
  for (gint i = 0; i < regions.count; i++) {
    if (gcf_regions_find_reach (&regions, i, format, &reach))
      return TRUE;
  }
  return style->invert;
}

/* In whole cells, which also covers the reach of the halved taps of chroma and of fields. */
static GcfSpan
halo_of (GcfSpan reach)
{
  return (GcfSpan){ round_up (reach.before, GCF_CELL), round_up (reach.after, GCF_CELL) };
}

/* @whole is what filtering the whole frame would cost. */
static void
pick_strategy (GcfRegionPlan *plan, GcfEngine *engine, const GcfRegions *regions, gdouble whole)
{
  const GcfRates *rates = &gcf_engine_get_backend (engine)->rates;
  const GcfRegionTerms *terms = &plan->terms;
  const GcfFormat *format = &terms->layout.format;
  GcfAtlas *atlas = &plan->atlas;
  GcfStrategy offers[] = { { "patches", INFINITY }, { "frame", whole } };
  gdouble each = whole;

  for (gint i = 0; i < format->n_planes; i++)
    each += GATHER_TRIPS * rates->byte * format->row_bytes[i] * format->rows[i];
  each /= (gdouble) format->width * format->height;

  atlas->halo_x = halo_of (terms->reach_x);
  atlas->halo_y = halo_of (terms->reach_y);
  if (!terms->style.invert &&
      gcf_atlas_arrange (atlas, regions, &terms->layout, terms->border_value, whole / each, whole))
    offers[0].cost = 2 * rates->launch + each * atlas->width * atlas->height;

  const gint picked = gcf_engine_pick (engine, offers, G_N_ELEMENTS (offers));
  plan->strategy = offers[picked].name;
  plan->has_atlas = picked == 0;
}

static void
add_atlas_lists (GcfRegionPlan *plan, const GcfRegions *regions, gint piece_width)
{
  g_autoptr (GArray) gathers = g_array_new (FALSE, FALSE, sizeof (GcfPiece));
  g_autoptr (GArray) shifts = g_array_new (FALSE, TRUE, sizeof (GcfCorner));
  GcfRect reach;

  gcf_atlas_list_pieces (&plan->atlas, piece_width, GCF_CELL, gathers);
  g_array_set_size (shifts, regions->count);
  for (gint i = 0; i < regions->count; i++) {
    if (gcf_regions_find_reach (regions, i, &plan->terms.layout.format, &reach))
      g_array_index (shifts, GcfCorner, i) = gcf_atlas_find_shift (&plan->atlas, reach);
  }
  plan->gathers = gcf_table_add (&plan->table, gathers);
  plan->shifts = gcf_table_add (&plan->table, shifts);
}

static gboolean
serves (const GcfRegionPlan *plan, const GcfRegionTerms *terms, const GArray *rects)
{
  return plan->rects && plan->rects->len == rects->len &&
      memcmp ((const guint8 *) &plan->terms, (const guint8 *) terms, sizeof *terms) == 0 &&
      (rects->len == 0 ||
          memcmp (plan->rects->data, rects->data, rects->len * sizeof (GcfRect)) == 0);
}

gboolean
gcf_region_plan_update (GcfRegionPlan *plan, GcfEngine *engine, const GcfRegionTerms *terms,
    const GArray *rects, GcfKernel *kernel, GError **error)
{
  const GcfRegionStyle *style = &terms->style;

  if (serves (plan, terms, rects))
    return TRUE;

  const GcfRegions regions = describe_regions (rects, style, &terms->layout);

  g_clear_pointer (&plan->rects, g_array_unref);
  if (!plan->atlas.patches)
    plan->atlas.patches = g_array_new (FALSE, FALSE, sizeof (GcfPatch));
  gcf_table_start (&plan->table);
  plan->terms = *terms;
  plan->strategy = NULL;
  plan->has_atlas = FALSE;
  if (gcf_regions_change_frame (rects, style, &terms->layout.format)) {
    gdouble whole;

    if (!gcf_engine_price_filter (engine, &terms->layout, kernel, &whole, error))
      return FALSE;
    pick_strategy (plan, engine, &regions, whole);
  }

  const GcfList listed = gcf_table_add (&plan->table, rects);
  if (plan->has_atlas)
    add_atlas_lists (plan, &regions, gcf_engine_get_backend (engine)->rates.piece_width);

  GcfRegions concealed = regions;
  const GcfRect frame = { 0, 0, terms->layout.format.width, terms->layout.format.height };
  if (style->invert) {
    concealed.rects = &frame;
    concealed.count = 1;
  }
  plan->concealment = (GcfConcealment){ 0 };
  if ((style->conceal > 0 &&
          !gcf_concealment_plan (
              &plan->concealment, &plan->table, frame, &concealed, (gint) style->conceal, error)) ||
      !gcf_table_send (&plan->table, engine, error))
    return FALSE;
  plan->regions = regions;
  plan->regions.rects = gcf_table_find (&plan->table, listed);
  plan->rects = g_array_copy ((GArray *) rects);
  return TRUE;
}

void
gcf_region_plan_clear (GcfRegionPlan *plan)
{
  g_clear_pointer (&plan->atlas.patches, g_array_unref);
  g_clear_pointer (&plan->rects, g_array_unref);
  gcf_table_clear (&plan->table);
}
