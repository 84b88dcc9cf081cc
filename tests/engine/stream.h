/* Frames through an engine, as the elements send them, with a count of what its back end is asked
 * to do. One stream at a time. */
#pragma once

#include "lib/jobs/temporal/temporal.h"

typedef struct {
  gint surveys;      /* of routes, by the planner */
  gint preparations; /* of taps, for a route or as a spectrum */
  gint unpacks, packs, convolutions;
  gint forwards, inverses, products; /* each of one channel */
} Work;

typedef struct {
  GcfEngine *engine;
  GcfForwardParams params;
  GcfLevels levels;
  GcfFormat format;
  GcfPlanes source, target; /* on the host; the source is noise */
  gsize size;               /* of each, which lies in one piece */
} Stream;

/* Borrows @backend. @format is named as in the scenes. */
Stream *stream_new (GcfBackend *backend, const gchar *format, gint width, gint height);
void stream_free (Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Stream, stream_free)

/* The spectrum of the next frame. */
GcfSignal *stream_forward (Stream *stream);

/* These take over @spectrum. The history's kernel must be anchored at slice 0. */
GcfSignal *stream_modulate (GcfSignal *spectrum, GcfKernel *kernel);
GcfSignal *stream_remember (GcfSignal *spectrum, GcfHistory *history);

/* Writes the stream's target, and returns the work since the last frame's. */
Work stream_crop (Stream *stream, GcfSignal *spectrum);

/* Positive taps that sum to about 1 in each plane, and differ for each @seed. */
GcfKernel *new_random_kernel (gint width, gint height, gint n_planes, guint32 seed);
GcfHistory *new_random_history (gint n_slices, gint side);
