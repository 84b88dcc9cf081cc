/* Which of a pile of rectangles show in each square of a frame. The squares are large, since the
 * host goes through them whenever a rectangle moves. */
#pragma once

#include "lib/device/functions/conceal.h"

G_BEGIN_DECLS

#define GCF_COVER_SIDE 64

/* All zeros at first. */
typedef struct {
  /*< private >*/
  GcfRect frame;
  gint n_columns, n_squares;
  struct GcfCoverSquare *squares;
  GArray *links;
} GcfCover;

/* Sorts @rects, an array of GcfRect inside @frame with the uppermost last, into its squares. */
void gcf_cover_fill (GcfCover *cover, GcfRect frame, const GArray *rects);

/* Appends a GcfCoat to @coats for each square that a rectangle reaches, and to @layers their
 * indices, but for those under one that covers the whole square. */
void gcf_cover_list (const GcfCover *cover, GArray *coats, GArray *layers);

void gcf_cover_clear (GcfCover *cover);

G_END_DECLS
