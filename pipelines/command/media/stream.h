/* The two ends of a job: a Source gives frames, and a Sink writes them to a file. A filter is a
 * source that reads another. Frames are upright, and their times count from --start. */
#pragma once

#include "media/av.h"

typedef struct {
  struct Demuxer *demuxer;       /* of a video; NULL for pictures */
  AVRational rate, time_base;    /* the usual rate, and a unit that fits each frame's time */
  gint64 length;                 /* not above 0 if unknown */
  enum AVFieldOrder field_order; /* 0 unless it is interlaced */
  enum AVPixelFormat format;     /* that the first frame had before a filter widened it */
  gboolean is_animation;         /* one picture file with several frames or pages */
  gint plays;                    /* of an animation; 0 is for ever */
} SourceInfo;

typedef struct Source Source;
struct Source {
  /* Sets *@frame, for the caller to free, or at the end leaves it NULL. */
  gboolean (*read) (Source *self, AVFrame **frame, GError **error);
  GDestroyNotify free;
  SourceInfo info;
};

typedef struct {
  const Request *request;
  const SourceInfo *source;
  const gchar *name, *path; /* for messages, and of the file that is really written */
} Output;

typedef struct Sink Sink;
struct Sink {
  /* @frame is like @model. It may be changed, and stays the caller's. NULL completes the file. */
  gboolean (*write) (Sink *self, AVFrame *frame, GError **error);
  GDestroyNotify free;
  Output output;
  AVFrame *model;
};

static inline void
source_free (Source *self)
{
  self->free (self);
}

static inline void
sink_free (Sink *self)
{
  self->free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Source, source_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Sink, sink_free)
