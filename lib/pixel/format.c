#include "lib/pixel/format.h"

GcfFormat
gcf_format_grey (gint width, gint height)
{
  return (GcfFormat){
    .width = width,
    .height = height,
    .max_code = G_MAXUINT8,
    .components = { { .step = 1, .width = width, .height = height, .range = G_MAXUINT8 } },
    .n_planes = 1,
    .row_bytes = { width },
    .rows = { height },
  };
}
