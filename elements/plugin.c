/* The cufft plugin: video filtering with kernels of any size. */

#include "elements/common/gstcufftelements.h"

#define PACKAGE "gst-cufft"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

  ok &= GST_ELEMENT_REGISTER (cufftforward, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftmodulate, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftinverse, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftcrop, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftconvolve, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftdeconvolve, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftdefocus, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftview, plugin);
  ok &= GST_ELEMENT_REGISTER (cuffttemporal, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftmatch, plugin);
  ok &= GST_ELEMENT_REGISTER (cufftregion, plugin);
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cufft,
    "Filters video with kernels of any size, through the FFT", plugin_init, VERSION, "MIT/X11",
    PACKAGE, PACKAGE)
