/* Frames that hold two views, each of which is filtered by itself. */
#pragma once

#include "lib/graph/frame.h"

/* Whether one frame holds more than one view. */
static inline gboolean
gcf_format_is_stereo (const GcfFormat *format)
{
  return format->packing != GCF_PACKING_NONE && format->packing != GCF_PACKING_ALTERNATE;
}

/* Half number @index of @frame, as @packing divides it. That is side by side or top and bottom, and
 * the two share the middle of an odd size. It belongs to @frame, and a reference to it is one to
 * that. Never fails. */
GcfFrame *gcf_frame_get_view (GcfFrame *frame, GcfPacking packing, gint index);

typedef gboolean (*GcfStereoFunc) (
    gpointer data, gint index, GcfFrame *view, const GcfTarget *target, GError **error);

/* Has @func fill each view's part of @target. A frame that is not stereo is its own only view.
 * Fails if @func does, or if the views cannot be told apart. */
gboolean gcf_frame_render_views (
    GcfFrame *frame, const GcfTarget *target, GcfStereoFunc func, gpointer data, GError **error);
