/* Reads a video: demuxer.c gives its packets, and decoder.c the frames of its first video track. */
#pragma once

#include "media/stream.h"

/* Fails with ERROR_NO_VIDEO if FFmpeg finds none in @path. The arguments must outlast it. */
Source *video_open (const gchar *path, const Request *request, GError **error);

#define IS_MP4(format) ((format) == av_find_input_format ("mov"))

typedef gboolean (*PassOn) (gpointer receiver, AVPacket *packet, GError **error);

/* Packets have times that count from --start, and that do not jump where recordings were joined. */
typedef struct Demuxer {
  const gchar *path;
  const Request *request;
  AVFormatContext *file;
  AVStream *video;
  PassOn pass_on; /* or NULL */

  /*< private >*/
  AVIOContext *bytes;
  GArray *clocks;
  gpointer receiver;
  GQueue ahead, others;
  gint64 size, complaint;      /* in bytes */
  gint64 offset, reached, end; /* the last two are of the video and of all tracks, so far */
  gint suspicion;
  gboolean started, damaged;
} Demuxer;

/* @self starts as zeros, and needs clearing even after a failure. */
gboolean demuxer_open (Demuxer *self, const gchar *path, const Request *request, GError **error);
void demuxer_clear (Demuxer *self);

/* The next packet of the video, from the last key frame before --start on. It is NULL at the end,
 * or once no track can have more before the end of --duration. */
gboolean demuxer_read (Demuxer *self, AVPacket **packet, GError **error);

/* Has the other tracks' packets passed on, first those that have waited for a video's sink. */
gboolean demuxer_connect (Demuxer *self, PassOn pass_on, gpointer receiver, GError **error);

/* Fails, or under --salvage warns of the first damage. What follows --duration does not matter. */
gboolean demuxer_report (Demuxer *self, gboolean cut_short, gint64 time, GError **error);

/* NULL if there is none. @size may be NULL. */
const void *side_data_get (AVStream *stream, enum AVPacketSideDataType type, gsize *size);

/* Leaves @frame with the side data that stay true when it is filtered, its stream's among them, and
 * warns of the loss of others. */
void side_data_gather (AVFrame *frame, AVStream *stream, const Request *request);

/* Gives @stream those of them that a container holds. */
void side_data_publish (const AVFrame *frame, AVStream *stream);
void side_data_copy_turn (AVStream *from, AVStream *to);
