/* What the plugin is measured against, with no GStreamer in the way. Each filters one 8-bit plane
 * from device memory to device memory with the border replicated, rotates through more frames than
 * the cache holds, checks its output, and gives the median microseconds a frame. */
#pragma once

#include "tests/bench/kernel.h"

G_BEGIN_DECLS

/* Pad, cuFFT R2C, multiply, C2R and crop, at the fastest of several padded sizes. */
gdouble time_textbook (gint width, gint height, const Kernel *kernel);

typedef enum {
  PEER_NPP_GENERAL,        /* nppiFilterBorder32f */
  PEER_NPP_GAUSSIAN,       /* nppiFilterGaussAdvancedBorder */
  PEER_NPP_BOX,            /* nppiFilterBoxBorder */
  PEER_NPP_ROW_AND_COLUMN, /* nppiFilterRowBorder32f and nppiFilterColumnBorder32f */
} NppFilter;

/* These two give NaN where the library was not found at build time. @kernel must be of the kind
 * that @filter is for. */
gdouble time_npp (NppFilter filter, gint width, gint height, const Kernel *kernel);
gdouble time_vkfft (gint width, gint height, const Kernel *kernel);

/* Microseconds to copy @bytes up and as many down at once, from and to pinned memory. */
gdouble time_two_way_copies (gsize bytes);

/* Microseconds to copy @bytes within the device: the floor of any filter. */
gdouble time_device_copy (gsize bytes);

G_END_DECLS
