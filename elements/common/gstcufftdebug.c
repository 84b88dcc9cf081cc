#include "elements/common/gstcufftdebug.h"

#include "lib/error.h"

#include <gio/gio.h>

GST_DEBUG_CATEGORY (gst_cufft_debug);

GstFlowReturn
gst_cufft_post_error (gpointer element, const GError *error)
{
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return GST_FLOW_FLUSHING;

  switch (error->domain == GCF_ERROR ? (GcfError) error->code : GCF_ERROR_DEVICE) {
    case GCF_ERROR_SETTINGS:
    case GCF_ERROR_LIMIT:
      GST_ELEMENT_ERROR (element, LIBRARY, SETTINGS, ("%s", error->message), (NULL));
      break;
    case GCF_ERROR_FILE:
      GST_ELEMENT_ERROR (element, RESOURCE, READ, ("%s", error->message), (NULL));
      break;
    case GCF_ERROR_FRAME:
      GST_ELEMENT_ERROR (element, STREAM, FORMAT, ("%s", error->message), (NULL));
      break;
    case GCF_ERROR_MEMORY:
      GST_ELEMENT_ERROR (element, RESOURCE, NO_SPACE_LEFT, ("%s", error->message), (NULL));
      break;
    case GCF_ERROR_NO_DEVICE:
      GST_ELEMENT_ERROR (element, RESOURCE, NOT_FOUND, ("%s", error->message), (NULL));
      break;
    case GCF_ERROR_DEVICE:
      GST_ELEMENT_ERROR (element, LIBRARY, FAILED, ("%s", error->message), (NULL));
      break;
  }
  return GST_FLOW_ERROR;
}

gboolean
gst_cufft_keep_previous (gpointer element, GError *failure, const gchar *stays, GError **error)
{
  if (!stays || g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    g_propagate_error (error, failure);
    return FALSE;
  }
  GST_ELEMENT_WARNING (element, LIBRARY, SETTINGS, ("%s %s", failure->message, stays), (NULL));
  g_error_free (failure);
  return TRUE;
}
