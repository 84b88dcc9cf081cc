#define _GNU_SOURCE /* for memmem() */

#include "quirks.h"
#include "iso.h"

#include <gst/base/base.h>
#include <string.h>

typedef struct {
  const Input *input;
  GstPadGetRangeFunction get_range;
  gboolean is_for_ffmpeg;
} Guard;

/* qtdemux stops a track at the movie's duration, but counts from before the edit list's start. So
 * a trimmed file loses as much at its end as was trimmed. It is told of a longer movie. */
static void
lengthen_movie (const Input *input, guint64 offset, GstBuffer **buffer)
{
  Box header = box_find (input->moov, "mvhd");
  guint size = box_time_size (header);
  guint64 position = header.data - input->file.data + 8 + 2 * (gsize) size;
  guint64 duration = box_read (header, 8 + 2 * size, size), extra;
  guint8 bytes[8];

  if (duration == 0 || position < offset ||
      position + size > offset + gst_buffer_get_size (*buffer))
    return;
  extra = gst_util_uint64_scale_ceil (
      iso_get_hidden_start (input), box_read_after_dates (header), GST_SECOND);
  box_write ((Box){ bytes, size }, 0, size,
      MIN (duration + extra, size == 4 ? G_MAXUINT32 - 1 : G_MAXINT64));
  *buffer = gst_buffer_make_writable (*buffer);
  gst_buffer_fill (*buffer, position - offset, bytes, size);
}

static GstFlowReturn
get_range (GstPad *pad, GstObject *parent, guint64 offset, guint length, GstBuffer **buffer)
{
  Guard *guard = pad->getrangedata;
  GstFlowReturn result = guard->get_range (pad, parent, offset, length, buffer);

  if (result == GST_FLOW_OK)
    lengthen_movie (guard->input, offset, buffer);
  /* gst-libav tells FFmpeg 5 of the end in a way that it takes for "try again", as a GIF shows. */
  if (result == GST_FLOW_EOS && g_atomic_int_get (&guard->is_for_ffmpeg))
    return GST_FLOW_ERROR;
  return result;
}

static void
on_element (GstBin *bin, GstElement *element, Guard *guard)
{
  if (g_str_has_prefix (G_OBJECT_TYPE_NAME (element), "avdemux_"))
    g_atomic_int_set (&guard->is_for_ffmpeg, TRUE);
}

void
quirks_guard_demuxer (GstElement *filesrc, GstElement *decodebin, const Input *input)
{
  GstPad *pad = GST_BASE_SRC_PAD (filesrc);
  Guard *guard = g_new0 (Guard, 1);

  guard->input = input;
  guard->get_range = GST_PAD_GETRANGEFUNC (pad);
  gst_pad_set_getrange_function_full (pad, get_range, guard, g_free);
  g_signal_connect (decodebin, "element-added", G_CALLBACK (on_element), guard);
}

typedef struct {
  GstClockTime pts, duration;
} Stamp;

typedef struct {
  GArray *waiting; /* a Stamp for each packet after the last frame's */
  GstClockTime last;
} Stamps;

static void
stamps_free (gpointer stamps)
{
  g_array_unref (((Stamps *) stamps)->waiting);
  g_free (stamps);
}

static GstPadProbeReturn
note_stamp (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Stamps *stamps = data;
  Stamp stamp = { GST_BUFFER_PTS (probe->data), GST_BUFFER_DURATION (probe->data) };

  if (GST_CLOCK_TIME_IS_VALID (stamp.pts))
    g_array_append_val (stamps->waiting, stamp);
  return GST_PAD_PROBE_OK;
}

/* Where a codec paints over its last frame, as GIF and screen recorders do, gst-libav gives every
 * frame the first one's time. Such codecs reorder nothing, so the next packet's time is right. */
