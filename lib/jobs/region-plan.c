#include "lib/jobs/region-plan.h"

#include "lib/bounds.h"

/* A margin that is whole but for the rounding of its fraction does not round up. */
#define MARGIN_SLACK 1e-6

/* Far past the largest frame, and near enough that float32 holds half pixels. */
#define FURTHEST_EDGE (4.0 * GCF_MAX_REGION_REACH)

static gint
margin_for (gint length, gdouble margin)
{
  return (gint) (MIN (length * margin, FURTHEST_EDGE) + (1 - MARGIN_SLACK));
}

static GcfRegion
shape_region (GcfRect rect, const GcfRegionStyle *style, const GcfLayout *layout)
{
  const gint grain_x = gcf_layout_grain_x (layout), grain_y = gcf_layout_grain_y (layout);
  const gint more_x = margin_for (rect.width, style->margin);
  const gint more_y = margin_for (rect.height, style->margin);
  const GcfRect wider = { rect.x - more_x, rect.y - more_y, rect.width + 2 * more_x,
    rect.height + 2 * more_y };
  const gint left = wider.x & -grain_x, right = (wider.x + wider.width + grain_x - 1) & -grain_x;
  const gint top = wider.y & -grain_y, bottom = (wider.y + wider.height + grain_y - 1) & -grain_y;

  return (GcfRegion){ { left, top, right - left, bottom - top },
    style->shape == GCF_REGION_ELLIPSE ? wider : (GcfRect){ 0 } };
}

static gboolean
reaches (const GcfRegion *region, const GcfRegionStyle *style, GcfRect frame)
{
  const GcfRect reach = gcf_region_reach (region, (gfloat) style->feather, frame);

  return reach.width > 0 && reach.height > 0;
}

gboolean
gcf_regions_change_frame (const GArray *rects, const GcfRegionStyle *style, const GcfFormat *format)
{
  GcfLayout layout;

  gcf_layout_init (&layout, format, &(GcfUnpacking){ 0 }, FALSE);
  for (guint i = 0; i < rects->len; i++) {
    const GcfRegion region = shape_region (g_array_index (rects, GcfRect, i), style, &layout);

    if (reaches (&region, style, (GcfRect){ 0, 0, format->width, format->height }))
      return TRUE;
  }
  return style->invert;
}

/* Leaves out those that do not reach the frame. */
static GArray *
shape_regions (const GcfRegionTerms *terms, const GArray *rects, GcfRect frame)
{
  GArray *regions = g_array_sized_new (FALSE, FALSE, sizeof (GcfRegion), rects->len);

  for (guint i = 0; i < rects->len; i++) {
    const GcfRegion region =
        shape_region (g_array_index (rects, GcfRect, i), &terms->style, &terms->layout);

    if (reaches (&region, &terms->style, frame))
      g_array_append_val (regions, region);
  }
  return regions;
}

static gboolean
fill_atlas (GcfRegionPlan *plan, const GArray *regions, GcfRect frame)
{
  const GcfRegionTerms *terms = &plan->terms;

  for (guint i = 0; i < regions->len; i++) {
    if (!gcf_atlas_add (plan->atlas,
            gcf_region_reach (
                &g_array_index (regions, GcfRegion, i), (gfloat) terms->style.feather, frame)))
      return FALSE;
  }
  return gcf_atlas_can_gather (plan->atlas, &terms->layout, terms->border_value) &&
      gcf_atlas_finish (plan->atlas);
}

static GcfRegionWay
choose_way (GcfRegionPlan *plan, const GArray *regions, GcfRect frame)
{
  const GcfRegionStyle *style = &plan->terms.style;

  if (!style->invert && regions->len == 0)
    return GCF_FILTER_NOTHING;
  if (!style->invert && fill_atlas (plan, regions, frame))
    return GCF_FILTER_ATLAS;
  return plan->terms.in_place || style->conceal > 0 ? GCF_FILTER_FRAME : GCF_FILTER_INTO_TARGET;
}

typedef struct {
  const GcfRegionPlan *plan;
  const GcfPatch *patch; /* that holds these cells, or NULL */
  GArray *copies, *blends, *nearby;
} Listing;

static void
add_copy (GArray *copies, GcfRect cells)
{
  const GcfMove move = { { cells.x, cells.y }, { cells.x, cells.y }, cells.width, cells.height,
    GCF_MOVE_COPY };

  g_array_append_val (copies, move);
}

