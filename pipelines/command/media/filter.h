/* Sends the frames of a source through elements: appsrc ! ELEMENT ! ... ! appsink. */
#pragma once

#include "media/stream.h"

/* Rows of elements that get the same frames. The alpha of floats needs one of its own, even if that
 * is empty. Grey frames from the last are shown to the right of the first's. */
typedef enum {
  LANE_MAIN,
  LANE_ALPHA,
  LANE_BESIDE,
  N_LANES
} LaneKind;

typedef struct {
  GPtrArray *lanes[N_LANES]; /* NULL where there is none */
  Source *map;               /* for the pad "map" of the main lane's last element; or NULL */
  AVFrame *size;             /* a model to whose size all frames are scaled; or NULL */
  gboolean lossless;
} FilterSetup;

/* Filters @first, which it takes, and then the rest of @frames. It borrows the sources. What the
 * elements post becomes its errors and warnings. */
Source *filter_new (Source *frames, AVFrame *first, const FilterSetup *setup);
