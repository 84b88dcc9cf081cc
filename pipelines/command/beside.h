/* Two streams, side by side. Unlike compositor, this keeps the frames' own times and depth. */
#pragma once

#include <gst/video/video.h>

/* @left and @right give frames of one size, in pairs. Returns the
 * element that gives both, in the format of @left. */
GstElement *beside_attach (GstElement *left, GstElement *right);
