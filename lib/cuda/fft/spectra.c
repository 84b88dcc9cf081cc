/* Whole spectra: cuFFT, between kernels of our own that pad and multiply. */

#include "lib/cuda/private.h"

/* A frame needs at most ten plans. The rest let a kernel that swings in size reuse them. */
#define MAX_PLANS 24

typedef struct {
  cufftType type;
  GcfAxes axes;
  gint width, height;
  cufftHandle handle;
  gsize work_bytes;
} Plan;

/* cuFFT is fastest on lengths that are mostly twos, well beyond what being smallest saves.
 * The coarse steps also spare a growing kernel most replanning. */
gint
gcf_cuda_fast_length (gint least)
{
  static const gint mantissas[] = { 32, 36, 40, 45, 48, 54 };

  /* The mantissas have six bits, so smaller units fall short. */
  for (gint unit = 1 << (g_bit_storage (MAX (least, 32)) - 6);; unit *= 2) {
    for (guint i = 0; i < G_N_ELEMENTS (mantissas); i++) {
      const gint length = unit * mantissas[i];

      /* An odd mantissa pays at 1440, but 2880 is slower than 3072. */
      if (length >= least && (mantissas[i] % 2 == 0 || length <= 1440))
        return length;
    }
  }
}

static void
plan_free (gpointer data)
{
  if (cufftDestroy (((Plan *) data)->handle) != CUFFT_SUCCESS)
    g_debug ("cuFFT could not destroy a plan.");
  g_free (data);
}

void
gcf_cuda_free_plans (GcfCuda *cuda)
{
  g_queue_clear_full (&cuda->plans, plan_free);
}

static cufftResult
shape_plan (Plan *plan)
{
  long long width = plan->width, height = plan->height, both[] = { height, width };

  if (plan->axes == GCF_AXES_BOTH)
    return cufftMakePlanMany64 (
        plan->handle, 2, both, NULL, 1, 0, NULL, 1, 0, plan->type, 1, &plan->work_bytes);
  if (plan->axes == GCF_AXES_ROWS)
    return cufftMakePlanMany64 (
        plan->handle, 1, &width, NULL, 1, 0, NULL, 1, 0, plan->type, height, &plan->work_bytes);

  /* Strides only count where the embedding sizes are given too. */
  long long bins = height / 2 + 1;
  const gboolean forward = plan->type == CUFFT_R2C;
  return cufftMakePlanMany64 (plan->handle, 1, &height, forward ? &height : &bins, width, 1,
      forward ? &bins : &height, width, 1, plan->type, width, &plan->work_bytes);
}

static Plan *
get_plan (GcfCuda *cuda, cufftType type, const GcfTransform *transform, GError **error)
{
  for (GList *link = cuda->plans.head; link; link = link->next) {
    Plan *plan = link->data;

    if (plan->type == type && plan->axes == transform->axes && plan->width == transform->width &&
        plan->height == transform->height) {
      g_queue_unlink (&cuda->plans, link);
      g_queue_push_head_link (&cuda->plans, link);
      return plan;
    }
  }

  Plan plan = { type, transform->axes, transform->width, transform->height };
  if (!gcf_cufft_check (cufftCreate (&plan.handle), "planning", error))
    return NULL;

  /* Work areas come from the scratch pool, so that all the plans share them. */
  const gboolean ok =
      gcf_cufft_check (cufftSetAutoAllocation (plan.handle, FALSE), "planning", error) &&
      gcf_cufft_check (shape_plan (&plan), "planning", error) &&
      gcf_cufft_check (cufftSetStream (plan.handle, cuda->compute), "planning", error);
  Plan *made = g_memdup2 (&plan, sizeof plan);
  if (!ok) {
    plan_free (made);
    return NULL;
  }
  if (cuda->plans.length == MAX_PLANS) {
    gcf_cuda_note (cudaStreamSynchronize (cuda->compute), "finishing with a plan");
    plan_free (g_queue_pop_tail (&cuda->plans));
  }
  g_queue_push_head (&cuda->plans, made);
  return made;
}

static gboolean
run_plan (GcfCuda *cuda, cufftType type, const GcfTransform *transform, gfloat *real,
    gfloat *spectrum, GError **error)
{
  const Plan *plan = get_plan (cuda, type, transform, error);
  g_autoptr (GcfBlock) work = NULL;

  if (!plan)
    return FALSE;
  if (plan->work_bytes > 0) {
    work = gcf_pool_take (cuda->scratch, plan->work_bytes, error);
    if (!work ||
        !gcf_cufft_check (cufftSetWorkArea (plan->handle, work->data), "transforming", error))
      return FALSE;
  }
  return gcf_cufft_check (type == CUFFT_R2C
          ? cufftExecR2C (plan->handle, real, (cufftComplex *) spectrum)
          : cufftExecC2R (plan->handle, (cufftComplex *) spectrum, real),
      "transforming", error);
}

