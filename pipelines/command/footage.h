/* The pictures of a video, a photograph or a numbered sequence, as one kind of stream. */
#pragma once

#include "options.h"
#include "reader.h"
#include "stills.h"

typedef struct {
  /* The first frame as it is meant to be seen: upright, with a guess for a matrix that is not
   * stated. */
  GstVideoInfo info;
  GstCaps *caps;              /* as it is decoded */
  GstVideoColorimetry stated; /* with no guess */
  gboolean has_alpha;
  GstClockTime length; /* of the part that is asked for, or GST_CLOCK_TIME_NONE */

  /* One of these two. */
  Stills *stills;
  Reader *reader;

  /* These go with the reader. */
  Input *input;
  Box track;

  /*< private >*/
  const Options *options;
  GstVideoOrientationMethod orientation;
  GstClockTime last_time, end;
  guint64 n_frames, max_frames;
} Footage;

/* Reads as far as the first frame, or fails. A hardware decoder leaves frames in CUDA memory if
 * they fit @cuda_caps, which may be NULL. */
Footage *footage_open (const gchar *path, const Options *options, GstCaps *cuda_caps);
void footage_close (Footage *self);

/* Adds to @pipeline what plays up to @max_frames, upright and from time 0. Returns the last of
 * those elements, which converts the frames if they are in system memory. Damage is reported. */
GstElement *footage_attach (Footage *self, GstElement *pipeline, guint64 max_frames);
