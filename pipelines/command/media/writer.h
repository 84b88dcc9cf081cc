/* Writes a video, an APNG or an EXR: muxer.c the file, and the others its tracks and tags. */
#pragma once

#include "media/graph.h"
#include "media/reader.h"

/* For a filter's frames like @first. Takes the other tracks from the source's demuxer, which must
 * outlast it. May fail, then or later, with ERROR_MUST_CONVERT_SOUND. */
Sink *video_sink_new (const Output *output, const AVFrame *first, GError **error);

/* Whether this program wrote the video at @path. */
gboolean video_is_signed (const gchar *path);

/* Fails, naming those that there are, unless the output can have the requested codec. */
gboolean encoder_check_request (const Request *request, GError **error);

/* The first encoder that suits the request and such frames, opened. Sets the sink's model. */
AVCodecContext *encoder_open (Sink *sink, const AVFrame *first, GError **error);

/* One track of the input, or the pictures. It is copied unless it has an encoder. */
typedef struct {
  const Output *output;
  AVFormatContext *file;
  AVStream *in, *out; /* the latter is NULL if it is left out */
  gchar label[64];    /* for messages */
  AVCodecContext *decoder, *encoder;
  Graph mixer, framer;   /* of sound */
  GHashTable *durations; /* of the frames that the encoder holds, by their times */
  gint64 last_time, next_time, last_dts;
  gboolean started;
} Track;

/* Adds the filtered track, taking its @encoder. With NULL it adds another, as it is or converted,
 * or else warns or fails. */
Track *track_new (const Output *output, AVFormatContext *file, AVStream *in,
    AVCodecContext *encoder, GError **error);
void track_free (Track *self);

/* These take the contents of a packet of the input, a frame for the encoder, or a packet of the
 * output. For the first two, NULL is the end. */
gboolean track_pass_on (Track *self, AVPacket *packet, GError **error);
gboolean track_encode (Track *self, AVFrame *frame, GError **error);
gboolean track_write (Track *self, AVPacket *packet, GError **error);

/* For a track that has a decoder: an open encoder for what the output holds, and the conversion.
 * Sound with no encoder is only watched, for a change that a copy could not follow. */
AVCodecContext *sound_open_encoder (Track *self, GError **error);
AVCodecContext *subtitles_open_encoder (Track *self, GError **error);
gboolean sound_convert (Track *self, AVPacket *packet, GError **error);
gboolean subtitles_convert (Track *self, AVPacket *packet, GError **error);

/* These give the output the input's tags, and the file's also its time code and chapters. */
void tags_copy_track (Track *track);
void tags_copy_file (Track *video);
