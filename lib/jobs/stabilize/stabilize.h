/* The job that steadies video. It measures the camera's motion as each frame comes in, plans a
 * smooth path over the frames that it holds, and warps each onto that as it goes out. */
#pragma once

#include "lib/graph/job.h"
#include "lib/jobs/stabilize/homography.h"

#define GCF_MAX_LOOK_AHEAD 120

typedef enum {
  GCF_STABILIZE_SMOOTH,
  GCF_STABILIZE_LOCK,
  GCF_STABILIZE_MEASURE,
} GcfStabilizeMode;

typedef enum {
  GCF_CAMERA_AUTO,
  GCF_CAMERA_SHIFT,
  GCF_CAMERA_RIGID,
  GCF_CAMERA_PERSPECTIVE,
} GcfCamera;

/* What holds for a whole clip. Plain values. */
typedef struct {
  GcfStabilizeMode mode;
  GcfCamera camera;
  guint look_ahead; /* frames that are pushed after one before it is pulled */
  gdouble pixel_aspect;
  gboolean cosited_x, cosited_y; /* chroma lies on its first pixel, not between two */
} GcfStabilizeSetup;

/* The motion into one frame, from the one before or from the view that is locked. */
typedef struct {
  GcfHomography map;
  gdouble confidence; /* the part of the picture that agrees; 0 if nothing could be measured */
  gboolean is_cut;    /* or it is the first frame */
} GcfStep;

/* A frame on its way out. Maps are those of a stereo frame's first view, and serve both. */
typedef struct {
  GcfFrame *frame;    /* owned */
  gint width, height; /* of a view */
  GcfStep step;
  GcfHomography view; /* from the result's pixels to the frame's */
} GcfSteadyFrame;

/* One clip, whose frames have one size, format and engine. Serves one thread at a time. */
typedef struct GcfStabilizer GcfStabilizer;

GcfStabilizer *gcf_stabilizer_new (const GcfStabilizeSetup *setup);
void gcf_stabilizer_free (GcfStabilizer *stabilizer);

/* Measures @frame, for which the host waits, and keeps it. With a look-ahead that releases its
 * source. The first fails if so many cannot fit in memory. After a failure, only free it. */
gboolean gcf_stabilizer_push (GcfStabilizer *stabilizer, GcfFrame *frame, GError **error);

/* Takes out the oldest frame, of which there must be one. Before the look-ahead is full, that says
 * that the clip has ended. @smoothing is in frames. */
GcfSteadyFrame gcf_stabilizer_pull (GcfStabilizer *stabilizer, gdouble smoothing, gdouble zoom);

/* Warps such a frame into @target, which has its format. Only the border of @unpacking counts. */
gboolean gcf_stabilizer_render (const GcfStabilizer *stabilizer, const GcfSteadyFrame *steady,
    const GcfUnpacking *unpacking, const GcfTarget *target, GError **error);
