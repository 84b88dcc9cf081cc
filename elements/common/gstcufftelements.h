/* The plugin's elements, and what all of them use. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

GST_DEBUG_CATEGORY_EXTERN (gst_cufft_debug);
#define GST_CAT_DEFAULT gst_cufft_debug

#define GST_CUFFT_AUTHOR "The gst-cufft contributors"

#define GST_CUFFT_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define GST_CUFFT_PARAM_PLAYING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_CUFFT_PARAM_CONTROLLABLE (GST_CUFFT_PARAM_PLAYING | GST_PARAM_CONTROLLABLE)

GST_ELEMENT_REGISTER_DECLARE (cufftforward);
GST_ELEMENT_REGISTER_DECLARE (cufftmodulate);
GST_ELEMENT_REGISTER_DECLARE (cufftinverse);
GST_ELEMENT_REGISTER_DECLARE (cufftcrop);
GST_ELEMENT_REGISTER_DECLARE (cufftconvolve);
GST_ELEMENT_REGISTER_DECLARE (cufftdeconvolve);
GST_ELEMENT_REGISTER_DECLARE (cufftdefocus);
GST_ELEMENT_REGISTER_DECLARE (cufftview);
GST_ELEMENT_REGISTER_DECLARE (cuffttemporal);
GST_ELEMENT_REGISTER_DECLARE (cufftmatch);
GST_ELEMENT_REGISTER_DECLARE (cufftregion);

GType gst_cufft_forward_get_type (void);
GType gst_cufft_modulate_get_type (void);
GType gst_cufft_inverse_get_type (void);
GType gst_cufft_crop_get_type (void);

/* Run as each element is registered. */
void gst_cufft_debug_init (void);

/* Posts an engine's @error as the matching GStreamer error, and returns GST_FLOW_ERROR. For work
 * that was cancelled it posts nothing, and returns GST_FLOW_FLUSHING. */
GstFlowReturn gst_cufft_post_error (gpointer element, const GError *error);

/* Adds the two always-pads' templates, and takes over the caps. */
void gst_cufft_add_pad_templates (GstElementClass *klass, GstCaps *sink_caps, GstCaps *src_caps);

/* Whether @buffer stands for a gap and has no pixels. */
gboolean gst_cufft_buffer_is_empty_gap (GstBuffer *buffer);

/* The same, and if so pushes a gap event in its place from @srcpad. */
gboolean gst_cufft_push_if_gap (GstPad *srcpad, GstBuffer *buffer);

/* Whether @query is serialised and finds @sinkpad inactive. GStreamer delivers it even then, when
 * the element may be freeing what the answer needs. If not, the element cannot stop before the
 * pad's stream lock is released, which such a query holds. */
gboolean gst_cufft_query_is_late (GstQuery *query, GstPad *sinkpad);

G_END_DECLS
