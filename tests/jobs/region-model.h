/* What docs/regions.md says of regions, sample by sample in float64. It shares no code with the
 * plugin. */
#pragma once

#include "tests/support/support.h"

G_BEGIN_DECLS

typedef struct {
  gint x, y, width, height;
} Box;

/* Borrows its boxes. The other fields are the properties. */
typedef struct {
  const Box *boxes;
  gsize n_boxes;
  gdouble margin, feather;
  gboolean ellipse, invert;
  gint conceal;
} Regions;

#define BOXES(...) (const Box[]){ __VA_ARGS__ }, sizeof ((Box[]){ __VA_ARGS__ }) / sizeof (Box)

void regions_apply (const Regions *regions, GstElement *element);

/* A new frame: @input with the cells of `conceal` replaced by their means. */
Frame *regions_conceal (const Regions *regions, const Frame *input);

/* Expects @output, which may be NULL, to have the codes of @input where the weight is 0, and
 * elsewhere to be within a code of their blend with @filtered. */
gboolean expect_blended (
    const Frame *output, const Frame *input, const Frame *filtered, const Regions *regions);

/* The same, with @filtered from the cufftconvolve of @whole. */
gboolean expect_regions (
    const Frame *output, const Frame *input, Rig *whole, const Regions *regions);

G_END_DECLS
