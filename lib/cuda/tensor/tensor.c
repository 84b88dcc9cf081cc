/* Prepares and runs the tensor paths. */

#include "lib/cuda/private.h"
#include "lib/cuda/tensor/taps.h"

/* Staged floats stay within this, which half precision can hold. */
#define STAGED_PEAK 32768

GcfBlock *
gcf_cuda_tensor_prepare (GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const GcfCudaTensorVariant variant = { route->variant };
  const GcfCudaTensorShape shape =
      gcf_cuda_tensor_shape (taps, route->path, variant.parts.step, variant.parts.rank);
  g_autofree GcfFactors *factors = shape.rank ? gcf_factors_find (taps) : NULL;
  GcfCudaTensorScales scales;
  gsize n_weights;
  g_autofree gfloat *weights = gcf_cuda_tensor_weights (&shape, taps, factors, &scales, &n_weights);
  g_autoptr (GcfBlock) uploaded =
      gcf_cuda_upload (cuda, weights, n_weights * sizeof *weights, error);
  g_autoptr (GcfBlock) block = uploaded
      ? gcf_pool_take (
            cuda->prepared, gcf_cuda_round_size (gcf_cuda_tensor_prepared_bytes (&shape)), error)
      : NULL;
  const gboolean ok = block &&
      gcf_cuda_check (
          gcf_cuda_prepare_matrices (&shape, &scales, uploaded->data, block->data, cuda->compute),
          "preparing a kernel", error) &&
      gcf_cuda_seal (cuda, block, error);

  return ok ? g_steal_pointer (&block) : NULL;
}

static gfloat
least_scale (const GcfImage *image)
{
  gfloat least = image->rasters[0].scale;

  for (gint i = 1; i < image->n_rasters; i++)
    least = MIN (least, image->rasters[i].scale);
  return least;
}

static void
planes_init (GcfCudaPlanes *planes, const GcfConvolution *convolution, const GcfCudaWork *work)
{
  const GcfLayout *layout = &convolution->pixels.layout;

  /* The planes themselves are too large to clear for every frame. */
  planes->border = work->border;
  planes->loads = work->loads;
  planes->stores = work->stores;
  planes->mask = work->mask;
  planes->middle = work->middle;
  planes->max_code = work->max_code;
  planes->shift = work->shift;
  planes->n_planes = 0;
  planes->n_fields = layout->n_fields;
  planes->dithers = !convolution->output && convolution->pixels.levels.dither;
  if (work->loads == GCF_CUDA_FLOATS)
    planes->staging_scale = exp2f (
        floorf (log2f (STAGED_PEAK / gcf_layout_peak (layout) * least_scale (convolution->input))));
  else
    planes->staging_scale = 1 / (gfloat) (1 << work->shift);
}

/* The columns of the component that starts @byte bytes into a pixel are those with this remainder.
 */
static gint
column_of (const GcfCudaPlane *plane, const GcfCudaWords *words, gint byte)
{
  return byte * plane->shape.step / words->step;
}

static void
set_component (GcfCudaPlane *plane, const GcfCudaPlanes *planes, const GcfCudaLane *lane,
    gint column, gdouble sum, gdouble spike)
{
  const gfloat centre = planes->loads == GCF_CUDA_BYTES ? GCF_CUDA_MIDDLE_BYTE : 0;

  /* With a step of three the components are R, G and B, and all alike. */
  const gint period = plane->shape.step == 3 ? 1 : plane->shape.step;

  plane->mixes |= spike != 0;
  for (gint i = column % period; i < 4; i += period) {
    plane->outside[i] = (lane->outside - centre) * planes->staging_scale;
    plane->scale[i] = lane->scale / planes->staging_scale;
    plane->mix[i] = (gfloat) (lane->mix + spike * lane->scale);
    plane->offset[i] = (gfloat) (lane->offset + (sum - spike) * centre * lane->scale);
    plane->dither[i] = 1 / planes->max_code;
  }
}

/* An interleaved extra component is copied by mixing in all of it. */
static void
set_copied (GcfCudaPlane *plane, const GcfCudaPlanes *planes, gint column)
{
  plane->mixes = TRUE;
  plane->mix[column] = 1 / ldexpf (planes->max_code, planes->shift);
  plane->offset[column] = planes->middle * plane->mix[column];
}

