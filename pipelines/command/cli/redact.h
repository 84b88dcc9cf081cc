/* Tells a cufftregion where to hide things, frame by frame, and notes when it has hidden any. */
#pragma once

#include "cli/effects.h"

typedef struct Box {
  gdouble at; /* seconds, or a frame's number */
  gdouble x, y, width, height;
  guint line;
  GQuark id;              /* 0 for a detection */
  const struct Box *next; /* with that id; or NULL */
} Box;

/* Fills the empty @boxes, in the order of their times. A bad row fails, by its line. */
gboolean boxes_read (const gchar *path, GArray *boxes, gboolean *by_frame, GError **error);

/* Gives @element the regions of @step, which may name a file of boxes, in the frames of @filter. */
gboolean redact_prepare (
    GstElement *element, const Step *step, const Filter *filter, GError **error);

/* Once @element has stopped: fails if it hid nothing between these times, and for a file of boxes
 * warns of the stretches in which it hid nothing. */
gboolean redact_report (GstElement *element, gint64 begin, gint64 end, GError **error);
