/* The cufft plugin: video filtering with kernels of any size. */

#include "elements/common/gstcufftdebug.h"

#define PACKAGE "gst-cufft"

/* The element cufftNAME has the type of gst_cufft_NAME_get_type(). */
#define REGISTER(name) \
  G_STMT_START \
  { \
    GType gst_cufft_##name##_get_type (void); \
    ok &= gst_element_register ( \
        plugin, "cufft" #name, GST_RANK_NONE, gst_cufft_##name##_get_type ()); \
  } \
  G_STMT_END

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

  GST_DEBUG_CATEGORY_INIT (
      gst_cufft_debug, "cufft", 0, "FFT filters: back ends, kernels and plans");
  REGISTER (forward);
  REGISTER (modulate);
  REGISTER (inverse);
  REGISTER (crop);
  REGISTER (convolve);
  REGISTER (deconvolve);
  REGISTER (defocus);
  REGISTER (denoise);
  REGISTER (stabilize);
  REGISTER (view);
  REGISTER (temporal);
  REGISTER (match);
  REGISTER (region);
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cufft,
    "Filters video with kernels of any size, through the FFT", plugin_init, VERSION, "MIT/X11",
    PACKAGE, PACKAGE)
