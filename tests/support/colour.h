/* The standards' colour arithmetic in float64, for the reference. Black is 0 and white is 1. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

/* Both curves are odd. A @transfer that is not BT.601, 709, 2020, PQ or HLG counts as sRGB. */
gdouble colour_to_light (GstVideoTransferFunction transfer, gdouble signal);
gdouble colour_to_signal (GstVideoTransferFunction transfer, gdouble light);

/* Chroma runs from -0.5 to 0.5. */
typedef struct {
  gdouble to_rgb[3][3], to_yuv[3][3];
} ColourMatrices;

ColourMatrices colour_matrices (GstVideoColorMatrix matrix);

G_END_DECLS
