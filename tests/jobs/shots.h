/* For cufftstabilize: a drawn scene, which a camera films along a known path. */
#pragma once

#include "tests/support/support.h"

#include <math.h>

#define WIDTH 256
#define HEIGHT 160
#define DEGREES (G_PI / 180)

/* One frame. The scene is turned anticlockwise about the centre, and then moved. */
typedef struct {
  gdouble x, y, angle;
  gdouble noise, dimming;
  gdouble sway; /* pixels by which parts of the scene are bent */
  guint32 scene;
  gboolean has_subject, has_graphics; /* neither moves with the scene */
  gboolean is_boxed;                  /* with black bars on all sides */
  gboolean is_mostly_sky;             /* with detail only at the sides */
  gboolean is_horizon;                /* with no detail at all */
  gboolean is_fence;                  /* likewise */
  gboolean has_wide_pixels;           /* twice as wide as high */
} Shot;

/* A new frame of a grey @format. */
Frame *film (Shot shot, const gchar *format);

/* Number @n of some shots that are scattered over @size pixels. */
Shot shaken (gint n, gdouble size);

/* A new rig whose element, named "filter", posts messages. */
Rig *new_rig (const Setup *setup, const gchar *settings);

void push_shot (Rig *rig, Shot shot);
