#include "sound.h"

#include "parts.h"
#include "report.h"

#define TOLERANCE (100 * GST_MSECOND)

/* The first that fits is taken. */
static const SoundCodec sound_codecs[] = {
  { FILE_MKV, TRUE, "FLAC", "flacenc", .limits = "audio/x-raw, format={ S16LE, S24_32LE }" },
  { FILE_WEBM, FALSE, "Opus", "opusenc", 80000 },
  { FILE_ISO, FALSE, "AAC", "avenc_aac", 96000, 1024 },
  { FILE_ISO, TRUE, "ALAC", "avenc_alac" },
};

const SoundCodec *
sound_find_codec (const Options *options)
{
  const SoundCodec *found = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (sound_codecs); i++) {
    if ((sound_codecs[i].files & options->output_type) &&
        (!found || options->quality == QUALITY_LOSSLESS))
      found = &sound_codecs[i];
  }
  return found;
}

static GstPadProbeReturn
add_duration (GstPad *pad, GstPadProbeInfo *probe, gpointer total)
{
  if (GST_BUFFER_DURATION_IS_VALID (probe->data))
    *(GstClockTime *) total += GST_BUFFER_DURATION (probe->data);
  return GST_PAD_PROBE_OK;
}

/* Left to itself, audioconvert makes mono of a layout that the encoder does not know. */
static GstCaps *
choose_caps (const SoundCodec *codec, GstElement *encoder, gint *channels)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (encoder, "sink");
  g_autoptr (GstCaps) accepted = gst_pad_query_caps (pad, NULL);
  GstCaps *caps = gst_caps_from_string (codec->limits ? codec->limits : "audio/x-raw");
  gint wanted = *channels;

  do
    gst_caps_set_simple (caps, "channels", G_TYPE_INT, *channels, NULL);
  while (!gst_caps_can_intersect (caps, accepted) && --*channels > 0);
  if (*channels < wanted)
    report_warning ("%d channels of sound are mixed down to %d.", wanted, *channels);
  return caps;
}

GstElement *
sound_append_encoder (
    GstElement *last, const SoundCodec *codec, const GstCaps *decoded, Conversion *conversion)
{
  GstElement *encoder = part_new (codec->recipe);
  g_autoptr (GstCaps) caps = NULL;
  gint channels = 2, rate = 48000;

  gst_structure_get (gst_caps_get_structure (decoded, 0), "channels", G_TYPE_INT, &channels, "rate",
      G_TYPE_INT, &rate, NULL);
  caps = choose_caps (codec, encoder, &channels);
  if (codec->bits_a_second) {
    g_autofree gchar *bits =
        g_strdup_printf ("%u", MIN (codec->bits_a_second, 4 * (guint) rate) * channels);

    gst_util_set_object_arg (G_OBJECT (encoder), "bitrate", bits);
  }
  conversion->delay = gst_util_uint64_scale_round (codec->delay, GST_SECOND, rate);
  part_probe (encoder, "sink", GST_PAD_PROBE_TYPE_BUFFER, add_duration, &conversion->taken);
  part_probe (encoder, "src", GST_PAD_PROBE_TYPE_BUFFER, add_duration, &conversion->given);

  last = part_append (part_append (last, "audioconvert dithering=none"), "audioresample");
  return part_link (part_append_caps (last, caps), encoder);
}

gboolean
sound_is_whole (const Conversion *conversion)
{
  return conversion->given + MIN (conversion->taken / 2, TOLERANCE) >= conversion->taken;
}