static GcfCudaWords
moved_back (GcfCudaWords words, gint bytes)
{
  words.data = words.data ? words.data - bytes : NULL;
  return words;
}

static void
add_group (GcfCudaPlanes *planes, const GcfConvolution *convolution, const GcfGroup *group,
    GcfCudaWork *work)
{
  const GcfLayout *layout = &convolution->pixels.layout;
  const GcfCudaTensorVariant variant = { group->route.variant };
  const gint step = variant.parts.step;

  for (gint i = 0; i < group->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[group->channels[i]];
    const GcfCudaLane *lane =
        gcf_cuda_work_add (work, convolution, group->channels[i], group->sums[i]);
    const gint byte = step > 1 ? layout->format.components[channel->component].offset : 0;

    /* A plane's components follow each other among the channels. */
    GcfCudaPlane *plane = &planes->planes[MAX (planes->n_planes - 1, 0)];
    if (i == 0 || plane->in.data != lane->in.data - byte) {
      plane = &planes->planes[planes->n_planes++];
      *plane = (GcfCudaPlane){ moved_back (lane->in, byte), moved_back (lane->out, byte),
        moved_back (lane->original, byte), lane->width * step, lane->height, channel->field,
        work->mixes,
        .shape =
            gcf_cuda_tensor_shape (group->taps[i], group->route.path, step, variant.parts.rank),
        .prepared = group->prepared[i]->data };
      if (step > 1 && lane->extra_in.data)
        set_copied (plane, planes,
            column_of (plane, &lane->in, layout->format.components[GCF_COMPONENT_EXTRA].offset));
    }
    set_component (plane, planes, lane, column_of (plane, &lane->in, byte), group->sums[i],
        gcf_cuda_tensor_spike (&plane->shape, group->factors[i]));
  }
}

static gboolean
run_low_rank (GcfCuda *cuda, GcfCudaPlanes *planes, GError **error)
{
  gsize offsets[GCF_MAX_CHANNELS + 1] = { 0 };

  for (gint i = 0; i < planes->n_planes; i++)
    offsets[i + 1] = offsets[i] + gcf_cuda_tensor_between_bytes (&planes->planes[i], planes->split);

  g_autoptr (GcfBlock) between = gcf_cuda_take_growing (cuda, offsets[planes->n_planes], error);
  if (!between)
    return FALSE;
  for (gint i = 0; i < planes->n_planes; i++)
    planes->planes[i].between = (guint8 *) between->data + offsets[i];
  return gcf_cuda_check (gcf_cuda_launch_tensor_rows (planes, &cuda->limits, cuda->compute),
             "filtering", error) &&
      gcf_cuda_check (gcf_cuda_launch_tensor_columns (planes, &cuda->limits, cuda->compute),
          "filtering", error);
}

/* Only a cropped frame is likely to need it. The copy is put in @copies. */
static gboolean
align_input (GcfCuda *cuda, GcfCudaPlane *plane, gint word, GPtrArray **copies, GError **error)
{
  const gint row_bytes = plane->width * word;
  const gint stride = (row_bytes + GCF_CUDA_STRIP_ALIGNMENT - 1) & -GCF_CUDA_STRIP_ALIGNMENT;

  if (((guintptr) plane->in.data | plane->in.stride) % GCF_CUDA_STRIP_ALIGNMENT == 0)
    return TRUE;

  GcfBlock *copy = gcf_pool_take (cuda->scratch, (gsize) stride * plane->height, error);
  if (!copy)
    return FALSE;
  if (!*copies)
    *copies = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_block_unref);
  g_ptr_array_add (*copies, copy);

  const GcfCudaWords from = plane->in;
  plane->in = (GcfCudaWords){ copy->data, stride, from.step };
  return gcf_cuda_check (cudaMemcpy2DAsync (copy->data, stride, from.data, from.stride, row_bytes,
                             plane->height, cudaMemcpyDefault, cuda->compute),
      "copying a frame", error);
}

static gboolean
run_strips (GcfCuda *cuda, GcfPath path, GcfCudaPlanes *planes, GError **error)
{
  const gint word = planes->loads == GCF_CUDA_BYTES ? 1 : 2;
  g_autoptr (GPtrArray) copies = NULL;

  for (gint i = 0; i < planes->n_planes; i++) {
    if (!align_input (cuda, &planes->planes[i], word, &copies, error))
      return FALSE;
  }
  return gcf_cuda_check (path == GCF_PATH_SWEEP
          ? gcf_cuda_launch_tensor_sweep (planes, &cuda->limits, cuda->compute)
          : gcf_cuda_launch_tensor_dense (planes, &cuda->limits, cuda->compute),
      "filtering", error);
}

