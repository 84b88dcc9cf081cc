/* What ImageJ and OME-TIFF say of a TIFF's pages in its description: which are channels, and which
 * are slices. */
#pragma once

#include "lib/files/reader.h"

gboolean gcf_stack_is_imagej (const gchar *description);

/* @extent holds a slice for each page. Where the @description makes grey pages the channels of a
 * colour kernel, this changes it to match and sets @channel_step to the pages from one channel to
 * the next; otherwise to 0. Fails if pages are missing, or there are more axes than a kernel has.
 */
gboolean gcf_stack_arrange (const gchar *description, GcfFile *file, GcfExtent *extent,
    guint *channel_step, GError **error);
