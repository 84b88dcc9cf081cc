/* The score of docs/matching.md in float64, and a rig to hold cufftmatch to it. It shares no code
 * with the plugin. */
#pragma once

#include "tests/support/support.h"

/* A cufftmatch named "match", which @rest follows in the launch line. @template may be NULL. */
Rig *new_matcher (const Setup *setup, const Kernel *template, const gchar *rest);
void set_template (Rig *rig, const Kernel *template);

gdouble luma_at (const Frame *frame, gint x, gint y);

typedef struct {
  gdouble score, deviation;
} Window;

/* @template is grey, with alpha if it has two planes. Both results are exactly 0 for a window that
 * is flat or leaves the frame. */
Window reference (const Frame *frame, const Kernel *template, gint left, gint top);

typedef struct {
  gint x, y;
  gdouble exact_x, exact_y, score;
} Found;

/* A new array of Found: the regions on the frame that comes out for @frame. */
GArray *find (Rig *rig, const Frame *frame);
