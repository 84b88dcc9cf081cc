/* Random frames, settings and kernels for the harness. */
#pragma once

#include "lib/device/backend.h"
#include "lib/plan/geometry.h"
#include "tests/backends/kernels.h"

typedef struct {
  gchar *description;
  GcfPixels pixels;               /* the target starts as a pattern that row padding must keep */
  gsize source_skew, target_skew; /* bytes by which a device is to misalign them */
  GcfReach reach;
  gint n_groups;
  GcfGroup groups[GCF_MAX_CHANNELS];
  gdouble weight; /* the kernel's sum of |k| */

  GPtrArray *memory, *taps;
} Scene;

typedef struct {
  gint max_frame_side, max_kernel_side;
  KernelKind kernel;
  GcfAxes axes;
  gboolean largest;   /* the frame and the kernel are as large as they may be */
  gboolean all_light; /* it may also boost highlights, glow and dither */

  /* Plain codes, with the gain times the sum of |k| up to where the accuracy bound ends, on a
   * picture of flat extremes whose result is seldom clamped. */
  gboolean harsh;
} SceneLimits;

/* The same @seed gives the same scene. Consecutive seeds go through all the formats. */
Scene *scene_new (guint32 seed, SceneLimits limits);
void scene_free (Scene *scene);

gint scene_n_formats (void);

/* One of them, such as "I420", with sRGB's curve. */
GcfFormat scene_format (const gchar *name, gint width, gint height);

/* A plane ends with its last row, so that AddressSanitizer sees any step past that. */
gsize scene_plane_bytes (const Scene *scene, gint plane);

/* These belong to @scene. The floats start as NaN. */
GcfPlanes scene_new_target (Scene *scene);
GcfImage scene_new_floats (Scene *scene);

/* The values of @image as an inverse transform leaves them: with a scale, and any pitch. */
GcfImage scene_new_unscaled (Scene *scene, const GcfImage *image);

/* Makes the scene's target and @floats as new. */
void scene_wipe (Scene *scene, const GcfImage *floats);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scene, scene_free)
