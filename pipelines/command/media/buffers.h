/* FFmpeg's frames as the elements' caps and buffers, and back. Only floats are copied. */
#pragma once

#include "media/stream.h"

/* @format if the elements take it, or else the nearest that holds all of it. */
enum AVPixelFormat buffers_choose_format (enum AVPixelFormat format);

/* The elements' floats have no alpha, so that travels by itself, as grey: then @alpha is TRUE.
 * Frames of integers must have a chosen format, and rows that run downwards. */
GstCaps *caps_from_frame (const AVFrame *frame, const SourceInfo *source, gboolean alpha);
GstBuffer *buffer_from_frame (const AVFrame *frame, gboolean alpha);

/* Gives @frame the pixels of @sample, whose format and size it has. */
gboolean frame_take_sample (AVFrame *frame, GstSample *sample, gboolean alpha, GError **error);

/* Copy @n components, from @first on, between a frame and packed float32, for g_free(). */
gpointer floats_pack (const AVFrame *frame, gint first, gint n);
gboolean floats_unpack (AVFrame *frame, gint first, gint n, gpointer packed, GError **error);
