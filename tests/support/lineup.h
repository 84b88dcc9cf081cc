/* Each way in which the elements filter a frame, for what must hold of them all. */
#pragma once

#include "tests/support/setup.h"

G_BEGIN_DECLS

typedef struct {
  const gchar *line; /* with its first element named "filter", and no back end */
  gboolean blurs;    /* the whole frame, so that alpha spreads too */
  gint reach;        /* 0 where a pixel may feel any other */
} Player;

/* Ends with one that has no line. All treat every part of a frame of up to 400 pixels a side alike.
 */
extern const Player lineup[];

/* The first frame that comes out when a clip of @input twice goes in; NULL if none does. If @error
 * is not NULL, it is set to the error that the pipeline has to post. */
Frame *player_filter (const Player *player, const Setup *setup, const Frame *input, gchar **error);

G_END_DECLS
