/* What is done to one frame. As in OpenEXR, floats are premultiplied by their alpha. A PNG's power
 * law is the frame's tag "gamma", such as 45455/100000. */
#pragma once

#include <libavfilter/avfilter.h>

#include "media/hardware.h"

#define MAX_SIDE 16384

/* The format that @frame had in its file, before it was widened for the elements. */
#define OWN_FORMAT(frame) ((enum AVPixelFormat) GPOINTER_TO_INT ((frame)->opaque))

/* A row of libavfilter's filters, at first zeros, made anew when it or the frames change. */
typedef struct {
  gchar *description;
  AVFilterGraph *graph;
  AVFilterContext *source, *sink;
} Graph;

void graph_clear (Graph *self);

/* Takes the contents of @frame, a picture or sound; NULL ends the stream. Each of @filters starts
 * with a comma, and none may hold a user's text. */
gboolean graph_push (Graph *self, const gchar *filters, AVFrame *frame, GError **error);

/* Fills the empty @frame, or leaves it so if the filters have none ready. */
gboolean graph_pull (Graph *self, AVFrame *frame, GError **error);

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

/* These change their first frame, and need both in one chosen format. @share is of @other. */
void frame_paste (AVFrame *canvas, const AVFrame *frame, gint x, gint y);
void frame_blend (AVFrame *frame, const AVFrame *other, gfloat share);

/* Enlarges @model to the shape @aspect, and crops @frame to the part that will fill it. */
void frame_plan_backdrop (AVFrame *frame, AVFrame *model, gdouble aspect);

/* @format if the elements take it, or else the nearest that holds all of it. */
enum AVPixelFormat buffers_choose_format (enum AVPixelFormat format);

/* The elements' floats have no alpha, so that travels by itself, as grey: then @alpha is TRUE.
 * Frames need a chosen format, and as integers are not copied, rows that run downwards. */
GstCaps *caps_from_frame (const AVFrame *frame, AVRational rate, gboolean fields, gboolean alpha);
GstBuffer *buffer_from_frame (const AVFrame *frame, gboolean alpha);

/* The frame that the elements made of one like @model. @alpha may be NULL. */
AVFrame *frame_from_sample (GstSample *sample, GstSample *alpha, const AVFrame *model);

/* Copy @n components, from @first on, between a frame and packed float32, for g_free(). */
gpointer floats_pack (const AVFrame *frame, gint first, gint n);
void floats_unpack (AVFrame *frame, gint first, gint n, gpointer packed);

/* Changes the format by that way, where FFmpeg would clip floats or get their range wrong. Both
 * formats are of floats, or are GRAY16. */
void floats_recast (AVFrame *frame, enum AVPixelFormat format);
