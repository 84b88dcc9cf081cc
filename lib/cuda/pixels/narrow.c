/* Linear light in 16 bits. Routes cannot load it from pixels themselves, and an image of floats
 * costs them much of their time in memory. Where the codes are coarse, a frame of whole numbers in
 * between is exact enough, and is half the size. */

#include "lib/cuda/private.h"

#define BLACK 32768

/* Codes for white, so that the light of any code of @layout fits on either side of black. */
static gfloat
find_range (const GcfLayout *layout)
{
  const GcfComponent *codes = layout->format.components;
  gfloat peak = ((gfloat) layout->format.max_code - codes->black) / codes->range;

  if (layout->to_rgb)
    peak += MAX (layout->red_by_cr, layout->blue_by_cb) * codes[1].black / codes[1].range;
  gcf_transfer_all_to_light (&layout->format.transfer, &peak, 1);
  return floorf ((BLACK - 2) / peak);
}

gboolean
gcf_cuda_may_narrow (const GcfEnds *ends, const GcfGroup *group)
{
  const GcfLayout *layout = ends->layout;
  const GcfFormat *format = &layout->format;

  if (!layout->linear || !gcf_format_is_coarse (format) || layout->premultiply || layout->boost > 0)
    return FALSE;

  /* The curve is steepest at black. */
  const gdouble codes = 0.5 / find_range (layout) * ends->gain * format->transfer.slope *
      MAX (format->components[0].range, format->components[1].range);
  for (gint i = 0; i < group->n_channels; i++) {
    const GcfTaps *taps = group->taps[i];
    gdouble magnitude = 0;

    if (i > 0 && taps == group->taps[i - 1])
      continue;
    for (gsize tap = 0; tap < (gsize) taps->width * taps->height; tap++)
      magnitude += fabs (taps->values[tap]);
    if (!(codes * magnitude <= GCF_MAX_CODE_ERROR))
      return FALSE;
  }
  return TRUE;
}

void
gcf_cuda_narrow_layout (GcfLayout *narrow, const GcfLayout *layout)
{
  const gint width = layout->format.width, height = layout->format.height;
  const gfloat range = find_range (layout);

  *narrow = (GcfLayout){
    .format = { width, height,
        layout->format.model == GCF_MODEL_GRAY ? GCF_MODEL_GRAY : GCF_MODEL_RGB,
        .type = GCF_SAMPLE_U16, .max_code = G_MAXUINT16,
        .n_planes = gcf_format_n_colours (&layout->format) },
    .border = layout->border,
    .boosted_white = 1,
    .n_fields = layout->n_fields,
    .n_channels = layout->n_channels,
  };
  memcpy (narrow->channels, layout->channels, sizeof narrow->channels);
  for (gint i = 0; i < narrow->format.n_planes; i++) {
    narrow->format.components[i] =
        (GcfComponent){ i, 0, sizeof (guint16), width, height, .black = BLACK, .range = range };
  }
}

GcfBlock *
gcf_cuda_narrow (GcfCuda *cuda, const GcfPixels *pixels, GcfPixels *narrow, GError **error)
{
  const GcfFormat *format = &narrow->layout.format;

  *narrow = (GcfPixels){ 0 };
  gcf_cuda_narrow_layout (&narrow->layout, &pixels->layout);

  const gsize stride = sizeof (guint16) * 64 * ((format->width + 63) / 64);
  g_autoptr (GcfBlock) block =
      gcf_pool_take (cuda->scratch, stride * format->height * format->n_planes, error);

  for (gint i = 0; block && i < format->n_planes; i++) {
    narrow->source.data[i] = (guint8 *) block->data + i * stride * format->height;
    narrow->source.stride[i] = stride;
  }
  return block &&
          gcf_cuda_check (
              gcf_cuda_launch_narrowing (pixels, narrow, cuda->compute), "unpacking", error)
      ? g_steal_pointer (&block)
      : NULL;
}
