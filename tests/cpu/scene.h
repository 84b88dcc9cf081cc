/* Random frames, settings and kernels for the harness. */
#pragma once

#include "lib/device/route.h"
#include "lib/plan/geometry.h"

typedef struct {
  const gchar *format_name;
  GcfPixels pixels; /* the target starts as a pattern that row padding must keep */
  GcfReach reach;
  gint n_groups;
  GcfGroup groups[GCF_MAX_CHANNELS];
  gdouble weight; /* the kernel's sum of |k| */

  GPtrArray *memory, *taps;
} Scene;

typedef struct {
  gint max_frame_side, max_kernel_side;
  gboolean separable;
  GcfAxes axes;
  gboolean largest; /* the frame and the kernel are as large as they may be */
} SceneLimits;

/* The same @seed gives the same scene. Consecutive seeds go through all the formats. */
Scene *scene_new (guint32 seed, SceneLimits limits);
void scene_free (Scene *scene);

gint scene_n_formats (void);

/* A plane ends with its last row, so that AddressSanitizer sees any step past that. */
gsize scene_plane_bytes (const Scene *scene, gint plane);

/* Both belong to @scene. */
GcfPlanes scene_new_target (Scene *scene);
GcfImage scene_new_floats (Scene *scene);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scene, scene_free)
