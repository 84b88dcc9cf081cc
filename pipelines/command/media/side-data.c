#include <libavutil/stereo3d.h>

#include "media/video.h"

static const struct {
  enum AVFrameSideDataType in_frame;
  enum AVPacketSideDataType in_stream;
} lasting[] = {
  { AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA },
  { AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL },
  { AV_FRAME_DATA_ICC_PROFILE, AV_PKT_DATA_ICC_PROFILE },
  { AV_FRAME_DATA_SPHERICAL, AV_PKT_DATA_SPHERICAL },
  { AV_FRAME_DATA_STEREO3D, AV_PKT_DATA_STEREO3D },
};

const void *
side_data_get (AVStream *stream, enum AVPacketSideDataType type, gsize *size)
{
#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(60, 15, 100)
  return av_stream_get_side_data (stream, type, size);
#else
  const AVPacketSideData *found = av_packet_side_data_get (
      stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);

  if (found && size)
    *size = found->size;
  return found ? found->data : NULL;
#endif
}

void
side_data_gather (AVFrame *frame, AVStream *stream, const Request *request)
{
  if (side_data_get (stream, AV_PKT_DATA_DOVI_CONF, NULL))
    g_message ("Dolby Vision metadata is not kept.");
#ifdef AV_DISPOSITION_MULTILAYER
  if (stream->disposition & AV_DISPOSITION_MULTILAYER)
    g_message ("The video's second layer, such as a stereo view, is not kept.");
#endif

  for (gint i = frame->nb_side_data - 1; i >= 0; i = MIN (i, frame->nb_side_data) - 1) {
    enum AVFrameSideDataType type = frame->side_data[i]->type;
    gboolean lasts = type == AV_FRAME_DATA_A53_CC && request_keeps (request, "subtitles");

    for (guint k = 0; k < G_N_ELEMENTS (lasting); k++)
      lasts |= type == lasting[k].in_frame;
    if (type == AV_FRAME_DATA_DYNAMIC_HDR_PLUS)
      g_message ("HDR10+ metadata is not kept. The video stays HDR10.");
    if (!lasts)
      av_frame_remove_side_data (frame, type);
  }
  for (guint i = 0; i < G_N_ELEMENTS (lasting); i++) {
    gsize size;
    const void *data = side_data_get (stream, lasting[i].in_stream, &size);

    if (data && !av_frame_get_side_data (frame, lasting[i].in_frame)) {
      AVFrameSideData *added = av_need (av_frame_new_side_data (frame, lasting[i].in_frame, size));

      memcpy (added->data, data, size);
    }
  }
}

void
side_data_add (AVStream *stream, enum AVPacketSideDataType type, const void *data, gsize size)
{
  void *copy = av_need (av_memdup (data, size));

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(59, 27, 100)
  /* Or else MP4 gets Apple's mark for two layers, which overrules the packing. */
  if (type == AV_PKT_DATA_STEREO3D)
    ((AVStereo3D *) copy)->view = AV_STEREO3D_VIEW_UNSPEC;
#endif
#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(60, 15, 100)
  av_must (av_stream_add_side_data (stream, type, copy, size));
#else
  av_need (av_packet_side_data_add (&stream->codecpar->coded_side_data,
      &stream->codecpar->nb_coded_side_data, type, copy, size, 0));
#endif
}

void
side_data_publish (const AVFrame *frame, AVStream *stream)
{
  for (guint i = 0; i < G_N_ELEMENTS (lasting); i++) {
    const AVFrameSideData *found = av_frame_get_side_data (frame, lasting[i].in_frame);

    if (found)
      side_data_add (stream, lasting[i].in_stream, found->data, found->size);
  }
}
