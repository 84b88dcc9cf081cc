/* Where the tensor paths are exact enough, and what they would cost. The constants are fitted as
 * those of routes.c are. */

#include "lib/cuda/private.h"
#include "lib/cuda/tensor/taps.h"

/* As a part of the sum of |k| times the samples' range: what the float32 paths are held to. */
#define MAX_FLOAT_ERROR 0x1.8p-20

/* Half precision has ten bits of mantissa. */
#define MAX_EXACT_CODE 1023

/* Cycles of a multiprocessor for 1,024 words. */
#define PATCH_WORDS 1024
#define DENSE_CYCLES 250.0
#define SWEEP_CYCLES 100.0
#define SWEEP_SEGMENT_CYCLES 40.0
#define MIXING_CYCLES 60.0
#define STAGING_CYCLES 130.0 /* for each patch's worth that is staged */
#define WRITING_CYCLES 150.0
#define BETWEEN_CYCLES 200.0
#define SEGMENT_CYCLES 8.0

/* A multiprocessor has so many of a sweep's strips, and starting one takes as long as so many rows.
 */
#define SWEEP_STRIPS 10
#define SWEEP_START_ROWS 48

/* Words from a sample to the next of its component, if whole planes can be filtered as they lie
 * between @ends; else 0. */
static gint
find_step (const GcfEnds *ends, const GcfGroup *group)
{
  const GcfLayout *layout = ends->layout;
  const GcfFormat *format = &layout->format;
  const GcfComponent *first = &format->components[layout->channels[group->channels[0]].component];
  const gint step = first->step / gcf_format_sample_bytes (format);
  gint n_sharing = 0;

  if (step == 1 || (!ends->unpacks && !ends->packs))
    return 1;
  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++) {
    const GcfComponent *other = &format->components[i];

    n_sharing += other->plane == first->plane && other->step == first->step;
  }
  for (gint i = 1; i < group->n_channels; i++) {
    if (group->taps[i] != group->taps[0])
      return 0;
  }
  return ends->unpacks && ends->packs && n_sharing == step ? step : 0;
}

/* The worst over the group's channels; INFINITY if one of them lacks the terms. */
static GcfCudaTensorErrors
find_errors (const GcfGroup *group, const GcfCudaTensorShape *shape)
{
  GcfCudaTensorErrors worst = { 0 };

  for (gint i = 0; i < group->n_channels; i++) {
    if (shape->rank > (group->factors[i] ? group->factors[i]->rank : 0))
      return (GcfCudaTensorErrors){ INFINITY, INFINITY, 0 };
    if (i > 0 && group->taps[i] == group->taps[i - 1])
      continue;

    const GcfCudaTensorErrors own =
        gcf_cuda_tensor_errors (shape, group->taps[i], group->factors[i]);
    worst = (GcfCudaTensorErrors){ MAX (worst.whole, own.whole), MAX (worst.split, own.split),
      MAX (worst.magnitude, own.magnitude) };
  }
  return worst;
}

static gboolean
is_exact_enough (const GcfEnds *ends, GcfCudaTensorErrors errors, gboolean split)
{
  const GcfLayout *layout = ends->layout;
  const gdouble codes = ends->gain * (layout->format.max_code + 1) / 2;
  const gboolean has_codes = ends->unpacks && ends->packs;

  /* The constant need not be a whole code. */
  if (layout->border == GCF_BORDER_CONSTANT)
    errors.whole += 0x1p-12 * errors.magnitude;
  if (!split)
    return has_codes && layout->format.max_code <= MAX_EXACT_CODE &&
        codes * errors.whole <= GCF_MAX_CODE_ERROR;
  return errors.split <= MAX_FLOAT_ERROR * errors.magnitude ||
      (has_codes && codes * errors.split <= GCF_MAX_CODE_ERROR);
}

static gdouble
count_low_rank_cycles (
    const GcfCudaTensorShape *shape, gint height, gdouble product, gboolean split)
{
  const GcfCudaBand *band = &shape->band;
  const gdouble halves = split ? 2 : 1, products = product * (split ? 3 : 1);
  const gdouble row =
      band->n_segments * (4 * band->segment_blocks * products + halves * SEGMENT_CYCLES);
  const gdouble span = 8.0 * band->n_segments * band->segment_blocks;

  return WRITING_CYCLES +
      (1 + (gdouble) shape->height / height) *
      (halves * STAGING_CYCLES * (1 + span / 256) + shape->rank * row) +
      shape->rank * (halves * BETWEEN_CYCLES + 8 * gcf_cuda_column_blocks (shape) * products);
}

