/* The root of the elements that take one buffer at a time. It has their control, and tells that of
 * flushes and state changes. For one that takes frames in, it opens the device and reads the caps.
 * An override of start(), stop(), query() or sink_event() chains up. */
#pragma once

#include "elements/base/gstcufftdelay.h"
#include "elements/base/gstcufftdevice.h"

typedef struct _GstCufftElement GstCufftElement;

enum {
  GST_CUFFT_STAGE_FORWARD,
  GST_CUFFT_STAGE_MODULATE,
  GST_CUFFT_STAGE_INVERSE,
  GST_CUFFT_STAGE_CROP,
  GST_CUFFT_N_STAGES
};

GType gst_cufft_forward_get_type (void);
GType gst_cufft_modulate_get_type (void);
GType gst_cufft_inverse_get_type (void);
GType gst_cufft_crop_get_type (void);

/* A cufftconvolve, as its stages see it. They have one streaming thread, so the forward decides
 * about each frame for them all. */
typedef struct {
  GstObject *members[GST_CUFFT_N_STAGES + 1]; /* the stages, and then the bin */

  const GstCufftChoice *choice;

  /* Unless something could tell, the forward does the steps of the two stages after it, and its
   * buffer goes straight to the crop. */
  gboolean bypasses;
  gboolean passing; /* that buffer is the input frame, which is to go out as it came */
} GstCufftSiblings;

struct _GstCufftElement {
  GstBaseTransform parent;
  GstCufftControl *control;
  GstCufftSiblings *siblings; /* NULL outside a cufftconvolve */
  GstCufftDelay delay;

  /* With GST_CUFFT_HAS_DEVICE. The input's info is the streaming thread's. */
  GstCufftDevice device;
  GstCufftFrameInfo info;
};

typedef struct {
  GstBaseTransformClass parent_class;
  GstCufftStatsFields stats_fields;

  /* Optional: loads what else the settings name, as gst_cufft_control_prepare() describes. It has
   * finished before gst_cufft_element_choose() succeeds, and once stop() has chained up. */
  gboolean (*prepare) (GstCufftElement *self, GError **error);
} GstCufftElementClass;

#define GST_TYPE_CUFFT_ELEMENT (gst_cufft_element_get_type ())
#define GST_CUFFT_ELEMENT(object) \
  (G_TYPE_CHECK_INSTANCE_CAST ((object), GST_TYPE_CUFFT_ELEMENT, GstCufftElement))
#define GST_CUFFT_ELEMENT_CLASS(klass) \
  (G_TYPE_CHECK_CLASS_CAST ((klass), GST_TYPE_CUFFT_ELEMENT, GstCufftElementClass))
GType gst_cufft_element_get_type (void);

/* The settings and kernel for @buffer, with control bindings applied; as
 * gst_cufft_control_choose(). */
const GstCufftChoice *gst_cufft_element_choose (
    GstCufftElement *self, GstBuffer *buffer, gint frame_width, GcfAxes axes, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftElement, gst_object_unref)
