/* Videos, APNGs and EXRs. demuxer.c gives a file's packets, and decoder.c the frames of its first
 * video track. muxer.c writes a file, and the others its tracks and tags. */
#pragma once

#include "media/stream.h"

/* Fails with ERROR_NO_VIDEO if FFmpeg finds none in @path. That must outlast it. */
Source *video_open (const gchar *path, const Request *request, GError **error);

#define IS_MP4(format) ((format) == av_find_input_format ("mov"))
#define IS_COVER(stream) ((stream)->attached_pic.size > 0)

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

/* @self needs clearing even after a failure. */
gboolean demuxer_open (Demuxer *self, const gchar *path, const Request *request, GError **error);
void demuxer_clear (Demuxer *self);

/* The video's packets, from the last key frame before --start, until no track can have more within
 * --duration. */
AVPacket *demuxer_read (Demuxer *self, GError **error);

/* Has the other tracks' packets passed on, first those that have waited for the muxer. */
gboolean demuxer_connect (Demuxer *self, PassOn pass_on, gpointer receiver, GError **error);

/* Fails, or under --salvage warns of the first damage. What follows --duration does not matter. */
gboolean demuxer_report (Demuxer *self, gboolean cut_short, gint64 time, GError **error);

/* For @stream's packets, and yet to be opened. */
AVCodecContext *decoder_new (const AVStream *stream, GError **error);

/* The first gives NULL if there is none, and its @size may be NULL. */
const void *side_data_get (AVStream *stream, enum AVPacketSideDataType type, gsize *size);
void side_data_add (AVStream *stream, enum AVPacketSideDataType type, const void *data, gsize size);

/* Leaves @frame with the side data that stay true when it is filtered, its stream's among them, and
 * warns of the loss of others. */
void side_data_gather (AVFrame *frame, AVStream *stream, const Request *request);

/* Gives @stream those of them that a container holds. */
void side_data_publish (const AVFrame *frame, AVStream *stream);

/* Takes the other tracks from the source's demuxer. May fail with ERROR_MUST_CONVERT_SOUND. */
gboolean video_write (Output *output, GError **error);

/* Whether this program wrote the video at @path. */
gboolean video_is_signed (const gchar *path);

/* Fails, naming those that there are, unless the output can have the requested codec. */
gboolean encoder_check_request (const Request *request, GError **error);

/* The first encoder that suits the request and the frames, opened. Sets the output's model. */
AVCodecContext *encoder_open (Output *output, GError **error);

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

/* Adds the filtered track if @self has an encoder. If it is all zeros, adds another, as it is or
 * converted, or else warns or fails. */
gboolean track_open (
    Track *self, const Output *output, AVFormatContext *file, AVStream *in, GError **error);
void track_clear (Track *self);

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

/* Gives the output's track the standard name of a language that FFmpeg read under another. */
void languages_correct (Track *track);

/* Adds the languages of @file's streams that its muxer left out of the finished .mov at @path. */
gboolean languages_complete_mov (const AVFormatContext *file, const gchar *path, GError **error);
