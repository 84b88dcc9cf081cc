/* The host's part of filtering regions: the lists that the passes work through.
 *
 *   1. With conceal: copy the source to the target, or else save what painting would spoil. Paint.
 *      With invert, or holes to fill, that is done in a copy of the frame instead.
 *   2. Gather the atlas, unless the whole frame is filtered.
 *   3. Filter.
 *   4. Blend, which also copies whatever else the target lacks. */
#pragma once

#include "lib/graph/table.h"
#include "lib/jobs/patches/atlas.h"
#include "lib/jobs/region/blend.h"
#include "lib/jobs/region/means.h"
#include "lib/jobs/region/region.h"

/* conceal.c: replaces regions by the means of a grid of swatches, before they are filtered. */

/* In a table; GcfConcealArguments describes them. */
typedef struct {
  GcfList blocks, swatches, coats, layers;
} GcfConcealment;

/* Adds to @table the lists that conceal the boxes of @regions, in @frame, by @n times @n swatches
 * each. Fails past GCF_MAX_CONCEALING_MEANS. */
gboolean gcf_concealment_plan (GcfConcealment *concealment, GcfTable *table, GcfRect frame,
    const GcfRegions *regions, gint n, GError **error);

/* Conceals @picture in place. */
void gcf_job_conceal (
    GcfJob *job, const GcfConcealment *concealment, const GcfTable *table, const GcfFrame *picture);

/* cover.c: appends a GcfCoat to @coats for each square of @frame that any of @rects reaches, and to
 * @layers their indices, but for those under one that covers the whole square. @rects is an array
 * of GcfRect inside @frame, with the uppermost last. */
void gcf_list_coats (GcfRect frame, const GArray *rects, GArray *coats, GArray *layers);

/* gather.c: fills an atlas with a frame's pixels as they are stored, so that the routes from pixels
 * to pixels filter it. */

/* Lays @atlas out for @regions, and keeps its size if it can. Returns FALSE if it would be larger
 * than @most_area, take the host longer than @most_time, or read what codes cannot stand for. */
gboolean gcf_atlas_arrange (GcfAtlas *atlas, const GcfRegions *regions, const GcfLayout *layout,
    gfloat border_value, gdouble most_area, gdouble most_time);

/* After that: from the place in the frame of the @reach of a region to its place in the atlas. */
GcfCorner gcf_atlas_find_shift (const GcfAtlas *atlas, GcfRect reach);

/* For a source of @layout, but for the planes and the list. */
GcfMoveArguments gcf_move_arguments (const GcfLayout *layout, gfloat border_value);

/* plan.c */

/* The part of the frame that region @index reaches. Returns FALSE if that is empty. */
static inline gboolean
gcf_regions_find_reach (
    const GcfRegions *regions, gint index, const GcfFormat *format, GcfRect *reach)
{
  *reach = gcf_rect_intersect (
      gcf_regions_add_feather (regions, gcf_regions_box (regions, regions->rects[index])),
      (GcfRect){ 0, 0, format->width, format->height });
  return reach->width > 0 && reach->height > 0;
}

/* All that a plan depends on, but for the rectangles. Compared as bytes. */
typedef struct {
  GcfLayout layout;
  GcfRegionStyle style;
  GcfSpan reach_x, reach_y;
  gfloat border_value;
  gboolean in_place;
} GcfRegionTerms;

/* All zeros at first. */
typedef struct {
  const gchar *strategy; /* NULL if nothing is filtered */
  gboolean has_atlas;
  GcfAtlas atlas;

  GcfTable table;
  GcfRegions regions;      /* in the table */
  GcfList gathers, shifts; /* only with an atlas */
  GcfConcealment concealment;

  /*< private >*/
  GcfRegionTerms terms;
  GArray *rects; /* NULL unless the plan is whole */
} GcfRegionPlan;

/* Makes it the plan for @rects, and sends its table. It costs nothing if it is that already. */
gboolean gcf_region_plan_update (GcfRegionPlan *plan, GcfEngine *engine,
    const GcfRegionTerms *terms, const GArray *rects, GcfKernel *kernel, GError **error);
void gcf_region_plan_clear (GcfRegionPlan *plan);
