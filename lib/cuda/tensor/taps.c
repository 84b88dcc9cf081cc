#include "lib/cuda/tensor/taps.h"

/* As parts of the largest that a value can be: rounding it to half precision; the truncations of a
 * tensor core's longest sum; and all that splitting leaves. */
#define HALF_ROUNDING 0x1p-12
#define TRUNCATION 0x1p-15
#define SPLIT_ROUNDING 0x1p-21

/* Loading a segment's samples costs about as much as this many of its blocks. */
#define SEGMENT_START_BLOCKS 2

/* @before and @after are the taps' reach in words. */
static GcfCudaBand
choose_band (GcfPath path, gint before, gint after)
{
  if (path == GCF_PATH_SWEEP) {
    const gint left = 8 * divide_up (before, 8);

    return (GcfCudaBand){ left, 1 + divide_up (left + after, GCF_CUDA_SWEEP_STRIP),
      GCF_CUDA_SWEEP_STRIP / 8 };
  }

  const gint left = 4 * divide_up (before, 4), n_blocks = 1 + divide_up (left + after, 8);
  GcfCudaBand best = { left, 1, MAX (n_blocks, 2) };
  gint least = G_MAXINT;

  for (gint blocks = GCF_CUDA_MIN_SEGMENT;
       path == GCF_PATH_LOW_RANK && blocks <= GCF_CUDA_MAX_SEGMENT; blocks++) {
    const gint n_segments = divide_up (n_blocks, blocks);

    if (n_segments * (blocks + SEGMENT_START_BLOCKS) < least) {
      least = n_segments * (blocks + SEGMENT_START_BLOCKS);
      best = (GcfCudaBand){ left, n_segments, blocks };
    }
  }
  return best;
}

GcfCudaTensorShape
gcf_cuda_tensor_shape (const GcfTaps *taps, GcfPath path, gint step, gint rank)
{
  const GcfSpan reach = gcf_taps_reach_x (taps);
  const gint spread = gcf_cuda_tensor_spread (path, step);
  GcfCudaBand band = choose_band (path, reach.before * spread, reach.after * spread);

  band.left *= step / spread;
  return (GcfCudaTensorShape){ path, step, rank, taps->width, taps->height, reach,
    gcf_taps_reach_y (taps), band };
}

gdouble
gcf_cuda_tensor_spike (const GcfCudaTensorShape *shape, const GcfFactors *factors)
{
  return shape->path == GCF_PATH_SWEEP && factors ? factors->spike : 0;
}

static gdouble
sum_magnitudes (const gdouble *values, gsize count)
{
  gdouble sum = 0;

  for (gsize i = 0; i < count; i++)
    sum += fabs (values[i]);
  return sum;
}

static gdouble
find_peak (const gdouble *values, gsize count)
{
  gdouble peak = G_MINFLOAT;

  for (gsize i = 0; i < count; i++)
    peak = MAX (peak, fabs (values[i]));
  return peak;
}

/* Convolving reads taps backwards. */
static void
scale_reversed (gfloat *weights, const gdouble *values, gsize count, gdouble scale)
{
  for (gsize i = 0; i < count; i++)
    weights[i] = (gfloat) (scale * values[count - 1 - i]);
}

gfloat *
gcf_cuda_tensor_weights (const GcfCudaTensorShape *shape, const GcfTaps *taps,
    const GcfFactors *factors, GcfCudaTensorScales *scales, gsize *n_weights)
{
  const gsize width = taps->width, height = taps->height, rank = shape->rank;
  gdouble row_sums[GCF_MAX_RANK], peak = rank ? 0 : find_peak (taps->values, width * height);

  *n_weights = rank ? rank * (width + height) : width * height;
  gfloat *weights = g_new (gfloat, *n_weights);

  /* A row's sums are scaled back into the samples' range, and its column makes up for that. */
  for (gsize term = 0; term < rank; term++) {
    row_sums[term] = sum_magnitudes (factors->rows[term], width);
    peak = fmax (peak, row_sums[term] * find_peak (factors->columns[term], height));
  }
  *scales = (GcfCudaTensorScales){ .scale = (gfloat) (peak / GCF_CUDA_TENSOR_PEAK) };
  if (rank == 0)
    scale_reversed (weights, taps->values, width * height, GCF_CUDA_TENSOR_PEAK / peak);
  for (gsize term = 0; term < rank; term++) {
    scales->row_scales[term] = (gfloat) (1 / (GCF_CUDA_TENSOR_PEAK * row_sums[term]));
    scale_reversed (weights + term * width, factors->rows[term], width, GCF_CUDA_TENSOR_PEAK);
    scale_reversed (weights + rank * width + term * height, factors->columns[term], height,
        row_sums[term] * GCF_CUDA_TENSOR_PEAK / peak);
  }
  return weights;
}

/* Sums of magnitudes: of some weights, and of what they lose in half precision. */
typedef struct {
  gdouble all, lost;
} Rounding;

static Rounding
round_weights (const gfloat *weights, gsize count, gdouble scale)
{
  const guint32 dropped = 1 << 13; /* the bits that a half lacks */
  Rounding sums = { 0 };

  for (gsize i = 0; i < count; i++) {
    guint32 bits;
    gfloat rounded;

    memcpy (&bits, &weights[i], sizeof bits);
    bits = (bits + dropped / 2) & ~(dropped - 1);
    memcpy (&rounded, &bits, sizeof rounded);
    sums.all += scale * fabsf (weights[i]);
    sums.lost += scale * fabsf (weights[i] - rounded);
  }
  return sums;
}

GcfCudaTensorErrors
gcf_cuda_tensor_errors (
    const GcfCudaTensorShape *shape, const GcfTaps *taps, const GcfFactors *factors)
{
  const gsize width = taps->width, height = taps->height, rank = shape->rank;
  GcfCudaTensorScales scales;
  gsize n_weights;
  g_autofree gfloat *weights = gcf_cuda_tensor_weights (shape, taps, factors, &scales, &n_weights);

  if (rank == 0) {
    const Rounding sums = round_weights (weights, n_weights, scales.scale);

    return (GcfCudaTensorErrors){ sums.lost + TRUNCATION * sums.all, SPLIT_ROUNDING * sums.all,
      sums.all };
  }

  const gdouble residue = factors->residues[gcf_cuda_tensor_spike (shape, factors) ? 1 : rank - 1];
  GcfCudaTensorErrors errors = { residue, residue, factors->magnitude };
  for (gsize term = 0; term < rank; term++) {
    const Rounding row = round_weights (weights + term * width, width, scales.row_scales[term]);
    const Rounding column =
        round_weights (weights + rank * width + term * height, height, scales.scale);

    errors.whole += column.lost + column.all * (row.lost + HALF_ROUNDING + TRUNCATION);
    errors.split += column.all * 2 * SPLIT_ROUNDING;
  }
  return errors;
}
