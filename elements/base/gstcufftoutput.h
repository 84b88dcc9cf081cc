/* The base of the elements that turn a signal into a frame. It finds the memory that the signal's
 * engine writes fastest. */
#pragma once

#include "lib/graph/signal.h"

#include <gst/base/gstbasetransform.h>

G_BEGIN_DECLS

#define GST_TYPE_CUFFT_OUTPUT (gst_cufft_output_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstCufftOutput, gst_cufft_output, GST, CUFFT_OUTPUT, GstBaseTransform)

struct _GstCufftOutputClass {
  GstBaseTransformClass parent_class;

  gboolean takes_padded; /* rather than spectra */

  /* Fills @target, a frame of the output caps, from @signal, which is of the input caps. */
  gboolean (*draw) (
      GstCufftOutput *self, GcfSignal *signal, const GcfTarget *target, GError **error);
};

G_END_DECLS
