/* The way of a job's frames: from a Source, through Filters, to an Output. Frames are upright, and
 * their times count from --start. */
#pragma once

#include <gst/app/app.h>

#include "media/frames.h"

/* The frame that shows at --start is kept if the next is this late. */
#define MAX_BLANK (100 * MILLISECOND)

typedef struct Source {
  AVFrame *(*read) (struct Source *self, GError **error);
  GDestroyNotify clear;
  const gchar *path; /* borrowed */
  Request request;
  gint64 start;                    /* the input's own time at which the frames' times are 0 */
  struct Demuxer *demuxer;         /* of a video; NULL for pictures */
  AVRational rate, time_base;      /* the usual rate, and a unit that fits each frame's time */
  gint64 length;                   /* not above 0 if unknown */
  enum AVFieldOrder field_order;   /* 0 unless it is interlaced */
  gboolean is_animation;           /* one picture file with several frames or pages */
  gboolean is_at_end;              /* no frame follows the latest, or a filter's first */
  gint plays;                      /* of an animation; 0 is for ever */
  gint64 first_time, first_number; /* where a filter's first frame lies in the input */
} Source;

static inline void
source_free (Source *self)
{
  self->clear (self);
  g_free (self);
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

/* A source like its input, of the frames that elements make of that one's. It owns all that it is
 * given. What the elements post becomes errors and warnings. */
typedef struct {
  Source parent, *input;
  AVFrame *first;            /* until it is fed */
  GPtrArray *lanes[N_LANES]; /* NULL where there is none */
  Source *map;               /* for the pad "map" of @map_taker; or NULL */
  GstElement *map_taker;
  AVFrame *size;     /* a model to whose size all frames are scaled; or NULL */
  Span span;         /* frames outside it come out as they went in */
  gboolean sees_all; /* the elements get even those, since they go by the count of frames */
  gdouble aspect;    /* if not 0, they get a backdrop of this shape, on which the frame is set */

  /*< private >*/
  GstElement *pipeline;
  GstAppSrc *sources[N_LANES], *map_source;
  GstAppSink *sinks[N_LANES];
  GQueue pending;   /* models of the frames that have gone in */
  GQueue originals; /* those frames, if there is a span or a backdrop */
  gint64 map_time;
  gboolean fed_all;
  Graph for_frames, for_map, for_originals, for_results;
  GstBufferPool *cuda_pool;
} Filter;

/* Takes @input even if it fails, as it does if that has no frame. Set it up, and then start it. */
Source *filter_new (Source *input, GError **error);
void filter_start (Filter *self);

/* The frames of a source, which it owns, for one file after another. */
typedef struct {
  const Request *request;
  Source *source;
  const gchar *name, *path; /* for messages, and of the file that is really written */
  gboolean takes_all;       /* or else one frame */
  guint n_frames;           /* in this file so far */
  AVFrame *frame;           /* at first, the file's first; at its end, the next file's or NULL */
  AVFrame *model;           /* what the file's writer takes, which sets it */
  gint64 end;               /* of the latest frame that was read */
  Graph converter;
} Output;

void output_clear (Output *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Output, output_clear)

/* The file's next frame, made like the model. It may be changed, and stays the output's. */
AVFrame *output_read (Output *self, GError **error);
