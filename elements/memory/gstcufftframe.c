#include "elements/memory/gstcufftframe.h"

#include "elements/common/gstcufftcaps.h"
#include "lib/bounds.h"
#include "lib/error.h"

/* The luma weights of frames that have no matrix. */
#define BT709_KR 0.2126
#define BT709_KB 0.0722

/* Offsets and knees are the exact ones, at which each curve's two parts meet. */
static gboolean
find_transfer (GstVideoTransferFunction function, GcfTransfer *transfer)
{
  switch (function) {
    case GST_VIDEO_TRANSFER_UNKNOWN:
    case GST_VIDEO_TRANSFER_SRGB:
      *transfer = (GcfTransfer){ GCF_CURVE_POWER, 2.4f, 0.055f, 0.00313066844f, 12.92f };
      return TRUE;
    case GST_VIDEO_TRANSFER_BT601:
    case GST_VIDEO_TRANSFER_BT709:
    case GST_VIDEO_TRANSFER_BT2020_10:
    case GST_VIDEO_TRANSFER_BT2020_12:
      *transfer = (GcfTransfer){ GCF_CURVE_POWER, 1 / 0.45f, 0.0992968268f, 0.0180539685f, 4.5f };
      return TRUE;
    case GST_VIDEO_TRANSFER_SMPTE240M:
      *transfer = (GcfTransfer){ GCF_CURVE_POWER, 1 / 0.45f, 0.111572196f, 0.0228215855f, 4 };
      return TRUE;
    case GST_VIDEO_TRANSFER_SMPTE2084:
      *transfer = (GcfTransfer){ GCF_CURVE_PQ };
      return TRUE;
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      *transfer = (GcfTransfer){ GCF_CURVE_HLG };
      return TRUE;
    default:
      break;
  }

  static const gfloat gammas[] = {
    [GST_VIDEO_TRANSFER_GAMMA10] = 1,
    [GST_VIDEO_TRANSFER_GAMMA18] = 1.8f,
    [GST_VIDEO_TRANSFER_GAMMA20] = 2,
    [GST_VIDEO_TRANSFER_GAMMA22] = 2.2f,
    [GST_VIDEO_TRANSFER_GAMMA28] = 2.8f,
    [GST_VIDEO_TRANSFER_ADOBERGB] = 2.19921875f,
  };
  const gfloat gamma = function < G_N_ELEMENTS (gammas) ? gammas[function] : 0;

  *transfer = (GcfTransfer){ GCF_CURVE_POWER, gamma > 0 ? gamma : 1, 0, 0, 1 };
  return gamma > 0;
}

static void
describe_samples (GcfFormat *format, const GstVideoFormatInfo *table)
{
  const gboolean native = GST_VIDEO_FORMAT_INFO_IS_LE (table) == (G_BYTE_ORDER == G_LITTLE_ENDIAN);

  if (GST_VIDEO_FORMAT_INFO_IS_YUV (table))
    format->model = GCF_MODEL_YUV;
  else
    format->model = GST_VIDEO_FORMAT_INFO_IS_RGB (table) ? GCF_MODEL_RGB : GCF_MODEL_GRAY;
  if (table->depth[0] > 8)
    format->type = native ? GCF_SAMPLE_U16 : GCF_SAMPLE_U16_SWAPPED;
  format->max_code = (1 << table->depth[0]) - 1;
  format->shift = (gint) table->shift[0];
}

static void
describe_components (GcfFormat *format, const GstVideoInfo *video)
{
  const GstVideoFormatInfo *table = video->finfo;
  GstVideoColorRange range = video->colorimetry.range;
  gint blacks[GST_VIDEO_MAX_COMPONENTS], ranges[GST_VIDEO_MAX_COMPONENTS];

  if (range == GST_VIDEO_COLOR_RANGE_UNKNOWN && format->model == GCF_MODEL_YUV)
    range = GST_VIDEO_COLOR_RANGE_16_235;
  gst_video_color_range_offsets (range, table, blacks, ranges);

  for (guint i = 0; i < table->n_components; i++) {
    format->components[i] = (GcfComponent){
      .plane = (gint) table->plane[i],
      /* GStreamer's table puts the V of P010 and its kin at byte 1, where it means sample 1. */
      .offset = (gint) GST_ROUND_UP_N (table->poffset[i], table->bits > 8 ? 2 : 1),
      .step = table->pixel_stride[i],
      .width = GST_VIDEO_INFO_COMP_WIDTH (video, i),
      .height = GST_VIDEO_INFO_COMP_HEIGHT (video, i),
      .halvings_x = (gint) table->w_sub[i],
      .halvings_y = (gint) table->h_sub[i],
      .black = (gfloat) blacks[i],
      .range = (gfloat) ranges[i],
    };
  }

  if (GST_VIDEO_FORMAT_INFO_HAS_ALPHA (table)) {
    format->extra = GCF_EXTRA_ALPHA;
  } else if (format->model == GCF_MODEL_RGB && table->pixel_stride[0] == 4) {
    GcfComponent *filler = &format->components[GCF_COMPONENT_EXTRA];

    /* It is whichever of the offsets 0, 1, 2 and 3 the colours leave. */
    format->extra = GCF_EXTRA_FILLER;
    *filler = format->components[0];
    filler->offset = 6 - (gint) (table->poffset[0] + table->poffset[1] + table->poffset[2]);
  }
}

