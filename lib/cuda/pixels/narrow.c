/* Linear light in 16 bits. Routes cannot convert it themselves, and an image of floats
 * costs them much of their time in memory. Where the codes are coarse, a frame of whole numbers in
 * between is exact enough, and is half the size. */

#include "lib/cuda/private.h"

#define BLACK 32768
#define STEP_BITS 14

/* The most that the magnitudes of a blur's taps add up to. */
#define BLUR_MAGNITUDE 1.00001

/* The light of any code of @layout fits on either side of black. */
gfloat
gcf_cuda_narrow_step (const GcfLayout *layout)
{
  const GcfComponent *codes = layout->format.components;
  gfloat peak = ((gfloat) layout->format.max_code - codes->black) / codes->range;

  if (layout->to_rgb)
    peak += MAX (layout->red_by_cr, layout->blue_by_cb) * codes[1].black / codes[1].range;
  gcf_transfer_all_to_light (&layout->format.transfer, &peak, 1);

  /* With so few bits, a multiply-add takes off black and the float that holds a code exactly. */
  const gint exponent = ilogbf (peak / (BLACK - 2)) - STEP_BITS + 1;
  return ldexpf (ceilf (ldexpf (peak / (BLACK - 2), -exponent)), exponent);
}

gboolean
gcf_cuda_may_narrow (const GcfEnds *ends, const GcfGroup *group)
{
  const GcfLayout *layout = ends->layout;
  const GcfFormat *format = &layout->format;

  if (!layout->linear || !gcf_format_is_coarse (format) || layout->premultiply || layout->boost > 0)
    return FALSE;

  /* The curve is steepest at black. */
  const gdouble per_code = gcf_cuda_narrow_step (layout) * ends->gain * format->transfer.slope *
      MAX (format->components[0].range, format->components[1].range);
  for (gint i = 0; i < group->n_channels; i++) {
    const GcfTaps *taps = group->taps[i];
    gdouble magnitude = 0;

    if (i > 0 && taps == group->taps[i - 1])
      continue;
    for (gsize tap = 0; tap < (gsize) taps->width * taps->height; tap++)
      magnitude += fabs (taps->values[tap]);

    /* Only a blur's results stay within the codes. They are rounded, and a route may add its own
     * error. */
    if ((ends->packs && magnitude > BLUR_MAGNITUDE) ||
        !(per_code * (0.5 * magnitude + (ends->packs ? 0.5 + GCF_MAX_CODE_ERROR : 0)) <=
            GCF_MAX_CODE_ERROR))
      return FALSE;
  }
  return TRUE;
}

void
gcf_cuda_narrow_layout (GcfLayout *narrow, const GcfLayout *layout)
{
  const gint width = layout->format.width, height = layout->format.height;
  const gfloat range = 1 / gcf_cuda_narrow_step (layout);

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

static gboolean
convert (
    GcfCuda *cuda, const GcfPixels *pixels, const GcfPixels *narrow, gboolean packs, GError **error)
{
  return gcf_cuda_check (
      gcf_cuda_launch_narrowing (pixels, narrow, packs, &cuda->limits, cuda->compute),
      packs ? "packing" : "unpacking", error);
}

gboolean
gcf_cuda_run_narrow (
    GcfCuda *cuda, const GcfConvolution *convolution, GcfCudaRunFunc run, GError **error)
{
  const gboolean packs = !convolution->output;
  GcfConvolution narrow = *convolution;
  GcfPixels *pixels = &narrow.pixels;
  const GcfFormat *format = &pixels->layout.format;

  *pixels = (GcfPixels){ .levels = { .gain = 1 } };
  gcf_cuda_narrow_layout (&pixels->layout, &convolution->pixels.layout);

  const gsize stride = sizeof (guint16) * round_up (format->width, 64),
              plane_bytes = stride * format->height;
  g_autoptr (GcfBlock) block =
      gcf_pool_take (cuda->scratch, plane_bytes * format->n_planes * (1 + packs), error);

  for (gint i = 0; block && i < format->n_planes; i++) {
    pixels->source.data[i] = (guint8 *) block->data + i * plane_bytes;
    pixels->target.data[i] = packs ? pixels->source.data[i] + format->n_planes * plane_bytes : NULL;
    pixels->source.stride[i] = pixels->target.stride[i] = stride;
  }
  return block && convert (cuda, &convolution->pixels, pixels, FALSE, error) &&
      run (cuda, &narrow, error) &&
      (!packs || convert (cuda, &convolution->pixels, pixels, TRUE, error));
}