static void
list_cells (gpointer data, GcfRect cells, GcfCoverage coverage)
{
  const Listing *listing = data;
  const GcfRegionPlan *plan = listing->plan;
  const GcfRegionTerms *terms = &plan->terms;
  const gboolean conceals = terms->style.conceal > 0;
  GcfBlend blend = { { cells.x, cells.y }, { cells.x, cells.y }, cells.width, cells.height,
    GCF_BLEND_BOTH, (gint) listing->nearby->len };

  if (plan->saves ? coverage == GCF_COVER_EDGE : conceals && !terms->in_place)
    add_copy (listing->copies, cells);

  if (coverage == GCF_COVER_EDGE) {
    gcf_cover_list (&plan->cover, cells.x, cells.y, listing->nearby);
    blend.count = (gint) listing->nearby->len - blend.first;
  } else if ((coverage == GCF_COVER_INSIDE) != terms->style.invert) {
    blend.kind = GCF_BLEND_FILTERED;
    if (plan->way == GCF_FILTER_INTO_TARGET)
      return;
  } else {
    blend.kind = GCF_BLEND_ORIGINAL;
    if (terms->in_place || conceals)
      return;
  }
  if (listing->patch) {
    blend.in_filtered.x = cells.x - listing->patch->read.x + listing->patch->x;
    blend.in_filtered.y = cells.y - listing->patch->read.y + listing->patch->y;
  }
  g_array_append_val (listing->blends, blend);
}

static void
add_lists (GcfRegionPlan *plan, GArray *regions, GcfRect frame, gint widest)
{
  g_autoptr (GArray) copies = g_array_new (FALSE, FALSE, sizeof (GcfMove));
  g_autoptr (GArray) gathers = g_array_new (FALSE, FALSE, sizeof (GcfMove));
  g_autoptr (GArray) blends = g_array_new (FALSE, FALSE, sizeof (GcfBlend));
  g_autoptr (GArray) nearby = g_array_new (FALSE, FALSE, sizeof (gint));
  Listing listing = { plan, NULL, copies, blends, nearby };

  gcf_cover_fill (&plan->cover, frame, regions, (gfloat) plan->terms.style.feather);
  if (plan->way == GCF_FILTER_ATLAS) {
    gcf_atlas_list_moves (plan->atlas, &plan->terms.layout.format, widest, gathers);
    for (guint i = 0; i < plan->atlas->patches->len; i++) {
      listing.patch = &g_array_index (plan->atlas->patches, GcfPatch, i);
      gcf_cover_take (&plan->cover, listing.patch->wanted, widest, list_cells, &listing);
    }
    listing.patch = NULL;
  }
  if (plan->way != GCF_FILTER_ATLAS || !plan->terms.in_place)
    gcf_cover_take (&plan->cover, frame, widest, list_cells, &listing);

  plan->copies = gcf_table_add (&plan->table, copies);
  plan->gathers = gcf_table_add (&plan->table, gathers);
  plan->blends = gcf_table_add (&plan->table, blends);
  plan->nearby = gcf_table_add (&plan->table, nearby);
  plan->regions = gcf_table_add (&plan->table, regions);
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
  const GcfRect frame = { 0, 0, terms->layout.format.width, terms->layout.format.height };
  const GcfRegionStyle *style = &terms->style;

  if (serves (plan, terms, rects))
    return TRUE;

  g_autoptr (GArray) regions = shape_regions (terms, rects, frame);

  g_clear_pointer (&plan->rects, g_array_unref);
  if (!plan->atlas)
    plan->atlas = gcf_atlas_new ();
  gcf_atlas_start (plan->atlas, frame.width, frame.height, taps);
  gcf_table_start (&plan->table);
  plan->terms = *terms;
  plan->way = choose_way (plan, regions, frame);

  /* Painting covers whole boxes, and only an ellipse leaves some of its box to the original. */
  plan->saves = terms->in_place && style->conceal > 0 && style->shape == GCF_REGION_ELLIPSE;
  add_lists (plan, regions, frame, gcf_widest_move (engine));

  plan->concealment = (GcfConcealment){ 0 };
  if ((style->conceal > 0 &&
          !gcf_concealment_plan (&plan->concealment, &plan->table, &plan->cover, &terms->layout,
              regions, (gint) style->conceal, error)) ||
      !gcf_table_send (
          &plan->table, engine, gcf_concealment_spare_bytes (&plan->concealment), error))
    return FALSE;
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
