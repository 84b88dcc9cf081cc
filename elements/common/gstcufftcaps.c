#include "elements/common/gstcufftcaps.h"

#define CUDA_MEMORY "memory:CUDAMemory"

/* Any format belongs here whose components are whole 8-bit or 16-bit words at a fixed step,
 * subsampled by at most 2. */
#define FORMATS \
  "{ NV12, I420, YV12, NV21, Y42B, NV16, YUY2, UYVY, YVYU, Y444, NV24, AYUV, VUYA, RGBA, BGRA, " \
  "ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGB, BGR, GBR, GBRA, RGBP, BGRP, P010_10LE, P010_10BE, " \
  "P012_LE, P012_BE, P016_LE, P016_BE, I420_10LE, I420_10BE, I420_12LE, I420_12BE, I422_10LE, " \
  "I422_10BE, I422_12LE, I422_12BE, Y444_10LE, Y444_10BE, Y444_12LE, Y444_12BE, Y444_16LE, " \
  "Y444_16BE, AYUV64, GBR_10LE, GBR_12LE, GBRA_10LE, GBRA_12LE, ARGB64, RGBA64_LE, RGBA64_BE, " \
  "BGRA64_LE, BGRA64_BE, ARGB64_LE, ARGB64_BE, ABGR64_LE, ABGR64_BE, GRAY8, GRAY16_LE, GRAY16_BE " \
  "}"

/* Those of them that GStreamer's CUDA allocator knows. It aborts on any other. */
#define CUDA_FORMATS_1_24 ", P012_LE, I420_12LE, Y444_10LE, Y444_12LE, GBR_10LE, GBR_12LE"
#if GST_CHECK_VERSION(1, 26, 0)
#define NEWER_CUDA_FORMATS CUDA_FORMATS_1_24 ", VUYA"
#elif GST_CHECK_VERSION(1, 24, 0)
#define NEWER_CUDA_FORMATS CUDA_FORMATS_1_24
#else
#define NEWER_CUDA_FORMATS ""
#endif
#define CUDA_FORMATS \
  "{ NV12, I420, YV12, NV21, Y42B, YUY2, UYVY, Y444, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, RGB, " \
  "BGR, GBR, GBRA, RGBP, BGRP, P010_10LE, P016_LE, I420_10LE, I422_10LE, I422_12LE, " \
  "Y444_16LE" NEWER_CUDA_FORMATS " }"

/* Sizes are left open so that a frame past the limit gets a message, not a failed negotiation. */
#define FLOAT_CAPS \
  GST_CUFFT_MEDIA_FLOAT ", channels = (int) { 1, 3 }, width = " GST_VIDEO_SIZE_RANGE \
                        ", height = " GST_VIDEO_SIZE_RANGE ", framerate = " GST_VIDEO_FPS_RANGE

#ifdef HAVE_GST_CUDA
#define CUDA_CAPS "; " GST_VIDEO_CAPS_MAKE_WITH_FEATURES (CUDA_MEMORY, CUDA_FORMATS)
#else
#define CUDA_CAPS ""
#endif

GstCaps *
gst_cufft_caps_new_frames (void)
{
  return gst_caps_from_string (GST_VIDEO_CAPS_MAKE (FORMATS) CUDA_CAPS "; " FLOAT_CAPS);
}

GstCaps *
gst_cufft_caps_new_signals (const gchar *media)
{
  g_autoptr (GstCaps) frames = gst_cufft_caps_new_frames ();

  return gst_cufft_caps_frames_to_signals (frames, media, NULL);
}

GstCaps *
gst_cufft_caps_frames_to_signals (const GstCaps *frames, const gchar *media, const gchar *backend)
{
  GstCaps *signals = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (frames); i++) {
    GstStructure *signal = gst_structure_copy (gst_caps_get_structure (frames, i));
    const gboolean is_float = gst_structure_has_name (signal, GST_CUFFT_MEDIA_FLOAT);

    gst_structure_set_name (signal, media);
    gst_structure_set (signal, "frame-type", G_TYPE_STRING, is_float ? "float" : "raw", NULL);
    if (backend)
      gst_structure_set (signal, "backend", G_TYPE_STRING, backend, NULL);
    signals = gst_caps_merge_structure (signals, signal);
  }
  return signals;
}

