/* The plugin's media types, and how caps map from one to another.
 *
 * Spectrum and padded caps carry all the fields of the frames they stand for, and two more:
 * frame-type (raw or float) and backend (cuda or cpu). Every result is a new reference. */
#pragma once

#include <gst/video/video.h>

#define GST_CUFFT_MEDIA_FLOAT "video/x-cufft-float"
#define GST_CUFFT_MEDIA_SPECTRUM "video/x-cufft-spectrum"
#define GST_CUFFT_MEDIA_PADDED "video/x-cufft-padded"

/* For pad templates: all the frames that a chain takes and gives, and all signals of @media. */
GstCaps *gst_cufft_caps_new_frames (void);
GstCaps *gst_cufft_caps_new_signals (const gchar *media);

/* @backend is NULL while it is not known. */
GstCaps *gst_cufft_caps_frames_to_signals (
    const GstCaps *frames, const gchar *media, const gchar *backend);

/* Offers CUDA memory wherever the back end may be CUDA, before system memory if @cuda_first. */
GstCaps *gst_cufft_caps_signals_to_frames (const GstCaps *signals, gboolean cuda_first);

/* What a whole chain on @backend has at its other end, for @frames on its pad of @direction. */
GstCaps *gst_cufft_caps_in_any_memory (
    const GstCaps *frames, GstPadDirection direction, const gchar *backend);

/* The structure in the text @fields, with the size, rate and pixel shape of @caps. */
GstCaps *gst_cufft_caps_with_size_of (const GstCaps *caps, const gchar *fields);

/* Takes over @caps, and gives what @filter, which may be NULL, leaves of them. */
GstCaps *gst_cufft_caps_filter (GstCaps *caps, GstCaps *filter);

/* About fixed caps. */
gboolean gst_cufft_caps_have_cuda_memory (const GstCaps *frames);
gboolean gst_cufft_caps_have_cuda_backend (const GstCaps *signals);

/* About fixed caps of any of these kinds. The first is GST_VIDEO_MULTIVIEW_MODE_NONE if they name
 * none. The second is a pixel's width over its height as it is shown, also in a squeezed view. */
GstVideoMultiviewMode gst_cufft_caps_get_multiview_mode (const GstCaps *caps);
gdouble gst_cufft_caps_get_pixel_aspect (const GstCaps *caps);
