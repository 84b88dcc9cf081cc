/* Pixels in the back end's memory that one pass of a job writes and a later one reads. */
#pragma once

#include "lib/graph/frame.h"

/* All zeros at first. */
typedef struct {
  GcfFrame frame; /* to unpack; it is not counted, so take no reference */
  GcfTarget target;

  /*< private >*/
  GcfBlock *block;
} GcfCanvas;

/* Gives it memory for a picture of @format, with undefined contents. What it has is kept if that is
 * of the right size. */
gboolean gcf_canvas_fit (
    GcfCanvas *canvas, GcfEngine *engine, const GcfFormat *format, GError **error);

/* One that borrows @planes, and need not be cleared. */
GcfCanvas gcf_canvas_over (GcfEngine *engine, const GcfFormat *format, const GcfPlanes *planes);

void gcf_canvas_clear (GcfCanvas *canvas);