static gboolean
allows (const GstStructure *signal, const gchar *field, const gchar *value)
{
  const gchar *fixed = gst_structure_get_string (signal, field);

  return !fixed || g_str_equal (fixed, value);
}

static GstCaps *
merge_frames (GstCaps *frames, const GstCaps *signals, gboolean is_float, gboolean cuda)
{
  for (guint i = 0; i < gst_caps_get_size (signals); i++) {
    const GstStructure *signal = gst_caps_get_structure (signals, i);

    if (!allows (signal, "frame-type", is_float ? "float" : "raw") ||
        (cuda && !allows (signal, "backend", "cuda")))
      continue;

    GstStructure *frame = gst_structure_copy (signal);
    gst_structure_set_name (frame, is_float ? GST_CUFFT_MEDIA_FLOAT : "video/x-raw");
    gst_structure_remove_fields (frame, "frame-type", "backend", NULL);
    frames = gst_caps_merge_structure_full (
        frames, frame, cuda ? gst_caps_features_from_string (CUDA_MEMORY) : NULL);
  }
  return frames;
}

GstCaps *
gst_cufft_caps_signals_to_frames (const GstCaps *signals, gboolean cuda_first)
{
  GstCaps *frames = gst_caps_new_empty ();

  frames = merge_frames (frames, signals, FALSE, cuda_first);
  frames = merge_frames (frames, signals, FALSE, !cuda_first);
  return merge_frames (frames, signals, TRUE, FALSE);
}

GstCaps *
gst_cufft_caps_in_any_memory (
    const GstCaps *frames, GstPadDirection direction, const gchar *backend)
{
  g_autoptr (GstCaps) signals =
      gst_cufft_caps_frames_to_signals (frames, GST_CUFFT_MEDIA_PADDED, backend);

  return gst_cufft_caps_signals_to_frames (signals, direction == GST_PAD_SRC);
}

GstCaps *
gst_cufft_caps_with_size_of (const GstCaps *caps, const gchar *fields)
{
  static const gchar *const kept[] = { "width", "height", "framerate", "pixel-aspect-ratio" };
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstStructure *sized = gst_structure_new_from_string (fields);

    for (guint k = 0; k < G_N_ELEMENTS (kept); k++) {
      const GValue *value = gst_structure_get_value (gst_caps_get_structure (caps, i), kept[k]);
      if (value)
        gst_structure_set_value (sized, kept[k], value);
    }
    result = gst_caps_merge_structure (result, sized);
  }
  return result;
}

GstCaps *
gst_cufft_caps_filter (GstCaps *caps, GstCaps *filter)
{
  if (!filter)
    return caps;

  g_autoptr (GstCaps) all = caps;
  return gst_caps_intersect_full (filter, all, GST_CAPS_INTERSECT_FIRST);
}

gboolean
gst_cufft_caps_have_cuda_memory (const GstCaps *frames)
{
  return gst_caps_features_contains (gst_caps_get_features (frames, 0), CUDA_MEMORY);
}

gboolean
gst_cufft_caps_have_cuda_backend (const GstCaps *signals)
{
  return g_strcmp0 (gst_structure_get_string (gst_caps_get_structure (signals, 0), "backend"),
             "cuda") == 0;
}

GstVideoMultiviewMode
gst_cufft_caps_get_multiview_mode (const GstCaps *caps)
{
  const gchar *mode = gst_structure_get_string (gst_caps_get_structure (caps, 0), "multiview-mode");

  return mode ? gst_video_multiview_mode_from_caps_string (mode) : GST_VIDEO_MULTIVIEW_MODE_NONE;
}

gdouble
gst_cufft_caps_get_pixel_aspect (const GstCaps *caps)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  const GstVideoMultiviewMode mode = gst_cufft_caps_get_multiview_mode (caps);
  gint wide = 1, high = 1;
  guint flags = 0;

  gst_structure_get_fraction (fields, "pixel-aspect-ratio", &wide, &high);
  gst_structure_get_flagset (fields, "multiview-flags", &flags, NULL);

  const gdouble aspect = wide > 0 ? (gdouble) wide / high : 1;
  if (!(flags & GST_VIDEO_MULTIVIEW_FLAGS_HALF_ASPECT))
    return aspect;
  if (mode == GST_VIDEO_MULTIVIEW_MODE_TOP_BOTTOM)
    return aspect / 2;
  return mode == GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE ||
          mode == GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE_QUINCUNX
      ? aspect * 2
      : aspect;
}