static gboolean
copy_extra_plane (GcfCuda *cuda, const GcfPixels *pixels, GError **error)
{
  const GcfFormat *format = &pixels->layout.format;
  const gint plane = format->components[GCF_COMPONENT_EXTRA].plane;

  return !gcf_layout_copies_extra (&pixels->layout) || plane == format->components[0].plane ||
      gcf_cuda_check (
          cudaMemcpy2DAsync (pixels->target.data[plane], pixels->target.stride[plane],
              pixels->source.data[plane], pixels->source.stride[plane], format->row_bytes[plane],
              format->rows[plane], cudaMemcpyDefault, cuda->compute),
          "copying alpha", error);
}

static gboolean
can_share_launch (const GcfGroup *a, const GcfGroup *b)
{
  const GcfCudaTensorVariant first = { a->route.variant }, second = { b->route.variant };

  /* Dense taps may be tall or wide, but one launch has no registers for both. */
  return a->route.path == b->route.path && first.parts.split == second.parts.split &&
      !first.parts.wide == !second.parts.wide;
}

gint
gcf_cuda_tensor_convolve (
    GcfCuda *cuda, const GcfConvolution *convolution, gint first, GError **error)
{
  const GcfGroup *groups = convolution->groups;
  const GcfPath path = groups[first].route.path;
  GcfCudaPlanes planes;
  GcfCudaWork work;
  gint end = first;

  gcf_cuda_work_init (&work, convolution);
  planes_init (&planes, convolution, &work);
  planes.split = ((GcfCudaTensorVariant){ groups[first].route.variant }).parts.split;
  while (end < convolution->n_groups && can_share_launch (&groups[first], &groups[end]))
    add_group (&planes, convolution, &groups[end++], &work);

  const gboolean ok =
      (convolution->output || copy_extra_plane (cuda, &convolution->pixels, error)) &&
      (path == GCF_PATH_LOW_RANK ? run_low_rank (cuda, &planes, error)
                                 : run_strips (cuda, path, &planes, error));
  return ok ? end - first : 0;
}

gboolean
gcf_cuda_may_sweep_packed (const GcfLayout *planar, const GcfGroup *group, const GcfRoute *route)
{
  const GcfCudaTensorVariant variant = { route->variant };
  const GcfSpan across = gcf_taps_reach_x (group->taps[0]),
                down = gcf_taps_reach_y (group->taps[0]);

  if (route->path != GCF_PATH_SWEEP || planar->format.width % 4 != 0)
    return FALSE;
  for (gint i = 1; i < group->n_channels; i++) {
    if (group->taps[i] != group->taps[0])
      return FALSE;
  }
  return MAX (across.before, across.after) * variant.parts.step <= GCF_CUDA_PACKED_REACH &&
      MAX (down.before, down.after) <= GCF_CUDA_PACKED_REACH;
}

static gint
compare_addresses (gconstpointer first, gconstpointer second)
{
  const GcfCudaPlane *a = first, *b = second;

  return (a->in.data > b->in.data) - (a->in.data < b->in.data);
}

gboolean
gcf_cuda_sweep_packed (
    GcfCuda *cuda, const GcfConvolution *convolution, gint period, GError **error)
{
  GcfCudaPlanes planes;
  GcfCudaWork work;

  gcf_cuda_work_init (&work, convolution);
  planes_init (&planes, convolution, &work);
  for (gint i = 0; i < convolution->n_groups; i++)
    add_group (&planes, convolution, &convolution->groups[i], &work);
  qsort (planes.planes, planes.n_planes, sizeof *planes.planes, compare_addresses);

  /* Each field's layers come to the front in turn. */
  const gsize n_layers = planes.n_planes / planes.n_fields;
  for (gint field = 0; field < planes.n_fields; field++) {
    memmove (planes.planes, planes.planes + field * n_layers, n_layers * sizeof *planes.planes);
    planes.n_planes = (gint) n_layers;
    if (!gcf_cuda_check (
            gcf_cuda_launch_packed_sweep (&planes, period, &cuda->limits, cuda->compute),
            "filtering", error))
      return FALSE;
  }
  return TRUE;
}