static GcfBlock *
take_padded (GcfCuda *cuda, const GcfTransform *transform, GError **error)
{
  return gcf_pool_take (
      cuda->scratch, sizeof (gfloat) * transform->width * transform->height, error);
}

/* Whether padding @raster would only copy it. */
static gboolean
fills (const GcfRaster *raster, const GcfTransform *transform)
{
  return raster->width == transform->width && raster->pitch == transform->width &&
      raster->height == transform->height && raster->scale == 1 &&
      transform->margin_x.before == 0 && transform->margin_y.before == 0;
}

gboolean
gcf_cuda_forward (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, gint channel,
    const GcfTransform *transform, gfloat *spectrum, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);

  if (image && fills (&image->rasters[channel], transform))
    return run_plan (cuda, CUFFT_R2C, transform, image->rasters[channel].data, spectrum, error);

  g_autoptr (GcfBlock) padded = take_padded (cuda, transform, error);
  const GcfConvolution ends = { *pixels, image };
  GcfCudaWork work;

  gcf_cuda_work_init (&work, &ends);
  GcfCudaLane *lane = gcf_cuda_work_add (&work, &ends, channel, 1);

  /* It may be a padded image, which is larger than the channel. */
  if (image) {
    lane->width = image->rasters[channel].width;
    lane->height = image->rasters[channel].height;
  }
  return padded &&
      gcf_cuda_check (
          gcf_cuda_launch_pad (&work, transform, padded->data, cuda->compute), "padding", error) &&
      run_plan (cuda, CUFFT_R2C, transform, padded->data, spectrum, error);
}

GcfBlock *
gcf_cuda_transform_taps (
    GcfBackend *backend, const GcfTaps *taps, const GcfTransform *transform, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  GcfCudaTaps device;
  g_autoptr (GcfBlock) uploaded = gcf_cuda_upload_taps (cuda, taps, &device, error);
  g_autoptr (GcfBlock) padded = uploaded ? take_padded (cuda, transform, error) : NULL;
  g_autoptr (GcfBlock) spectrum = padded
      ? gcf_pool_take (cuda->prepared, 2 * sizeof (gfloat) * gcf_transform_bins (transform), error)
      : NULL;
  const gboolean ok = spectrum &&
      gcf_cuda_check (gcf_cuda_launch_place_taps (&device, transform, padded->data, cuda->compute),
          "padding a kernel", error) &&
      run_plan (cuda, CUFFT_R2C, transform, padded->data, spectrum->data, error) &&
      gcf_cuda_seal (cuda, spectrum, error);

  return ok ? g_steal_pointer (&spectrum) : NULL;
}

gboolean
gcf_cuda_multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error)
{
  return gcf_cuda_check (gcf_cuda_launch_multiply (
                             sum, spectra, kernels, n_terms, n_bins, gcf_cuda (backend)->compute),
      "multiplying", error);
}

gboolean
gcf_cuda_inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
    gfloat *padded, GError **error)
{
  return run_plan (gcf_cuda (backend), CUFFT_C2R, transform, padded, spectrum, error);
}

gboolean
gcf_cuda_solves (const GcfBackend *backend, gint height)
{
  return gcf_cuda_can_launch_solve (height, &((const GcfCuda *) backend)->limits);
}

gboolean
gcf_cuda_solve (GcfBackend *backend, const GcfSolution *solution, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  const GcfSolveArguments *solve = &solution->arguments;
  const GcfTransform one = { GCF_AXES_ROWS, solve->width, solve->height };
  const GcfTransform two = { GCF_AXES_ROWS, one.width, 2 * one.height };
  const gsize plane_floats = (gsize) 2 * (solve->width / 2 + 1) * solve->height;
  g_autoptr (GcfBlock) rows =
      gcf_pool_take (cuda->scratch, 2 * plane_floats * sizeof (gfloat), error);

  if (!rows)
    return FALSE;

  gfloat *first = rows->data, *second = first + plane_floats;
  return (solve->has_pull
                 ? run_plan (cuda, CUFFT_R2C, &two, solution->pull.data, first, error)
                 : run_plan (cuda, CUFFT_R2C, &one, solution->target.data, second, error)) &&
      gcf_cuda_check (gcf_cuda_launch_solve (solution, first, &cuda->limits, cuda->compute),
          "solving", error) &&
      (solve->wants_blur ? run_plan (cuda, CUFFT_C2R, &two, solution->blur.data, first, error)
                         : run_plan (cuda, CUFFT_C2R, &one, solution->x.data, second, error));
}
