/* Prepares and runs the tensor paths. */

#include "lib/cuda/private.h"
#include "lib/cuda/tensor-taps.h"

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
sheets_init (GcfCudaSheets *sheets, const GcfConvolution *convolution, const GcfCudaWork *work)
{
  const GcfLayout *layout = &convolution->pixels.layout;

  /* The sheets themselves are too large to clear for every frame. */
  sheets->border = work->border;
  sheets->loads = work->loads;
  sheets->stores = work->stores;
  sheets->mask = work->mask;
  sheets->middle = work->middle;
  sheets->max_code = work->max_code;
  sheets->shift = work->shift;
  sheets->n_sheets = 0;
  sheets->n_fields = layout->n_fields;
  sheets->dithers = !convolution->output && convolution->pixels.levels.dither;
  if (work->loads == GCF_CUDA_FLOATS)
    sheets->staging_scale = exp2f (
        floorf (log2f (STAGED_PEAK / gcf_layout_peak (layout) * least_scale (convolution->input))));
  else
    sheets->staging_scale = 1 / (gfloat) (1 << work->shift);
}

/* The columns of the component that starts @byte bytes into a pixel are those with this remainder.
 */
static gint
column_of (const GcfCudaSheet *sheet, const GcfCudaWords *words, gint byte)
{
  return byte * sheet->shape.step / words->step;
}

static void
set_component (GcfCudaSheet *sheet, const GcfCudaSheets *sheets, const GcfCudaLane *lane,
    gint column, gdouble sum, gdouble spike)
{
  const gfloat centre = sheets->loads == GCF_CUDA_BYTES ? GCF_CUDA_MIDDLE_BYTE : 0;

  /* With a step of three the components are R, G and B, and all alike. */
  const gint period = sheet->shape.step == 3 ? 1 : sheet->shape.step;

  sheet->mixes |= spike != 0;
  for (gint i = column % period; i < 4; i += period) {
    sheet->outside[i] = (lane->outside - centre) * sheets->staging_scale;
    sheet->scale[i] = lane->scale / sheets->staging_scale;
    sheet->mix[i] = (gfloat) (lane->mix + spike * lane->scale);
    sheet->offset[i] = (gfloat) (lane->offset + (sum - spike) * centre * lane->scale);
    sheet->dither[i] = 1 / sheets->max_code;
  }
}

/* An interleaved extra component is copied by mixing in all of it. */
static void
set_copied (GcfCudaSheet *sheet, const GcfCudaSheets *sheets, gint column)
{
  sheet->mixes = TRUE;
  sheet->mix[column] = 1 / ldexpf (sheets->max_code, sheets->shift);
  sheet->offset[column] = sheets->middle * sheet->mix[column];
}

static GcfCudaWords
moved_back (GcfCudaWords words, gint bytes)
{
  words.data = words.data ? words.data - bytes : NULL;
  return words;
}

static void
add_group (GcfCudaSheets *sheets, const GcfConvolution *convolution, const GcfGroup *group,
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
    GcfCudaSheet *sheet = &sheets->sheets[MAX (sheets->n_sheets - 1, 0)];
    if (i == 0 || sheet->in.data != lane->in.data - byte) {
      sheet = &sheets->sheets[sheets->n_sheets++];
      *sheet = (GcfCudaSheet){ moved_back (lane->in, byte), moved_back (lane->out, byte),
        moved_back (lane->original, byte), lane->width * step, lane->height, channel->field,
        work->mixes,
        .shape =
            gcf_cuda_tensor_shape (group->taps[i], group->route.path, step, variant.parts.rank),
        .prepared = group->prepared[i]->data };
      if (step > 1 && lane->extra_in.data)
        set_copied (sheet, sheets,
            column_of (sheet, &lane->in, layout->format.components[GCF_COMPONENT_EXTRA].offset));
    }
    set_component (sheet, sheets, lane, column_of (sheet, &lane->in, byte), group->sums[i],
        gcf_cuda_tensor_spike (&sheet->shape, group->factors[i]));
  }
}

