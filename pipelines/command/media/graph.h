/* A row of libavfilter's filters, made anew whenever it or the kind of frame changes. */
#pragma once

#include <libavfilter/avfilter.h>

#include "media/av.h"

/* Starts as zeros. */
typedef struct {
  gchar *description;
  AVFilterGraph *graph;
  AVFilterContext *source, *sink;
} Graph;

void graph_clear (Graph *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Graph, graph_clear)

/* Takes the contents of @frame, a picture or sound; NULL ends the stream. Each of @filters starts
 * with a comma, and none may hold a user's text. */
gboolean graph_push (Graph *self, const gchar *filters, AVFrame *frame, GError **error);

/* Fills the empty @frame, or leaves it so if the filters have none ready. */
gboolean graph_pull (Graph *self, AVFrame *frame, GError **error);
