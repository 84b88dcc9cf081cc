/* What this job's files share. */
#pragma once

#include "lib/jobs/stabilize/reproject.h"
#include "lib/jobs/stabilize/stabilize.h"

/* fit.c */

/* A tile's centre and how far it moved, in a level's samples. */
typedef struct {
  GcfVector place, shift;
  gdouble weight;
  gint tile;
  gboolean agrees; /* with the last fit */
} GcfTileShift;

/* The small motion that most of the weight agrees on. There is at least one of @shifts. Places
 * are from the picture's centre, and reach about @radius. */
GcfHomography gcf_fit_camera (GcfCamera camera, GcfTileShift *shifts, gint count, gdouble radius);

/* tracker.c */

/* Follows the camera through a clip. */
typedef struct GcfTracker GcfTracker;

GcfTracker *gcf_tracker_new (const GcfStabilizeSetup *setup);
void gcf_tracker_free (GcfTracker *tracker);
gboolean gcf_tracker_measure (GcfTracker *tracker, GcfFrame *frame, GcfStep *step, GError **error);

/* smoother.c */

/* The window that is cut from each frame. Its corners' coordinates are x, y, x, y... Start it as
 * zeros, with the frame's size. */
typedef struct {
  gint width, height;
  gint age;            /* frames since the last cut */
  gdouble offsets[8];  /* from their places at rest */
  gdouble velocity[8]; /* of the picture as the window shows it */
  gdouble course[8];   /* the recent mean of that in the frames */
} GcfWindow;

/* The steps that are in view. */
typedef struct {
  const GcfStep *steps;
  gint n_steps;
  gboolean ends_clip;
} GcfOutlook;

/* Moves on to the frame of the first step. Returns the map from the result's pixels to that
 * frame's. */
GcfHomography gcf_window_glide (
    GcfWindow *window, GcfOutlook outlook, gdouble smoothing, gdouble zoom);

/* The same for a window that follows @pose as far as it has room. */
GcfHomography gcf_window_follow (GcfWindow *window, const GcfHomography *pose, gdouble zoom);

/* stabilize.c */

/* Has @job fill a channel of @target from one of @source. @map goes from the first's samples to the
 * second's. */
void gcf_job_reproject (GcfJob *job, GcfOperand *source, gint source_channel, GcfOperand *target,
    gint target_channel, GcfHomography map, GcfCubic cubic);
