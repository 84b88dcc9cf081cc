#include "tests/support/frame.h"

#include "tests/support/expect.h"

#include <math.h>
#include <string.h>

const gchar *const frame_formats[] = { "GRAY8", "GRAY16_LE", "GRAY16_BE", "I420", "YV12", "Y42B",
  "Y444", "NV12", "NV21", "NV16", "YUY2", "UYVY", "AYUV", "P010_10LE", "P016_LE", "I420_10LE",
  "I420_10BE", "I422_10LE", "Y444_10LE", "I420_12LE", "I422_12LE", "Y444_12LE", "Y444_16LE",
  "Y444_16BE", "RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR", "GBR",
  "GBRA", "ARGB64", "RGBA64_LE", "RGBA64_BE", "FLOAT1", "FLOAT3", NULL };

static gsize
count_samples (const Component *component)
{
  return (gsize) component->width * component->height;
}

static gboolean
has_filler (const Frame *frame)
{
  return !frame->is_float && GST_VIDEO_INFO_IS_RGB (&frame->info) && !frame->has_alpha &&
      GST_VIDEO_INFO_COMP_PSTRIDE (&frame->info, 0) == 4;
}

static Component
describe_video_component (const Frame *frame, gint index)
{
  const GstVideoInfo *info = &frame->info;
  const gint depth = (gint) GST_VIDEO_INFO_COMP_DEPTH (info, index);
  const gboolean chroma = frame->is_yuv && (index == 1 || index == 2);
  const gdouble step = ldexp (1, depth - 8);
  Component component = {
    .width = GST_VIDEO_INFO_COMP_WIDTH (info, index),
    .height = GST_VIDEO_INFO_COMP_HEIGHT (info, index),
    .shift_x = (gint) info->finfo->w_sub[index],
    .shift_y = (gint) info->finfo->h_sub[index],
    .black = chroma ? 128 * step : 0,
    .range = 256 * step - 1,
    .top = 256 * step - 1,
  };

  if (index != FRAME_EXTRA && info->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235) {
    component.black = (chroma ? 128 : 16) * step;
    component.range = (chroma ? 224 : 219) * step;
  }
  return component;
}

Frame *
frame_new_for_caps (GstCaps *caps)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  Frame *frame = g_new0 (Frame, 1);

  frame->caps = gst_caps_ref (caps);
  frame->is_float = gst_structure_has_name (structure, "video/x-cufft-float");
  gst_structure_get_int (structure, "width", &frame->width);
  gst_structure_get_int (structure, "height", &frame->height);
  if (frame->is_float) {
    gst_structure_get_int (structure, "channels", &frame->n_colours);
    for (gint c = 0; c < frame->n_colours; c++)
      frame->components[c] = (Component){ frame->width, frame->height, .range = 1, .top = 1 };
  } else {
    if (!gst_video_info_from_caps (&frame->info, caps))
      g_error ("%s is not video", gst_caps_to_string (caps));
    frame->n_colours = GST_VIDEO_INFO_IS_GRAY (&frame->info) ? 1 : 3;
    frame->is_yuv = GST_VIDEO_INFO_IS_YUV (&frame->info) != 0;
    frame->has_alpha = GST_VIDEO_INFO_HAS_ALPHA (&frame->info) != 0;
    for (gint c = 0; c < (gint) GST_VIDEO_INFO_N_COMPONENTS (&frame->info); c++)
      frame->components[c] = describe_video_component (frame, c);
    /* There are no two fields unless each has a row of every component. */
    frame->interlaced = frame->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED &&
        frame->components[frame->n_colours - 1].height > 1;
    if (has_filler (frame))
      frame->components[FRAME_EXTRA] =
          (Component){ frame->width, frame->height, .range = 255, .top = 255 };
  }
  for (gint c = 0; c < 4; c++)
    frame->components[c].codes = g_new0 (gfloat, count_samples (&frame->components[c]));
  return frame;
}

Frame *
frame_new (const gchar *format, gint width, gint height)
{
  const gboolean is_float = g_str_has_prefix (format, "FLOAT");
  g_autofree gchar *text = g_strdup_printf ("%s=%s,width=%d,height=%d,framerate=25/1",
      is_float ? "video/x-cufft-float,channels" : "video/x-raw,format",
      is_float ? format + strlen ("FLOAT") : format, width, height);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  return frame_new_for_caps (caps);
}

/* From 0 up to 1. GRand would take longer than the filter under test. */
static gdouble
next_noise (guint64 *state)
{
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (gdouble) (*state >> 40) / (1 << 24);
}

