/* An effect's elements, with its defaults and the user's settings. */
#pragma once

#include <gst/video/video.h>

#include "effects.h"

typedef struct Filter Filter;

/* Fails on a setting that the effect does not take. The filter lasts as long as the process. */
Filter *filter_new (const Effect *effect, gchar **settings);

/* The frames that it takes in CUDA memory; empty if none. */
GstCaps *filter_get_cuda_caps (Filter *self);

/* The name of a MAP that the element cannot read by itself, such as a video; or NULL. */
const gchar *filter_get_moving_map (Filter *self);

/* Sets it up for upright @frames and links it after @upstream, and after @map if it has a moving
 * one. Returns its last element. */
GstElement *filter_attach (Filter *self, GstElement *upstream, GstElement *map,
    const GstVideoInfo *frames, gboolean has_alpha);

GstStructure *filter_get_stats (Filter *self);
