/* How the elements log, and report what goes wrong. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (gst_cufft_debug);
#define GST_CAT_DEFAULT gst_cufft_debug

/* Posts an engine's @error as the matching GStreamer error, and returns GST_FLOW_ERROR. For work
 * that was cancelled it posts nothing, and returns GST_FLOW_FLUSHING. */
GstFlowReturn gst_cufft_post_error (gpointer element, const GError *error);

/* For a change of settings that met @failure, which it takes over. Where something earlier can
 * stay, @stays says so, and this posts a warning. If that is NULL, or the work was cancelled, it
 * returns FALSE with the failure in @error. */
gboolean gst_cufft_keep_previous (
    gpointer element, GError *failure, const gchar *stays, GError **error);
