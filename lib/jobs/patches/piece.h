/* A piece of work that goes from one picture to another. */
#pragma once

#include "lib/device/workgroup.h"

/* In a frame's pixels, on whole chroma samples of the first field. */
typedef struct {
  GcfRect rect;          /* what is written */
  gint shift_x, shift_y; /* from there to what is read */
  gboolean idle;         /* nothing is read, and no result depends on it */
} GcfPiece;
