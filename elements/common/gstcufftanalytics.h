/* The object detections and segmentation masks in GStreamer's analytics metas, from 1.24 and 1.26.
 *
 * Their library is in gst-plugins-bad, which the plugin does not otherwise need, and a build that
 * lacked it would let faces through. So it is not linked: whatever made such a meta has loaded it.
 */
#pragma once

#include <gst/video/video.h>

typedef void (*GstCufftDetectionFunc) (
    gpointer data, GQuark type, gint64 x, gint64 y, gint64 width, gint64 height);

/* Calls @func for each detection in @meta, which may be of any kind. A mask that belongs to no
 * object's box is one with its own bounds, and no type. Fails if it is an analytics
 * meta and the library cannot be found. */
gboolean gst_cufft_analytics_foreach (
    GstMeta *meta, GstCufftDetectionFunc func, gpointer data, GError **error);

typedef void (*GstCufftMoveFunc) (gpointer data, GstVideoRectangle *box);

/* Lets @func change the place of each detection and mask in @meta, which may be of any kind. An
 * oriented box becomes its upright bounds. Fails if it is an analytics meta and the library cannot
 * be found, or stores them in an unknown way. */
gboolean gst_cufft_analytics_move (
    GstMeta *meta, GstCufftMoveFunc func, gpointer data, GError **error);
