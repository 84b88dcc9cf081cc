/* Reads one track of a file, in a pipeline of its own.
 *
 * Tracks that share a demuxer wait for each other, and hang when the file stores them further apart
 * than the queues hold. With a reader each, any track can be read at any time, in bounded memory.
 */
#pragma once

#include "input.h"

#define READER_FIRST_VIDEO (-1)

typedef struct Reader Reader;

typedef struct {
  gint track;         /* an index among reader_get_tracks(), or READER_FIRST_VIDEO */
  GstCaps *decode_to; /* NULL for packets as they are stored */
  GstClockTime start; /* the time in the file that counts as 0 */
  gboolean software;  /* use no hardware decoder */
  gboolean tolerant;  /* go on past what cannot be decoded */
} ReaderRequest;

typedef struct {
  GstCaps *caps;
  gchar *stream_id;
  gboolean is_default;
} TrackInfo;

/* Times count from the request's start, so they may be negative; or GST_CLOCK_STIME_NONE. */
typedef struct {
  GstSample *sample;
  GstClockTimeDiff pts, dts;
  /* The part of the track that the file means to be played. */
  GstClockTimeDiff edit_start, edit_end;
  GstClockTimeDiff duration; /* 0 if it is not known */
} Packet;

void packet_clear (Packet *packet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Packet, packet_clear)

/* Returns once the tracks are known, or reading has failed. */
Reader *reader_open (const Input *input, const ReaderRequest *request);
void reader_close (Reader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Reader, reader_close)

/* These wait for the next packet. There is none at the end, or after an error. */
const Packet *reader_peek (Reader *self);
gboolean reader_pull (Reader *self, Packet *packet);

/* What stopped the reader or harmed its track, in a few words; or NULL. */
const gchar *reader_get_trouble (Reader *self);

/* The name of a format for which no demuxer or decoder is installed; or NULL. */
const gchar *reader_get_missing (Reader *self);

/* A TrackInfo for each of the file's tracks, and this reader's among them; NULL if it has none. */
GPtrArray *reader_get_tracks (Reader *self);
const TrackInfo *reader_get_track (Reader *self);

/* The whole file's, or GST_CLOCK_TIME_NONE. */
GstClockTime reader_get_duration (Reader *self);

/* After the track's end: whether all tracks ended well before the time that the header gives. */
gboolean reader_ended_early (Reader *self);

/* These are known after the first packet. The caller owns the tags and the chapters, if any. */
GstTagList *reader_get_tags (Reader *self, GstTagScope scope);
GstToc *reader_get_chapters (Reader *self);
GstElementFactory *reader_get_decoder (Reader *self); /* NULL for raw frames; not owned */

/* Lets @pipeline use the memory that the decoder's frames are in. */
void reader_share_device (Reader *self, GstElement *pipeline);
