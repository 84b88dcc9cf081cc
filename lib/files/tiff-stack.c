#include "lib/files/tiff-stack.h"

#include <string.h>

typedef struct {
  guint64 channels, slices, frames;
  guint64 channel_step;
} Stack;

gboolean
gcf_stack_is_imagej (const gchar *description)
{
  return g_str_has_prefix (description, "ImageJ=");
}

/* The count after @key, or 1. It is capped, so that products of three cannot overflow. */
static guint64
read_count (const gchar *description, const gchar *key)
{
  const gchar *at = strstr (description, key);
  const guint64 count = at ? g_ascii_strtoull (at + strlen (key), NULL, 10) : 1;

  return CLAMP (count, 1, 1 << 20);
}

static Stack
read_imagej (const gchar *description)
{
  Stack stack = { read_count (description, "\nchannels="), read_count (description, "\nslices="),
    read_count (description, "\nframes="), 1 };

  if (stack.channels * stack.slices * stack.frames == 1)
    stack.slices = read_count (description, "\nimages=");
  return stack;
}

/* OME counts the samples of an RGB page as channels too, and lists its axes fastest first. */
static Stack
read_ome (const gchar *description, const gchar *order, gint n_planes)
{
  Stack stack = { MAX (read_count (description, " SizeC=\"") / n_planes, 1),
    read_count (description, " SizeZ=\""), read_count (description, " SizeT=\""), 1 };

  for (; *order == 'Z' || *order == 'T'; order++)
    stack.channel_step *= *order == 'Z' ? stack.slices : stack.frames;
  return stack;
}

gboolean
gcf_stack_arrange (
    const gchar *description, GcfFile *file, GcfExtent *extent, guint *channel_step, GError **error)
{
  static const gchar order_key[] = " DimensionOrder=\"XY";
  const gchar *order = strstr (description, order_key);

  *channel_step = 0;
  if (g_str_has_prefix (description, "{") && strstr (description, "\"truncated\": true"))
    return gcf_refuse (error,
        "It has a page for only the first of its images. Save it without tifffile's truncate, or "
        "as NPY.");
  if (!order && !gcf_stack_is_imagej (description))
    return TRUE;

  const Stack stack = order ? read_ome (description, order + strlen (order_key), extent->n_planes)
                            : read_imagej (description);
  const guint64 depth = stack.slices * stack.frames, n_pages = stack.channels * depth;
  if (n_pages > extent->n_slices)
    return gcf_refuse (error,
        "It declares %" G_GUINT64_FORMAT " images, but has pages for %" G_GUINT64_FORMAT
        ". Save it as one TIFF with a page for each image, or as NPY.",
        n_pages, extent->n_slices);
  if (n_pages < extent->n_slices)
    return TRUE;

  const gboolean colour = stack.channels == 3 && extent->n_planes == 1;
  if (MIN (stack.slices, stack.frames) > 1 || (depth > 1 && stack.channels > 1 && !colour))
    return gcf_refuse (error,
        "It has %" G_GUINT64_FORMAT " channels, %" G_GUINT64_FORMAT " slices and %" G_GUINT64_FORMAT
        " frames. Save one channel or three, over slices or frames but not both.",
        stack.channels, stack.slices, stack.frames);

  /* Some writers call the pages of any plain stack channels, so a lone third axis can be time. */
  if (colour && (depth > 1 || !file->over_time)) {
    extent->n_planes = 3;
    extent->n_slices = depth;
    *channel_step = (guint) MIN (stack.channel_step, depth);
  }
  return TRUE;
}
