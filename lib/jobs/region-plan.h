/* The host's part of filtering regions: the lists that the passes work through.
 *
 *   1. With conceal: copy the source to the target, or else save what painting would spoil. Paint.
 *      With invert, or holes to fill, that is done in a copy of the frame instead.
 *   2. Gather the atlas, unless the whole frame is filtered.
 *   3. Filter.
 *   4. Blend, which also copies whatever else the target lacks. */
#pragma once

#include "lib/jobs/region-conceal.h"
#include "lib/jobs/region.h"

G_BEGIN_DECLS

/* All that a plan depends on, but for the rectangles. Compared as bytes. */
typedef struct {
  GcfLayout layout;
  GcfRegionStyle style;
  GcfSpan reach_x, reach_y;
  gfloat border_value;
  gboolean in_place;
} GcfRegionTerms;

typedef enum {
  GCF_FILTER_NOTHING,
  GCF_FILTER_ATLAS,
  GCF_FILTER_FRAME,       /* into scratch */
  GCF_FILTER_INTO_TARGET, /* where the blend then puts the original back */
} GcfRegionWay;

/* All zeros at first. */
typedef struct {
  GcfRegionWay way;
  GcfAtlas *atlas;
  GcfTable table;
  GcfRegions regions;      /* in the table */
  GcfList gathers, shifts; /* only with an atlas */
  GcfConcealment concealment;

  /*< private >*/
  GcfRegionTerms terms;
  GArray *rects; /* NULL unless the plan is whole */
  GcfCover cover;
} GcfRegionPlan;

/* Makes it the plan for @rects, and sends its table. It costs nothing if it is that already. */
gboolean gcf_region_plan_update (GcfRegionPlan *plan, GcfEngine *engine,
    const GcfRegionTerms *terms, const GArray *rects, const GcfTaps *taps, GError **error);

void gcf_region_plan_clear (GcfRegionPlan *plan);

G_END_DECLS
