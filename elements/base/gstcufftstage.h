/* The base of the elements whose output is a spectrum or a padded frame. */
#pragma once

#include "elements/base/gstcufftelement.h"

#define GST_TYPE_CUFFT_STAGE (gst_cufft_stage_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstCufftStage, gst_cufft_stage, GST, CUFFT_STAGE, GstCufftElement)

struct _GstCufftStageClass {
  GstCufftElementClass parent_class;

  /* The signal for the input in *@buffer, or NULL. It leaves in *@buffer an empty, writable buffer
   * with the input's timestamps, flags and metas, which the caller frees in either case.
   * A forward that decides to pass the frame on leaves it there, and gives NULL with no error. */
  GcfSignal *(*process) (GstCufftStage *self, GstBuffer **buffer, GError **error);
};

/* For process(): takes the spectrum out of *@buffer, so that it can be worked on in place if
 * nothing else holds it. Returns NULL if there is none. */
GcfSignal *gst_cufft_stage_take_spectrum (GstBuffer **buffer, GError **error);

/* Puts @signal, taken over, into the empty @buffer, with a meta that describes its layout. */
void gst_cufft_stage_fill_buffer (GstCufftStage *self, GstBuffer *buffer, GcfSignal *signal);
