/* The way of a job's frames: from a Source, through a Filter, to an Output. Frames are upright, and
 * their times count from --start. */
#pragma once

#include <gst/app/app.h>

#include "media/frames.h"

typedef struct Source {
  AVFrame *(*read) (struct Source *self, GError **error);
  GDestroyNotify free;
  struct Demuxer *demuxer;       /* of a video; NULL for pictures */
  AVRational rate, time_base;    /* the usual rate, and a unit that fits each frame's time */
  gint64 length;                 /* not above 0 if unknown */
  enum AVFieldOrder field_order; /* 0 unless it is interlaced */
  gboolean is_animation;         /* one picture file with several frames or pages */
  gint plays;                    /* of an animation; 0 is for ever */
} Source;

static inline void
source_free (Source *self)
{
  self->free (self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Source, source_free)

/* Rows of elements that get the same frames. The alpha of floats needs one of its own, even if that
 * is empty. Grey frames from the last are shown to the right of the first's. */
typedef enum {
  LANE_MAIN,
  LANE_ALPHA,
  LANE_BESIDE,
  N_LANES
} Lane;

/* Starts as zeros, and owns all that it is given. */
typedef struct {
  Source *input;
  AVFrame *first;            /* which has been read from it */
  GPtrArray *lanes[N_LANES]; /* NULL where there is none */
  Source *map;               /* for the pad "map" of the main lane's last element; or NULL */
  AVFrame *size;             /* a model to whose size all frames are scaled; or NULL */
  gboolean lossless;

  /*< private >*/
  GstElement *pipeline;
  GstAppSrc *sources[N_LANES], *map_source;
  GstAppSink *sinks[N_LANES];
  GQueue pending; /* models of the frames that the elements have, in the formats that they had */
  gint64 map_time;
  gboolean fed_all;
  Graph for_frames, for_map, for_beside;
  GstBufferPool *cuda_pool;
} Filter;

void filter_start (Filter *self);
void filter_clear (Filter *self);

/* What the elements post becomes errors and warnings. *@format is the one that the frame had before
 * it was widened for them. */
AVFrame *filter_read (Filter *self, enum AVPixelFormat *format, GError **error);

/* The filtered frames, for one file after another. */
typedef struct {
  const Request *request;
  Filter *filter;
  const Source *source;
  const gchar *name, *path;  /* for messages, and of the file that is really written */
  gboolean takes_all;        /* or else one frame */
  guint n_frames;            /* in this file so far */
  AVFrame *frame;            /* at first, the file's first; at its end, the next file's or NULL */
  enum AVPixelFormat format; /* that @frame had before the filter */
  AVFrame *model;            /* what the file's writer takes, which sets it */
  Graph converter;
} Output;

/* The file's next frame, made like the model. It may be changed, and stays the output's. */
AVFrame *output_read (Output *self, GError **error);
