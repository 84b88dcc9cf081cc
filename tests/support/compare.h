/* Holds a frame to the reference, at the documented accuracy: 1 code value (of 16 bits, for float
 * frames), or the wider bounds for linear light and premultiplied colour.
 *
 * Every sample is checked where that is cheap, as under a sparse kernel. Otherwise the corners and
 * a seeded choice of edge and inner samples are, so that a check takes some milliseconds. */
#pragma once

#include "tests/support/filter.h"
#include "tests/support/frame.h"

G_BEGIN_DECLS

/* NULL if @output is @input through @filter, and else a new string that says what differs. */
gchar *compare_with_reference (const Frame *output, const Frame *input, const Filter *filter);

/* The same within @area, which starts at even coordinates. */
gchar *compare_area_with_reference (
    const Frame *output, const Frame *input, const Filter *filter, const GstVideoRectangle *area);

/* Fails the test with that string. @output may be NULL, and fails. */
gboolean expect_filtered (const Frame *output, const Frame *input, const Filter *filter);

/* The same for every sample, against what reference_render() made for a filter with neither linear
 * light nor premultiplying. */
gboolean expect_rendered (const Frame *output, const Frame *rendered);

G_END_DECLS