static void
fill_with_noise (Frame *frame, guint32 seed, gboolean muted)
{
  guint64 state = seed;

  for (gint c = 0; c < 4; c++) {
    const Component *component = &frame->components[c];
    const gboolean chroma = frame->is_yuv && (c == 1 || c == 2);
    gdouble lowest = 0;
    gdouble span = frame->is_float ? 1 : component->top + 1;

    if (muted) {
      lowest = component->black + component->range * (chroma ? -0.1 : 0.25);
      span = component->range * (chroma ? 0.2 : 0.5);
    }
    for (gsize i = 0; i < count_samples (component); i++) {
      const gdouble code = lowest + span * next_noise (&state);
      component->codes[i] = frame->is_float ? (gfloat) code : (gfloat) (gint) code;
    }
  }
}

Frame *
frame_new_random (const gchar *format, gint width, gint height, guint32 seed)
{
  Frame *frame = frame_new (format, width, height);
  fill_with_noise (frame, seed, FALSE);
  return frame;
}

Frame *
frame_new_muted (const gchar *format, gint width, gint height, guint32 seed)
{
  Frame *frame = frame_new (format, width, height);
  fill_with_noise (frame, seed, TRUE);
  return frame;
}

Frame *
frame_raise_alpha (Frame *frame, gdouble least)
{
  const Component *alpha = &frame->components[FRAME_EXTRA];

  for (gsize i = 0; frame->has_alpha && i < count_samples (alpha); i++)
    alpha->codes[i] = MAX (alpha->codes[i], (gfloat) (gint) (least * alpha->top));
  return frame;
}

Frame *
frame_new_flat (const gchar *format, gint width, gint height, const gfloat codes[4])
{
  Frame *frame = frame_new (format, width, height);

  for (gint c = 0; c < 4; c++)
    for (gsize i = 0; i < count_samples (&frame->components[c]); i++)
      frame->components[c].codes[i] = codes[c];
  return frame;
}

Frame *
frame_new_grey (const gchar *format, gint width, gint height, const gfloat *codes)
{
  Frame *frame = frame_new (format, width, height);
  memcpy (frame->components[0].codes, codes, sizeof (gfloat) * width * height);
  return frame;
}

void
frame_free (Frame *frame)
{
  for (gint c = 0; c < 4; c++)
    g_free (frame->components[c].codes);
  gst_caps_unref (frame->caps);
  g_free (frame);
}

/* Where a component's samples are in a buffer. */
typedef struct {
  gsize offset, stride, step;
  gint bytes, shift;
  gboolean big_endian;
} Storage;

static Storage
find_storage (const Frame *frame, gint c, const GstVideoMeta *meta)
{
  if (frame->is_float) {
    const gsize step = sizeof (gfloat) * frame->n_colours;
    return (Storage){ sizeof (gfloat) * c, step * frame->width, step, sizeof (gfloat) };
  }

  const GstVideoFormatInfo *format = frame->info.finfo;
  const gboolean filler = c == FRAME_EXTRA && has_filler (frame);
  const guint *places = format->poffset;
  const guint plane = format->plane[filler ? 0 : c];
  const gint bytes = format->bits > 8 ? 2 : 1;
  /* The filler has the one of the bytes 0 to 3 that the colours leave. The V of P010 is listed at
   * byte 1, and lies at sample 1. */
  const guint place =
      filler ? 6 - places[0] - places[1] - places[2] : GST_ROUND_UP_N (places[c], bytes);

  return (Storage){
    .offset = (meta ? meta->offset : frame->info.offset)[plane] + place,
    .stride = (meta ? meta->stride : frame->info.stride)[plane],
    .step = format->pixel_stride[filler ? 0 : c],
    .bytes = bytes,
    .shift = (gint) format->shift[c],
    .big_endian = !GST_VIDEO_FORMAT_INFO_IS_LE (format),
  };
}

static gsize
storage_end (const Storage *storage, const Component *component)
{
  return storage->offset + storage->stride * (component->height - 1) +
      storage->step * (component->width - 1) + storage->bytes;
}

static gfloat
read_code (const Storage *storage, const guint8 *sample)
{
  if (storage->bytes == 1)
    return *sample;
  if (storage->bytes == 4)
    return GST_READ_FLOAT_LE (sample);

  /* Not a shift, so that stray low bits show as a fraction. */
  const gint word = storage->big_endian ? GST_READ_UINT16_BE (sample) : GST_READ_UINT16_LE (sample);
  return (gfloat) word / (gfloat) (1 << storage->shift);
}

static void
write_code (const Storage *storage, guint8 *sample, gfloat code)
{
  if (storage->bytes == 1)
    *sample = (guint8) code;
  else if (storage->bytes == 4)
    GST_WRITE_FLOAT_LE (sample, code);
  else if (storage->big_endian)
    GST_WRITE_UINT16_BE (sample, (guint) code << storage->shift);
  else
    GST_WRITE_UINT16_LE (sample, (guint) code << storage->shift);
}

