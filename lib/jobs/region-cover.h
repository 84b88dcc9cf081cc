/* Which regions matter in each cell of a frame, so that no sample has to look at them all. The work
 * follows the cells that regions reach, and passes quickly over those that are already inside one.
 */
#pragma once

#include "lib/device/functions/conceal.h"
#include "lib/device/functions/region.h"
#include "lib/jobs/atlas.h"

G_BEGIN_DECLS

typedef enum {
  GCF_COVER_OUTSIDE, /* beyond the feather of every region */
  GCF_COVER_EDGE,
  GCF_COVER_INSIDE, /* wholly in one region */
  GCF_COVER_TAKEN,
} GcfCoverage;

/* All zeros at first. */
typedef struct {
  /*< private >*/
  GcfRect frame;
  gint n_columns, n_rows;
  gfloat feather;
  guint8 *coverages;
  struct GcfCoverCell *cells;
  GArray *links;
} GcfCover;

/* Sorts @regions, an array of GcfRegion, into the cells of @frame. */
void gcf_cover_fill (GcfCover *cover, GcfRect frame, const GArray *regions, gfloat feather);

/* The part of @frame that @region and its @feather reach, which may be empty. */
GcfRect gcf_region_reach (const GcfRegion *region, gfloat feather, GcfRect frame);

/* Gets cells of one row that have the same @coverage, as a rectangle inside the frame. */
typedef void (*GcfCoverFunc) (gpointer data, GcfRect cells, GcfCoverage coverage);

/* Calls @func for those cells of @part that have not been taken yet. Cells on an edge come one by
 * one, and others up to @widest pixels at a time. Both arguments are in whole cells. */
void gcf_cover_take (GcfCover *cover, GcfRect part, gint widest, GcfCoverFunc func, gpointer data);

/* Appends to @indices, in ascending order, the regions that may be nearest to a sample of the cell
 * at (@x, @y), which is not outside. It leaves out those that a later one hides there. */
void gcf_cover_list (const GcfCover *cover, gint x, gint y, GArray *indices);

void gcf_cover_clear (GcfCover *cover);

G_END_DECLS
