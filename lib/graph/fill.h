/* Keeps what a frame's holes hold out of any filter. A hole is a pixel whose alpha is 0, or a float
 * that is not finite. */
#pragma once

#include "lib/graph/frame.h"

/* Looks at all of @frame, once. On a GPU the host waits for that. */
gboolean gcf_frame_get_opacity (GcfFrame *frame, GcfOpacity *opacity, GError **error);

/* The same for a filter that reads only some @parts, in pixels and inside the frame. The answer may
 * be about more than those. */
gboolean gcf_frame_scan_parts (
    GcfFrame *frame, const GcfRect *parts, gint n_parts, GcfOpacity *opacity, GError **error);

/* Gives the holes of @frame, which is a copy that nothing else reads, the colours around them. */
gboolean gcf_frame_fill_holes (GcfFrame *frame, GError **error);

/* @frame itself if it has no holes, and else a copy of it with those filled, which belongs to it.
 * NULL on failure. */
GcfFrame *gcf_frame_get_filled (GcfFrame *frame, GError **error);
