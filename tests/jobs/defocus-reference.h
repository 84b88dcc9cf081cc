/* The arithmetic of docs/defocus.md as direct sums in float64, and a rig to hold cufftdefocus to
 * it. It shares no code with the plugin. */
#pragma once

#include "tests/support/support.h"

/* The properties of the same names. */
typedef struct {
  gdouble radius;       /* of a disc */
  const Kernel *kernel; /* in its place, if there is one layer */
  gdouble focus, focus_range;
  gint layers;
  gboolean invert_map;
  Border border;
  gboolean linear_light; /* not for YUV */
  gdouble border_value;
} Defocus;

/* The element's defaults, but for the radius. */
Defocus defocus_of (gdouble radius);

/* Nearness at a place in the frame, from (0, 0) to (1, 1). */
typedef gdouble (*Scene) (gdouble x, gdouble y);

/* A new frame of @format whose luma is @scene. */
Frame *map_new (const gchar *format, gint width, gint height, Scene scene);

/* A cufftdefocus named "filter" with @settings, whose maps come from an appsrc named "maps". */
Rig *defocus_rig_new (const Setup *setup, const gchar *settings);
void defocus_apply (const Defocus *defocus, GstElement *element);

/* Queues @map for the frames from number @first to before @end. */
void rig_push_map (Rig *rig, const Frame *map, guint64 first, guint64 end);

/* Expects each code of @output within 2/255 of white of the right one, and copied codes exact. */
gboolean expect_defocused (
    const Frame *output, const Frame *input, const Frame *map, const Defocus *defocus);