static GstPadProbeReturn
restamp (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Stamps *stamps = data;
  GstClockTime pts = GST_BUFFER_PTS (probe->data);

  if (!GST_CLOCK_TIME_IS_VALID (pts))
    return GST_PAD_PROBE_OK;
  if (pts == stamps->last && stamps->waiting->len > 0) {
    GstBuffer *frame = probe->data = gst_buffer_make_writable (probe->data);

    GST_BUFFER_PTS (frame) = g_array_index (stamps->waiting, Stamp, 0).pts;
    GST_BUFFER_DURATION (frame) = g_array_index (stamps->waiting, Stamp, 0).duration;
  }
  stamps->last = pts;
  for (guint i = stamps->waiting->len; i-- > 0;) {
    if (g_array_index (stamps->waiting, Stamp, i).pts <= GST_BUFFER_PTS (probe->data))
      g_array_remove_index (stamps->waiting, i);
  }
  return GST_PAD_PROBE_OK;
}

void
quirks_guard_decoder (GstElement *decoder)
{
  Stamps *stamps;

  if (!g_str_has_prefix (G_OBJECT_TYPE_NAME (decoder), "avdec_"))
    return;
  stamps = g_new (Stamps, 1);
  *stamps = (Stamps){ g_array_new (FALSE, FALSE, sizeof (Stamp)), GST_CLOCK_TIME_NONE };
  gst_pad_add_probe (
      GST_VIDEO_DECODER_SINK_PAD (decoder), GST_PAD_PROBE_TYPE_BUFFER, note_stamp, stamps, NULL);
  gst_pad_add_probe (
      GST_VIDEO_DECODER_SRC_PAD (decoder), GST_PAD_PROBE_TYPE_BUFFER, restamp, stamps, stamps_free);
}

/* matroskademux gives FLAC's headers as they are, and matroskamux wants them as Ogg has them. */
static GstCaps *
repack_flac_headers (GstCaps *caps)
{
  const GValue *headers =
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "streamheader");
  g_auto (GValue) repacked = G_VALUE_INIT;
  g_auto (GValue) header = G_VALUE_INIT;
  GstBuffer *all;

  if (!headers || !GST_VALUE_HOLDS_ARRAY (headers) || gst_value_array_get_size (headers) == 0 ||
      gst_buffer_memcmp (
          gst_value_get_buffer (gst_value_array_get_value (headers, 0)), 0, "fLaC", 4) != 0)
    return gst_caps_ref (caps);

  all = gst_buffer_new_memdup ("\177FLAC\1\0\0\1", 9);
  for (guint i = 0; i < gst_value_array_get_size (headers); i++)
    all = gst_buffer_append (
        all, gst_buffer_ref (gst_value_get_buffer (gst_value_array_get_value (headers, i))));

  g_value_init (&repacked, GST_TYPE_ARRAY);
  g_value_take_boxed (g_value_init (&header, GST_TYPE_BUFFER), all);
  gst_value_array_append_value (&repacked, &header);
  g_value_take_boxed (&header, gst_buffer_new ());
  gst_value_array_append_value (&repacked, &header);
  caps = gst_caps_copy (caps);
  gst_caps_set_value (caps, "streamheader", &repacked);
  return caps;
}

/* qtdemux 1.22 overlooks the box that marks floating-point sound as little-endian. */
GstCaps *
quirks_mend_caps (GstCaps *caps, Box track)
{
  static const gchar little_endian[] = "enda\0\1";
  const gchar *format = gst_structure_get_string (gst_caps_get_structure (caps, 0), "format");
  Box description = iso_get_description (track);

  if (!format || !g_pattern_match_simple ("F??BE", format) || !description.size ||
      !memmem (description.data, description.size, little_endian, sizeof little_endian - 1))
    return repack_flac_headers (caps);

  caps = gst_caps_copy (caps);
  gst_caps_set_simple (caps, "format", G_TYPE_STRING, format[1] == '3' ? "F32LE" : "F64LE", NULL);
  return caps;
}
