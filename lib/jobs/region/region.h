/* Filters some regions of a frame, at a cost that follows their area. docs/regions.md defines the
 * result. */
#pragma once

#include "lib/bounds.h"
#include "lib/graph/job.h"

/* Pixels from a frame's corner to a region's edge, in any direction. */
#define GCF_MAX_REGION_REACH 100000

/* Means that conceal takes in one frame: every 8 by 8 pixels of the largest. */
#define GCF_MAX_CONCEALING_MEANS (1 << 22)

typedef enum {
  GCF_REGION_RECTANGLE,
  GCF_REGION_ELLIPSE,
} GcfRegionShape;

/* Named after the properties that set them. */
typedef struct {
  gdouble feather;
  GcfRegionShape shape;
  gboolean invert;
  guint conceal; /* with invert, on a grid over the frame */
  guint spare;   /* in place of padding, so that styles compare as bytes */
} GcfRegionStyle;

typedef struct {
  const GArray *rects; /* of GcfRect: not empty, and as gcf_region_add_margin() limits them */
  GcfRegionStyle style;
  GcfKernel *kernel;
  GcfUnpacking unpacking; /* without premultiplying */
  GcfLevels levels;
} GcfRegionParams;

/* Keeps one stream's lists and scratch pictures from frame to frame. For one thread at a time. */
typedef struct GcfRegionFilter GcfRegionFilter;

GcfRegionFilter *gcf_region_filter_new (void);
void gcf_region_filter_free (GcfRegionFilter *filter);

/* The pixels between these edges, cut off at GCF_MAX_REGION_REACH from the corner. */
static inline GcfRect
gcf_region_between (gint64 left, gint64 top, gint64 right, gint64 bottom)
{
  const gint most = GCF_MAX_REGION_REACH;
  const gint x = (gint) CLAMP (left, -most, most), y = (gint) CLAMP (top, -most, most);

  return (GcfRect){ x, y, (gint) CLAMP (right, -most, most) - x,
    (gint) CLAMP (bottom, -most, most) - y };
}

/* The same for edges that lie inside pixels, which round outwards. */
static inline GcfRect
gcf_region_around (gdouble left, gdouble top, gdouble right, gdouble bottom)
{
  return gcf_region_between (
      (gint64) floor (left), (gint64) floor (top), (gint64) ceil (right), (gint64) ceil (bottom));
}

/* Such a @rect, with @margin of its size added on each side, or as much as can ever matter. */
GcfRect gcf_region_add_margin (GcfRect rect, gdouble margin);

/* Whether any sample of a frame of @format could change. */
gboolean gcf_regions_change_frame (
    const GArray *rects, const GcfRegionStyle *style, const GcfFormat *format);

/* Fills @target from @frame. It may have the frame's own planes, in the back end's memory, and then
 * only the regions are written. On failure its contents are undefined. */
gboolean gcf_region_filter_render (GcfRegionFilter *filter, GcfFrame *frame,
    const GcfRegionParams *params, const GcfTarget *target, GError **error);
