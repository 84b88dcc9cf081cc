#define _GNU_SOURCE /* for memmem() */

#include "losses.h"

#include <string.h>

#include "iso.h"
#include "parts.h"
#include "report.h"

/* Metadata comes before a packet's picture. */
#define METADATA_REACH 4096

void
losses_check_depth (const Footage *footage, guint depth)
{
  if (GST_VIDEO_INFO_COMP_DEPTH (&footage->info, 0) > depth) {
    report_warning ("The depth of %u bits is not kept: the output has %u.",
        GST_VIDEO_INFO_COMP_DEPTH (&footage->info, 0), depth);
  }
}

static void
check_first_packet (const Input *input)
{
  static const guint8 hdr10_plus[] = { 0xB5, 0x00, 0x3C, 0x00, 0x01, 0x04 };
  g_autoptr (Reader) reader = reader_open (input, &(ReaderRequest){ READER_FIRST_VIDEO });
  const Packet *first = reader_peek (reader);
  guint8 start[METADATA_REACH];
  gsize size = first
      ? gst_buffer_extract (gst_sample_get_buffer (first->sample), 0, start, sizeof start)
      : 0;

  if (memmem (start, size, hdr10_plus, sizeof hdr10_plus))
    report_warning ("HDR10+ metadata is not kept. The video stays HDR10.");
}

void
losses_check_video (const Footage *footage)
{
  static const gchar *const extensions[][2] = {
    { "dvcC", "Dolby Vision metadata" },
    { "dvvC", "Dolby Vision metadata" },
    { "sv3d", "The mark of a 360-degree video" },
    { "st3d", "The mark of a stereo video" },
    { "lhvC", "The second view of a stereo video" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (extensions); i++) {
    if (iso_find_extension (footage->track, extensions[i][0]).start)
      report_warning ("%s is not kept.", extensions[i][1]);
  }
  if (footage->input && footage->info.colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084)
    check_first_packet (footage->input);
}

static gboolean
is_opaque (const GstVideoFrame *frame)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  /* Unpacked pixels have alpha first, in 8 or 16 bits. */
  gsize pixel = gst_video_format_get_info (format->unpack_format)->pixel_stride[0];
  g_autofree guint8 *row = g_malloc_n (frame->info.width, pixel);

  for (gint y = 0; y < frame->info.height; y++) {
    format->unpack_func (format, GST_VIDEO_PACK_FLAG_NONE, row, frame->data, frame->info.stride, 0,
        y, frame->info.width);
    for (gint x = 0; x < frame->info.width; x++) {
      if (row[x * pixel + (pixel == 8 && G_BYTE_ORDER == G_LITTLE_ENDIAN)] != G_MAXUINT8)
        return FALSE;
    }
  }
  return TRUE;
}

static GstPadProbeReturn
look_at_alpha (GstPad *pad, GstPadProbeInfo *probe, gpointer remedy)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  gboolean opaque = TRUE;
  GstVideoInfo info;
  GstVideoFrame frame;

  if (gst_video_info_from_caps (&info, caps) &&
      gst_video_frame_map (&frame, &info, probe->data, GST_MAP_READ)) {
    opaque = is_opaque (&frame);
    gst_video_frame_unmap (&frame);
  }
  if (opaque)
    return GST_PAD_PROBE_OK;
  report_warning ("Transparency is not kept. %s", (const gchar *) remedy);
  return GST_PAD_PROBE_REMOVE;
}

void
losses_watch_alpha (GstElement *element, const Footage *footage, const gchar *remedy)
{
  if (footage->has_alpha)
    part_probe (element, "src", GST_PAD_PROBE_TYPE_BUFFER, look_at_alpha, (gpointer) remedy);
}

static GstPadProbeReturn
look_for_captions (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  if (!gst_buffer_get_video_caption_meta (probe->data))
    return GST_PAD_PROBE_OK;
  report_warning ("Closed captions are not kept: only x264enc writes them.");
  return GST_PAD_PROBE_REMOVE;
}

void
losses_watch_captions (GstElement *element)
{
  part_probe (element, "src", GST_PAD_PROBE_TYPE_BUFFER, look_for_captions, NULL);
}

static GstPadProbeReturn
look_at_size (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const GstVideoInfo *kept = data;
  GstVideoInfo info;
  GstCaps *caps;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (probe->data, &caps);
  if (gst_video_info_from_caps (&info, caps) &&
      (info.width != kept->width || info.height != kept->height)) {
    report_warning ("Frames of %dx%d are scaled to the first one's %dx%d.", info.width, info.height,
        kept->width, kept->height);
  }
  return GST_PAD_PROBE_OK;
}

void
losses_watch_size (GstElement *element, const GstVideoInfo *kept)
{
  part_probe (element, "src", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, look_at_size, (gpointer) kept);
}