static gboolean
run_low_rank (GcfCuda *cuda, GcfCudaSheets *sheets, GError **error)
{
  gsize offsets[GCF_MAX_CHANNELS + 1] = { 0 };

  for (gint i = 0; i < sheets->n_sheets; i++)
    offsets[i + 1] = offsets[i] + gcf_cuda_tensor_between_bytes (&sheets->sheets[i], sheets->split);

  /* In sixteenths of an octave, so that a growing kernel seldom needs another block. */
  const gsize unit = gcf_cuda_round_size (offsets[sheets->n_sheets]) / 16;
  g_autoptr (GcfBlock) between =
      gcf_pool_take (cuda->scratch, (offsets[sheets->n_sheets] + unit - 1) / unit * unit, error);
  if (!between)
    return FALSE;
  for (gint i = 0; i < sheets->n_sheets; i++)
    sheets->sheets[i].between = (guint8 *) between->data + offsets[i];
  return gcf_cuda_check (gcf_cuda_launch_tensor_rows (sheets, &cuda->limits, cuda->compute),
             "filtering", error) &&
      gcf_cuda_check (gcf_cuda_launch_tensor_columns (sheets, &cuda->limits, cuda->compute),
          "filtering", error);
}

/* Only a cropped frame is likely to need it. The copy is put in @copies. */
static gboolean
align_input (GcfCuda *cuda, GcfCudaSheet *sheet, gint word, GPtrArray **copies, GError **error)
{
  const gint row_bytes = sheet->width * word;
  const gint stride = (row_bytes + GCF_CUDA_STRIP_ALIGNMENT - 1) & -GCF_CUDA_STRIP_ALIGNMENT;

  if (((guintptr) sheet->in.data | sheet->in.stride) % GCF_CUDA_STRIP_ALIGNMENT == 0)
    return TRUE;

  GcfBlock *copy = gcf_pool_take (cuda->scratch, (gsize) stride * sheet->height, error);
  if (!copy)
    return FALSE;
  if (!*copies)
    *copies = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_block_unref);
  g_ptr_array_add (*copies, copy);

  const GcfCudaWords from = sheet->in;
  sheet->in = (GcfCudaWords){ copy->data, stride, from.step };
  return gcf_cuda_check (cudaMemcpy2DAsync (copy->data, stride, from.data, from.stride, row_bytes,
                             sheet->height, cudaMemcpyDefault, cuda->compute),
      "copying a frame", error);
}

static gboolean
run_strips (GcfCuda *cuda, GcfPath path, GcfCudaSheets *sheets, GError **error)
{
  const gint word = sheets->loads == GCF_CUDA_BYTES ? 1 : 2;
  g_autoptr (GPtrArray) copies = NULL;

  for (gint i = 0; i < sheets->n_sheets; i++) {
    if (!align_input (cuda, &sheets->sheets[i], word, &copies, error))
      return FALSE;
  }
  return gcf_cuda_check (path == GCF_PATH_SWEEP
          ? gcf_cuda_launch_tensor_sweep (sheets, &cuda->limits, cuda->compute)
          : gcf_cuda_launch_tensor_dense (sheets, &cuda->limits, cuda->compute),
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
  GcfCudaSheets sheets;
  GcfCudaWork work;
  gint end = first;

  gcf_cuda_work_init (&work, convolution);
  sheets_init (&sheets, convolution, &work);
  sheets.split = ((GcfCudaTensorVariant){ groups[first].route.variant }).parts.split;
  while (end < convolution->n_groups && can_share_launch (&groups[first], &groups[end]))
    add_group (&sheets, convolution, &groups[end++], &work);

  const gboolean ok =
      (convolution->output || copy_extra_plane (cuda, &convolution->pixels, error)) &&
      (path == GCF_PATH_LOW_RANK ? run_low_rank (cuda, &sheets, error)
                                 : run_strips (cuda, path, &sheets, error));
  return ok ? end - first : 0;
}
