/* Works out what the values of a map mean. Tools write masks as 0 and 1, in one colour or in alpha,
 * and depths in units of their own. */
#pragma once

#include "lib/pixel/format.h"

/* In the map's codes, or floats. Those of colours count by their luma. */
typedef struct {
  gdouble far, near; /* not equal */
  gboolean by_alpha;
} GcfMapScale;

/* What the maps of one stream have shown so far. All zeros at first. */
typedef struct {
  GcfMapScale scale;
  gboolean is_settled; /* later maps need no look */
} GcfMapSurvey;

/* Looks at the next map of a stream, whose @planes are on the host, or at a still one. Fails if its
 * values could run either way, and gives their range. */
gboolean gcf_map_survey_add (GcfMapSurvey *survey, const GcfFormat *format, const GcfPlanes *planes,
    gboolean is_still, GError **error);
