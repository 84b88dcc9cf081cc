/* The iterations of the two methods. Declared in deconvolve-grid.h. */
#include "lib/jobs/deconvolve-grid.h"

/* Less would leave a bin that the blur removes with a divisor of 0. */
#define LEAST_SMOOTHNESS 1e-12

static void
swap (GcfOperand **a, GcfOperand **b)
{
  GcfOperand *first = *a;

  *a = *b;
  *b = first;
}

GcfOperand *
gcf_total_variation (GcfRestoration *run, const GcfGrid *grid, GcfOperand *observed,
    guint iterations, gdouble regularization, GError **error)
{
  const gdouble smoothness = regularization * GCF_TV_SLOPE_PENALTY / GCF_TV_BLUR_PENALTY;
  const GcfSolveWeights weights = { (gfloat) MAX (smoothness, LEAST_SMOOTHNESS),
    grid->kernel_scale };
  g_autoptr (GcfOperand) planes = gcf_operand_new (grid->planes, GCF_EXTENT_PADDED);
  g_autoptr (GcfOperand) blur_sum = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) across = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) down = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) next_across = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) next_down = gcf_grid_new_image (grid);

  for (guint i = 1;; i++) {
    gcf_job_solve (run->job, grid->blur, weights, planes, i == 1 ? observed : NULL, i < iterations);
    if (i == iterations)
      return g_steal_pointer (&planes);

    const GcfArguments arguments = { .tv_later = {
                                         grid->x.seen, grid->y.seen, i + 1 == iterations } };
    gcf_job_pointwise (run->job, i == 1 ? GCF_FUNCTION_TV_FIRST : GCF_FUNCTION_TV_LATER, &arguments,
        (GcfOperand *[]){ planes, observed, blur_sum, across, down, next_across, next_down, NULL },
        NULL, 0);
    swap (&across, &next_across);
    swap (&down, &next_down);
    if (!gcf_restoration_continue (run, grid, error))
      return NULL;
  }
}

static GcfOperand *
add_filtered (GcfJob *job, GcfOperand *image, GcfKernel *kernel)
{
  return gcf_job_convolve (job, image, (GcfChain){ &kernel, 1 });
}

GcfOperand *
gcf_richardson_lucy (GcfRestoration *run, const GcfGrid *grid, GcfOperand *observed,
    guint iterations, GError **error)
{
  const GcfFormat pair = gcf_format_float (2, 1);
  g_autoptr (GcfForm) pair_form = gcf_form_new_plain (&pair, NULL);
  g_autoptr (GcfOperand) products = gcf_operand_new (pair_form, GCF_EXTENT_FRAME);
  g_autoptr (GcfOperand) estimate = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) guess = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) step_before = NULL;
  GcfOperand *seen = gcf_job_new_image (run->job, grid->form);
  GcfArguments arguments = { .rl_step = { grid->x.seen, grid->y.seen,
                                 gcf_kernel_get_taps (grid->blur)->height, grid->kernel_scale } };

  gcf_job_pointwise (run->job, GCF_FUNCTION_RL_START, &arguments,
      (GcfOperand *[]){ seen, guess, estimate, observed, NULL }, NULL, 0);
  g_autoptr (GcfOperand) weight = gcf_operand_ref (add_filtered (run->job, seen, grid->mirrored));

  for (guint i = 1;; i++) {
    GcfOperand *ratio = add_filtered (run->job, guess, grid->blur);

    gcf_job_pointwise (run->job, GCF_FUNCTION_RL_RATIO, &arguments,
        (GcfOperand *[]){ ratio, observed, NULL }, NULL, 0);
    GcfOperand *step = add_filtered (run->job, ratio, grid->mirrored);
    gcf_job_pointwise (run->job, GCF_FUNCTION_RL_STEP, &arguments,
        (GcfOperand *[]){ guess, step, weight, NULL }, NULL, 0);

    arguments.rl_step.extrapolates = i > 1 && i < iterations;
    if (arguments.rl_step.extrapolates)
      gcf_job_sum_products (run->job, step, step_before, products);
    gcf_job_pointwise (run->job, GCF_FUNCTION_RL_GUESS, &arguments,
        (GcfOperand *[]){ estimate, guess, step, products, NULL }, NULL, 0);
    if (i == iterations)
      return g_steal_pointer (&estimate);

    g_clear_pointer (&step_before, gcf_operand_unref);
    step_before = gcf_operand_ref (step);
    if (!gcf_restoration_continue (run, grid, error))
      return NULL;
  }
}