static gboolean
describe_video (GstCufftFrameInfo *info, const GstCaps *caps)
{
  GcfFormat *format = &info->format;
  gdouble kr = BT709_KR, kb = BT709_KB;

  if (!gst_video_info_from_caps (&info->video, caps))
    return FALSE;
  describe_samples (format, info->video.finfo);
  describe_components (format, &info->video);
  if (format->model == GCF_MODEL_YUV)
    gst_video_color_matrix_get_Kr_Kb (info->video.colorimetry.matrix, &kr, &kb);
  format->kr = (gfloat) kr;
  format->kb = (gfloat) kb;
  format->interlaced = info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  info->size = info->video.size;
  return TRUE;
}

static gboolean
describe_floats (GstCufftFrameInfo *info, const GstStructure *caps)
{
  GcfFormat *format = &info->format;
  gint channels = 0;

  if (!gst_structure_get_int (caps, "channels", &channels) || (channels != 1 && channels != 3))
    return FALSE;
  format->model = channels == 3 ? GCF_MODEL_RGB : GCF_MODEL_GRAY;
  format->type = GCF_SAMPLE_F32;
  format->kr = (gfloat) BT709_KR;
  format->kb = (gfloat) BT709_KB;
  for (gint i = 0; i < channels; i++) {
    format->components[i] = (GcfComponent){
      .offset = i * (gint) sizeof (gfloat),
      .step = channels * (gint) sizeof (gfloat),
      .width = format->width,
      .height = format->height,
      .range = 1,
    };
  }
  info->size = sizeof (gfloat) * channels * format->width * format->height;
  return TRUE;
}

static gboolean
find_packing (const GstCaps *caps, GcfPacking *packing, GError **error)
{
  switch (gst_cufft_caps_get_multiview_mode (caps)) {
    case GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE:
    case GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE_QUINCUNX:
      *packing = GCF_PACKING_SIDE_BY_SIDE;
      return TRUE;
    case GST_VIDEO_MULTIVIEW_MODE_TOP_BOTTOM:
      *packing = GCF_PACKING_TOP_BOTTOM;
      return TRUE;
    case GST_VIDEO_MULTIVIEW_MODE_COLUMN_INTERLEAVED:
    case GST_VIDEO_MULTIVIEW_MODE_ROW_INTERLEAVED:
    case GST_VIDEO_MULTIVIEW_MODE_CHECKERBOARD:
      *packing = GCF_PACKING_INTERLEAVED;
      return TRUE;
    case GST_VIDEO_MULTIVIEW_MODE_FRAME_BY_FRAME:
    case GST_VIDEO_MULTIVIEW_MODE_MULTIVIEW_FRAME_BY_FRAME:
      *packing = GCF_PACKING_ALTERNATE;
      return TRUE;
    case GST_VIDEO_MULTIVIEW_MODE_SEPARATED:
      g_set_error_literal (error, GCF_ERROR, GCF_ERROR_FRAME,
          "Each buffer of this stereo video holds several frames, and only the first would be "
          "filtered. Repack them side by side or top and bottom, with glviewconvert for example.");
      return FALSE;
    default:
      *packing = GCF_PACKING_NONE;
      return TRUE;
  }
}

gboolean
gst_cufft_frame_info_from_caps (GstCufftFrameInfo *info, const GstCaps *caps, GError **error)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  GcfFormat *format = &info->format;

  memset (info, 0, sizeof *info);
  info->is_float = gst_structure_has_name (fields, GST_CUFFT_MEDIA_FLOAT);
  info->cuda_memory = gst_cufft_caps_have_cuda_memory (caps);
  gst_structure_get_int (fields, "width", &format->width);
  gst_structure_get_int (fields, "height", &format->height);
  if (format->width > GCF_MAX_FRAME_SIDE || format->height > GCF_MAX_FRAME_SIDE) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The frames are %dx%d, past the limit of %d a side. Scale or crop them first.",
        format->width, format->height, GCF_MAX_FRAME_SIDE);
    return FALSE;
  }
  if (format->width < 1 || format->height < 1 ||
      !(info->is_float ? describe_floats (info, fields) : describe_video (info, caps))) {
    g_autofree gchar *text = gst_caps_to_string (caps);
    g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
        "These caps do not describe a frame: %s. Give a width, a height, and a format or channels.",
        text);
    return FALSE;
  }
  gcf_format_resize (format, format->width, format->height);
  find_transfer (info->video.colorimetry.transfer, &format->transfer);
  return find_packing (caps, &format->packing, error);
}

gboolean
gst_cufft_frame_info_check_transfer (const GstCufftFrameInfo *info, GError **error)
{
  GcfTransfer transfer;

  if (find_transfer (info->video.colorimetry.transfer, &transfer))
    return TRUE;
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "linear-light does not know these frames' transfer function. Convert them with "
      "videoconvert gamma-mode=remap, or turn linear-light off.");
  return FALSE;
}

GstBufferPool *
gst_cufft_frame_pool_new (const GstCufftFrameInfo *info, GstCaps *caps, GstAllocator *allocator)
{
  GstBufferPool *pool = info->is_float ? gst_buffer_pool_new () : gst_video_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  const GstAllocationParams cache_lines = { .align = 63 };

  gst_buffer_pool_config_set_params (config, caps, (guint) info->size, 0, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, &cache_lines);
  gst_buffer_pool_set_config (pool, config);
  return pool;
}
