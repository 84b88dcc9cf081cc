/* Carries a track other than the filtered one to the muxer: as it is, if the container takes it. */
#pragma once

#include "amend.h"
#include "options.h"
#include "reader.h"

typedef struct Track Track;

/* Starts to read track @index of @input, which @info describes. NULL, after a warning, if the
 * muxer can take it in no form. */
Track *track_open (const Input *input, guint index, const TrackInfo *info, const gchar *muxer,
    const Options *options);
void track_close (Track *self);

/* Links it to @muxer. FALSE if it turns out to be empty or unreadable. */
gboolean track_attach (Track *self, GstElement *muxer);

/* Whether the input says that it is to play only if it is chosen. */
gboolean track_is_optional (Track *self);

/* After the end: fails if its encoder dropped some of it. */
void track_check_whole (Track *self);

/* After the end: what an MP4 or QuickTime file must say of it. */
TrackAmendment track_get_amendment (Track *self);

/* Links @last to a new pad of @muxer from @pad_template, and passes on the track's language and
 * title from @reader, which may be NULL. Returns the pad, which is the muxer's. */
GstPad *track_link_to_muxer (
    GstElement *last, GstElement *muxer, const gchar *pad_template, Reader *reader);
