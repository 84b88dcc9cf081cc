/* Finds a template in frames of one format by zero-mean normalised cross-correlation, as
 * docs/matching.md defines it. Use a matcher from one thread at a time. */
#pragma once

#include "lib/graph/frame.h"

typedef struct GcfMatcher GcfMatcher;

typedef struct {
  GcfRect box;
  gdouble x, y; /* the box's top left corner, between pixels */
  gdouble score;
} GcfMatch;

typedef struct {
  gfloat threshold; /* 0 or more */
  guint max_matches;

  /* If not NULL, gets the scores as a picture of @map_format: grey, and of the frames' size. */
  const GcfTarget *map;
  const GcfFormat *map_format;
} GcfMatchParams;

/* Keeps a reference to @engine. @alpha, unless it is NULL, weighs the pixels of @picture.
 * Returns NULL if gcf_template_init() refuses them. */
GcfMatcher *gcf_matcher_new (GcfEngine *engine, const GcfFormat *format, const GcfTaps *picture,
    const GcfTaps *alpha, GError **error);
void gcf_matcher_free (GcfMatcher *matcher);

/* A new array of GcfMatch, best first, of which no two overlap; NULL if the back end fails.
 * The frame at @source has been read by then, so it needs no format and no release function. */
GArray *gcf_matcher_find (
    GcfMatcher *matcher, const GcfSource *source, const GcfMatchParams *params, GError **error);

/* Draws the boxes of @matches on the frame at @target, and waits until that is done. */
gboolean gcf_matcher_outline (
    GcfMatcher *matcher, const GArray *matches, const GcfTarget *target, GError **error);