Frame *
frame_new_from_sample (GstSample *sample)
{
  if (!sample)
    return NULL;

  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstMapInfo map;
  if (!expect (gst_buffer_map (buffer, &map, GST_MAP_READ), "the frame cannot be mapped"))
    return NULL;

  Frame *frame = frame_new_for_caps (gst_sample_get_caps (sample));
  for (gint c = 0; c < 4; c++) {
    const Component *component = &frame->components[c];
    if (!component->codes)
      continue;

    const Storage storage = find_storage (frame, c, gst_buffer_get_video_meta (buffer));
    if (!expect (storage_end (&storage, component) <= map.size, "the frame's buffer is short")) {
      g_clear_pointer (&frame, frame_free);
      break;
    }
    for (gint y = 0; y < component->height; y++)
      for (gint x = 0; x < component->width; x++)
        *frame_at (frame, c, x, y) =
            read_code (&storage, map.data + storage.offset + y * storage.stride + x * storage.step);
  }
  gst_buffer_unmap (buffer, &map);
  return frame;
}

static GstBuffer *
allocate_with_strides (const Frame *frame, Strides strides)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const gint sample_bytes = format->bits > 8 ? 2 : 1;
  gint row_bytes[GST_VIDEO_MAX_PLANES] = { 0 };
  gint rows[GST_VIDEO_MAX_PLANES] = { 0 };
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gsize size = strides == STRIDES_UNALIGNED ? sample_bytes : 0;

  for (guint c = 0; c < format->n_components; c++) {
    const guint plane = format->plane[c];
    row_bytes[plane] = MAX (row_bytes[plane], frame->components[c].width * format->pixel_stride[c]);
    rows[plane] = frame->components[c].height;
  }
  for (guint plane = 0; plane < format->n_planes; plane++) {
    if (strides == STRIDES_ALIGNED)
      row_bytes[plane] = GST_ROUND_UP_N (row_bytes[plane], 256);
    if (strides == STRIDES_UNALIGNED)
      row_bytes[plane] = GST_ROUND_UP_4 (row_bytes[plane]) + (gint) (2 * plane + 1) * sample_bytes;
    offsets[plane] = size;
    size += (gsize) row_bytes[plane] * rows[plane];
  }

  GstAllocationParams params = { .align = 255 };
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, size, &params);
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, format->format, frame->width,
      frame->height, format->n_planes, offsets, row_bytes);
  return buffer;
}

static GstBuffer *
allocate_buffer (const Frame *frame, Strides strides)
{
  if (frame->is_float)
    return gst_buffer_new_and_alloc (
        sizeof (gfloat) * frame->n_colours * count_samples (&frame->components[0]));
  if (strides == STRIDES_DEFAULT)
    return gst_buffer_new_and_alloc (frame->info.size);
  return allocate_with_strides (frame, strides);
}

GstBuffer *
frame_to_buffer (const Frame *frame, Strides strides)
{
  GstBuffer *buffer = allocate_buffer (frame, strides);
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_WRITE))
    g_error ("a new buffer cannot be mapped");
  memset (map.data, 0xa5, map.size);
  for (gint c = 0; c < 4; c++) {
    const Component *component = &frame->components[c];
    if (!component->codes)
      continue;

    const Storage storage = find_storage (frame, c, gst_buffer_get_video_meta (buffer));
    for (gint y = 0; y < component->height; y++)
      for (gint x = 0; x < component->width; x++)
        write_code (&storage, map.data + storage.offset + y * storage.stride + x * storage.step,
            *frame_at (frame, c, x, y));
  }
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

gboolean
expect_same_frame (const Frame *got, const Frame *wanted, gdouble tolerance)
{
  g_autofree gchar *caps = gst_caps_to_string (wanted->caps);

  if (!got)
    return expect (FALSE, "no frame came out for %s", caps);
  if (!gst_caps_is_equal (got->caps, wanted->caps)) {
    g_autofree gchar *got_caps = gst_caps_to_string (got->caps);
    return expect (FALSE, "the caps are %s, not %s", got_caps, caps);
  }
  for (gint c = 0; c < 4; c++) {
    for (gint y = 0; y < wanted->components[c].height; y++) {
      for (gint x = 0; x < wanted->components[c].width; x++) {
        const gdouble code = *frame_at (got, c, x, y);
        const gdouble right = *frame_at (wanted, c, x, y);
        if (!(fabs (code - right) <= tolerance))
          return expect (
              FALSE, "component %d at (%d, %d) is %g, not %g, in %s", c, x, y, code, right, caps);
      }
    }
  }
  return TRUE;
}