static gdouble
count_cycles (const GcfCudaLimits *limits, const GcfLayout *layout, const GcfCudaTensorShape *shape,
    gint height, gboolean split)
{
  const gdouble product = limits->product_cycles;
  const GcfCudaBand *band = &shape->band;

  if (shape->path == GCF_PATH_TENSOR) {
    const gint n_pairs = (band->segment_blocks + 1) / 2;

    return DENSE_CYCLES + 8 * n_pairs * (shape->height | 1) * product;
  }
  if (shape->path == GCF_PATH_SWEEP) {
    const gdouble strip_rows = gcf_layout_count_samples (layout) /
        (GCF_CUDA_SWEEP_STRIP * SWEEP_STRIPS * limits->n_multiprocessors);
    const gdouble rows_read = 1 + (shape->height + SWEEP_START_ROWS) / MAX (strip_rows, 16);

    return SWEEP_CYCLES + rows_read * band->n_segments * (SWEEP_SEGMENT_CYCLES + 16 * product) +
        8 * gcf_cuda_column_blocks (shape) * product;
  }
  return count_low_rank_cycles (shape, height, product, split);
}

static gdouble
estimate (const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group,
    const GcfCudaTensorShape *shape, gboolean split)
{
  const gboolean two_passes = shape->path == GCF_PATH_LOW_RANK;
  const gdouble n_words =
      (gdouble) group->width * group->height * group->n_channels * (shape->step == 4 ? 4.0 / 3 : 1);
  const gint word = gcf_format_sample_bytes (&ends->layout->format);
  const gint bytes = (ends->unpacks ? word : 4) + (ends->packs ? word : 4) +
      two_passes * shape->rank * (split ? 8 : 2);
  const gdouble cycles = count_cycles (limits, ends->layout, shape, group->height, split) +
      (gcf_cuda_tensor_spike (shape, group->factors[0]) ? MIXING_CYCLES : 0);
  const gdouble computing =
      n_words / PATCH_WORDS * cycles / limits->cycles_a_us / limits->n_multiprocessors;

  /* The planes of a frame mostly share their launches. */
  const gdouble launches = (1 + two_passes) * (group->channels[0] == 0 ? 1 : 0.25);

  return launches * GCF_CUDA_LAUNCH_US +
      MAX (computing, gcf_cuda_price_bytes (limits, n_words * bytes));
}

static gboolean
fits (const GcfCudaLimits *limits, const GcfCudaTensorShape *shape, gboolean split)
{
  if (shape->path == GCF_PATH_LOW_RANK)
    return MAX (shape->width, shape->height) <= GCF_LONGEST_SUM &&
        gcf_cuda_tensor_shared_bytes (shape, split) <= limits->shared_bytes;
  return !split &&
      (shape->path == GCF_PATH_SWEEP ? gcf_cuda_tensor_sweep_takes (shape)
                                     : gcf_cuda_tensor_dense_takes (shape));
}

static void
offer (const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group,
    GcfCudaTensorShape shape, GArray *routes)
{
  /* The errors take a pass over the taps. */
  if (!fits (limits, &shape, FALSE))
    return;

  const GcfCudaTensorErrors errors = find_errors (group, &shape);
  for (gint split = 0; split < 2; split++) {
    const GcfCudaTensorVariant variant = { .parts = { (guint8) shape.step, (guint8) shape.rank,
                                               (guint8) split,
                                               shape.rank == 0 && shape.band.segment_blocks > 3 } };
    const GcfRoute route = { shape.path, shape.width, shape.height, variant.number,
      estimate (limits, ends, group, &shape, split) };

    if (is_exact_enough (ends, errors, split) && fits (limits, &shape, split))
      g_array_append_val (routes, route);
  }
}

void
gcf_cuda_list_tensor_routes (
    const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const GcfTaps *taps = group->taps[0];
  const gint step = find_step (ends, group);

  if (limits->product_cycles == 0 || step == 0 || !isfinite (gcf_layout_peak (ends->layout)))
    return;
  offer (limits, ends, group, gcf_cuda_tensor_shape (taps, GCF_PATH_TENSOR, step, 0), routes);
  offer (limits, ends, group, gcf_cuda_tensor_shape (taps, GCF_PATH_SWEEP, step, 1), routes);

  /* Its bands would be mostly zeros. */
  if (step > 2 && gcf_cuda_split_period (ends->layout) > 0)
    return;
  for (gint rank = 1; rank <= GCF_MAX_RANK; rank++)
    offer (
        limits, ends, group, gcf_cuda_tensor_shape (taps, GCF_PATH_LOW_RANK, step, rank), routes);
}
