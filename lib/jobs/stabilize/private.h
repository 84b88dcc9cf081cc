/* What this job's files share. */
#pragma once

#include "lib/jobs/stabilize/correlate.h"
#include "lib/jobs/stabilize/reproject.h"
#include "lib/jobs/stabilize/stabilize.h"

/* A map that moves no corner by more pixels than this is measuring's own rounding. */
#define GCF_LEAST_MOVE 1e-3

/* fit-cpu.c */

#define GCF_MOST_TILES 1024

/* The tiles that could be measured. Places are from the picture's centre, in units of its radius,
 * and shifts are in samples. */
typedef struct {
  gfloat x[GCF_MOST_TILES], y[GCF_MOST_TILES];
  gfloat shift_x[GCF_MOST_TILES], shift_y[GCF_MOST_TILES];
  gfloat weights[GCF_MOST_TILES];
  gint tiles[GCF_MOST_TILES];
  gboolean agree[GCF_MOST_TILES]; /* with the last fit */
  gint count;
} GcfShifts;

/* The small motion that most of the weight agrees on, for samples from the picture's centre. There
 * is at least one of @shifts. If they are measured @from_rest, what may be noise is no motion. */
GcfHomography gcf_fit_camera (
    GcfCamera camera, GcfShifts *shifts, gdouble radius, gboolean from_rest);

/* levels.c */

enum {
  GCF_FINEST,
  GCF_MIDDLE,
  GCF_COARSEST,
  GCF_N_LEVELS
};

/* Plain values, which hold for a whole clip. */
typedef struct {
  gint number; /* 0 is the whole picture */
  gint width, height;
  GcfCamera camera;         /* the freest that it can measure */
  gdouble radius;           /* half the longer side, in samples of square pixels */
  GcfHomography from_frame; /* to its samples */
  GcfHomography to_centre;  /* from those to square ones around the centre */
  GcfCorrelateArguments arguments;

  gint n_tiles;
  GcfVector centres[GCF_MOST_TILES]; /* in samples */
  GcfShifts at_rest;                 /* with each tile's place and weight */
} GcfTrackedLevel;

void gcf_choose_levels (
    GcfTrackedLevel *levels, const GcfStabilizeSetup *setup, const GcfFormat *format);

/* The part of the picture that the agreeing tiles span, as a rectangle with their variances. */
gdouble gcf_find_spread (const GcfTrackedLevel *level, const GcfShifts *shifts);

/* aligner.c */

/* A frame's brightness. It starts as a GRcBox of zeros, and owns its images. */
typedef struct {
  GcfOperand *levels[GCF_N_LEVELS]; /* each from when it is first wanted */
  GcfOperand *soft[GCF_N_LEVELS];   /* likewise */
  gint channel;                     /* of a level that is the whole picture */

  /* The tracker's, for a view that is locked. */
  GcfHomography pose;   /* from that view */
  guint64 n_matches;    /* of later frames, with this as their reference */
  GcfHomography latest; /* the pose of the last of those */
} GcfPicture;

void gcf_picture_unref (GcfPicture *picture);

/* Measures the motion between pictures of one @format. */
typedef struct GcfAligner GcfAligner;

GcfAligner *gcf_aligner_new (const GcfStabilizeSetup *setup, const GcfFormat *format);
void gcf_aligner_free (GcfAligner *aligner);

/* Fills in a new @picture. It borrows that and @frame for the steps that follow. */
gboolean gcf_aligner_take (
    GcfAligner *aligner, GcfFrame *frame, GcfPicture *picture, GError **error);

/* From @before to that. It starts from @step's map, which is also the answer if nothing matches. */
gboolean gcf_aligner_find_step (
    GcfAligner *aligner, GcfPicture *before, GcfStep *step, GError **error);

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
  gint age;                                   /* frames since the last cut */
  gdouble offsets[8];                         /* from their places at rest */
  gdouble velocity[8];                        /* of the picture as the window shows it */
  gdouble course[8];                          /* the recent mean of that in the frames */
  gdouble strains[GCF_MAX_LOOK_AHEAD + 1][3]; /* what the margin added to the last plan's costs */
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

/* Has @job fill each channel of @target through its own of @maps, which go from the target's
 * samples to the source's. The rest of the @arguments are filled in. */
void gcf_job_reproject (GcfJob *job, GcfOperand *source, GcfOperand *target,
    const GcfHomography *maps, GcfReprojectArguments *arguments);
