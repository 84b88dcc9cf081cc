/* Packed bytes as planes. The routes that load and store whole vectors take one component at a
 * time, or pay for each that lies between its samples. So two more trips through the cache are
 * often cheaper. Only a sweep can do without them. */

#include "lib/cuda/pixels/interleaved.h"
#include "lib/cuda/private.h"
#include "lib/cuda/tensor/tensor.h"

#define ROW_ALIGNMENT 128

gint
gcf_cuda_split_period (const GcfLayout *layout)
{
  const GcfFormat *format = &layout->format;

  /* At an odd width, a row of halved chroma ends in a byte that is not the frame's. */
  if (format->type != GCF_SAMPLE_U8 || format->n_planes > 1 || format->model == GCF_MODEL_GRAY ||
      !gcf_layout_is_plain (layout) || (format->components[1].halvings_x && format->width % 2 != 0))
    return 0;
  return format->components[0].step;
}

void
gcf_cuda_planar_layout (GcfLayout *planar, const GcfLayout *layout)
{
  const gint period = gcf_cuda_split_period (layout);

  g_assert (period > 0);
  *planar = *layout;
  planar->format.extra = GCF_EXTRA_NONE;
  planar->format.components[GCF_COMPONENT_EXTRA] = (GcfComponent){ 0 };
  for (GcfComponent *where = planar->format.components; where->width > 0; where++) {
    where->plane = where->offset % period;
    where->offset /= period;
    where->step /= period;
  }
}

static gboolean
can_stay_packed (const GcfConvolution *planar)
{
  const GcfPixels *pixels = &planar->pixels;
  const GcfTaps *first = planar->groups->taps[0];

  for (const GcfGroup *group = planar->groups; group < planar->groups + planar->n_groups; group++) {
    if (!gcf_cuda_may_sweep_packed (&pixels->layout, group, &group->route) ||
        group->taps[0]->height != first->height || group->taps[0]->anchor_y != first->anchor_y)
      return FALSE;
  }
  return (gcf_cuda_unite_addresses (&pixels->source) | gcf_cuda_unite_addresses (&pixels->target)) %
      GCF_CUDA_STRIP_ALIGNMENT ==
      0;
}

/* Each plane starts at its byte of the frame's first pixel. */
static gboolean
run_packed (GcfCuda *cuda, GcfConvolution *planar, gint period, GError **error)
{
  GcfPlanes *source = &planar->pixels.source, *target = &planar->pixels.target;

  for (gint i = 1; i < period; i++) {
    source->data[i] = source->data[0] + i;
    target->data[i] = target->data[0] + i;
    source->stride[i] = source->stride[0];
    target->stride[i] = target->stride[0];
  }
  return gcf_cuda_sweep_packed (cuda, planar, period, error);
}

gboolean
gcf_cuda_run_split (
    GcfCuda *cuda, const GcfConvolution *convolution, GcfCudaRunFunc run, GError **error)
{
  const GcfPixels *pixels = &convolution->pixels;
  const GcfFormat *format = &pixels->layout.format;
  const gint period = gcf_cuda_split_period (&pixels->layout);
  const gsize stride = round_up (format->width, ROW_ALIGNMENT),
              plane_bytes = stride * format->height;
  GcfConvolution planar = *convolution;
  GcfPlanes *source = &planar.pixels.source, *target = &planar.pixels.target;

  gcf_cuda_planar_layout (&planar.pixels.layout, &pixels->layout);
  if (can_stay_packed (&planar))
    return run_packed (cuda, &planar, period, error);

  g_autoptr (GcfBlock) block = gcf_pool_take (cuda->scratch, 2 * plane_bytes * period, error);
  if (!block)
    return FALSE;
  for (gint i = 0; i < period; i++) {
    const gboolean is_copied =
        format->extra != GCF_EXTRA_NONE && i == format->components[GCF_COMPONENT_EXTRA].offset;

    source->data[i] = (guint8 *) block->data + i * plane_bytes;
    target->data[i] = source->data[i] + (is_copied ? 0 : period * plane_bytes);
    source->stride[i] = target->stride[i] = stride;
  }
  return gcf_cuda_check (gcf_cuda_launch_split (&pixels->source, source, format, period, FALSE,
                             &cuda->limits, cuda->compute),
             "unpacking", error) &&
      run (cuda, &planar, error) &&
      gcf_cuda_check (gcf_cuda_launch_split (&pixels->target, target, format, period, TRUE,
                          &cuda->limits, cuda->compute),
          "packing", error);
}
