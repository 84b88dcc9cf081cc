/* Shared by reader.c, which waits and pulls, and reader-pipeline.c, which runs. */
#pragma once

#include "reader.h"

struct Reader {
  const Input *input;
  ReaderRequest request;
  GstElement *pipeline, *entry, *sink;
  Packet next;
  GstClockTime skipped; /* the start, where the file cannot seek and is read up to it */

  GMutex lock; /* for the rest, which the streaming threads write */
  GCond changed;
  GPtrArray *tracks;
  const TrackInfo *track;
  GstPad *pad;
  GstPad *video_pad; /* the first video's; not owned */
  GstElement *decoder;
  GstTagList *tags[2];
  GstToc *chapters;
  gchar *trouble, *missing;
  gboolean opened_container, all_tracks_known, flowing, awaiting_origin, awaiting_seek, stopped;
  gboolean trusts_duration; /* the header states it, where others are estimated */
  gboolean hurrying;        /* packets are dropped, as the start is still far off */
  GstClockTime first_time;  /* of this track's packets, while it hurries */
  GstClockTime origin;      /* where a Matroska file starts, if it is sought in */
  GstClockTime last_end;    /* of any track's packets */
  guint n_ended, idle_polls;
};

#define LOCK_SCOPE(self) \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(self)->lock)

static inline GstClockTime
duration_of (GstBuffer *buffer)
{
  return GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0;
}

/* With its pipeline built and not started. With @will_seek it passes nothing until it is flushed.
 */
Reader *reader_new (const Input *input, const ReaderRequest *request, gboolean will_seek);
