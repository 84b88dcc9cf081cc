/* Brings frames into another format, size or colour space. As in OpenEXR, floats are premultiplied
 * by their alpha. A PNG's power law is the frame's tag "gamma", such as 45455/100000. */
#pragma once

#include "media/graph.h"

/* A frame with all that @frame says and no pixels. Where YUV becomes RGB or grey, or the reverse,
 * it has the range and the matrix that are usual there. */
AVFrame *model_new (const AVFrame *frame, enum AVPixelFormat format);

/* Gives @model sRGB's primaries and its curve, or linear light, unless it looks so already. */
void model_set_srgb (AVFrame *model, gboolean linear);

/* Whether it looks right as sRGB. The colours of SD and HD video do, as in players. */
gboolean frame_is_srgb (const AVFrame *frame);

/* The frame's own matrix, or the one that players assume. */
enum AVColorSpace frame_get_matrix (const AVFrame *frame);

/* In square pixels. */
gint frame_get_shown_width (const AVFrame *frame);

/* Makes @frame like @model, in system memory. What is clear is laid on black, and HDR is
 * tone-mapped for sRGB. With @lossless, chroma that was enlarged shrinks back to what it was. */
gboolean frame_convert (
    AVFrame *frame, const AVFrame *model, gboolean lossless, Graph *graph, GError **error);
