/* An input, and the filters that apply the steps to it. */
#pragma once

#include "cli/redact.h"

/* Starts as zeros, but for the first two. */
typedef struct {
  const GPtrArray *steps; /* which must outlast it */
  Request request;
  Source *input;
  Filter *filter; /* the last, which gives the results */

  /*< private >*/
  Request map_request;
  Outset outset;
  GPtrArray *ends; /* each step's last element */
} Chain;

/* Frames of other sizes are scaled to the first's, unless they @may_differ and none is redacted. */
gboolean chain_open (Chain *self, const gchar *input, gboolean may_differ, GError **error);

/* Stops it, after the frames up to the time @end have been used. Returns the "stats" of the first
 * step that had any, with the time of all; or NULL if redact hid nothing. */
GstStructure *chain_finish (Chain *self, gint64 end, GError **error);

void chain_clear (Chain *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Chain, chain_clear)
