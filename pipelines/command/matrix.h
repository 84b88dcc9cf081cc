/* Between YUV and RGB, rightly rounded. videoconvert is off by up to six codes, and turns white
 * into 253. */
#pragma once

#include <gst/video/video.h>

/* @last gives frames with the depth and the colours of @from. Returns an element that gives them in
 * 16 bits with the colours @to, of the other kind, and ready to be cut to @depth bits. */
GstElement *matrix_attach (
    GstElement *last, const GstVideoInfo *from, const GstVideoColorimetry *to, guint depth);
