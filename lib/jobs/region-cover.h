/* Which of a pile of rectangles show in each cell of a frame. The work follows the cells that they
 * reach, and passes quickly over those that are already inside one. */
#pragma once

#include "lib/device/functions/move.h"

G_BEGIN_DECLS

/* All zeros at first. */
typedef struct {
  /*< private >*/
  GcfRect frame;
  gint n_columns;
  guint8 *coverages;
  gint *firsts; /* of each cell's links, unless it is outside */
  GArray *links;
} GcfCover;

/* Sorts @rects, an array of GcfRect inside @frame with the uppermost last, into its cells. */
void gcf_cover_fill (GcfCover *cover, GcfRect frame, const GArray *rects);

/* Gets whole cells of one row. */
typedef void (*GcfCoverFunc) (gpointer data, GcfRect cells);

/* Calls @func for the cells that any rectangle reaches, up to @widest pixels at a time. */
void gcf_cover_foreach (const GcfCover *cover, gint widest, GcfCoverFunc func, gpointer data);

/* Appends to @indices, in ascending order, the rectangles that reach the cell at (@x, @y), which
 * some do. It leaves out those under one that covers the whole cell. */
void gcf_cover_list (const GcfCover *cover, gint x, gint y, GArray *indices);

void gcf_cover_clear (GcfCover *cover);

G_END_DECLS
