/* Puts into a finished MP4 or QuickTime file what qtmux has no way to be told. */
#pragma once

#include "box.h"

/* Among the flags of a tkhd box. */
#define TRACK_ENABLED 1

typedef struct {
  Box source;           /* the track that it came from, if that was in such a file too */
  GstClockTime lead;    /* at its start, for the decoder to settle on: not to be played */
  GstClockTime length;  /* to be played after that; GST_CLOCK_TIME_NONE is all */
  gboolean is_optional; /* it plays only if it is chosen */
} TrackAmendment;

typedef struct {
  GArray *tracks;  /* a TrackAmendment for each pad of the muxer, in the order of request */
  GDateTime *date; /* or NULL */
  Box user_data; /* a moov whose titles, chapters, place and cover replace the muxer's; or empty */
} Amendments;

gboolean amend_movie (const gchar *path, const Amendments *amendments, GError **error);
