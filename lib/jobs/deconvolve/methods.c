/* The iterations of the two methods. Declared in grid.h. */
#include "lib/jobs/deconvolve/grid.h"
#include "lib/jobs/deconvolve/richardson-lucy.h"
#include "lib/jobs/deconvolve/total-variation.h"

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

    const GcfTvArguments arguments = { grid->x.seen, grid->y.seen, i + 1 == iterations };
    gcf_job_pointwise (run->job, i == 1 ? &gcf_tv_first_function : &gcf_tv_later_function,
        &arguments, GCF_IMAGES (planes, observed, blur_sum, across, down, next_across, next_down),
        NULL, 0);
    swap (&across, &next_across);
    swap (&down, &next_down);
    if (!gcf_restoration_continue (run, grid, error))
      return NULL;
  }
}

GcfOperand *
gcf_richardson_lucy (GcfRestoration *run, const GcfGrid *grid, GcfOperand *observed,
    guint iterations, GError **error)
{
  const gint n_bands = divide_up (grid->y.length, GCF_PRODUCT_BAND);
  g_autoptr (GcfOperand) sums = gcf_operand_ref (gcf_job_new_floats (run->job, 2 * n_bands, 1, 1));
  g_autoptr (GcfOperand) estimate = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) guess = gcf_grid_new_image (grid);
  g_autoptr (GcfOperand) step_before = NULL;
  GcfOperand *seen = gcf_job_new_image (run->job, grid->form);
  GcfRlArguments arguments = { grid->x.seen, grid->y.seen, gcf_kernel_get_taps (grid->blur)->height,
    grid->kernel_scale };

  gcf_job_pointwise (run->job, &gcf_rl_start_function, &arguments,
      GCF_IMAGES (seen, guess, estimate, observed), NULL, 0);
  g_autoptr (GcfOperand) weight = gcf_operand_ref (gcf_job_filter (run->job, seen, grid->mirrored));

  for (guint i = 1;; i++) {
    GcfOperand *ratio = gcf_job_filter (run->job, guess, grid->blur);

    gcf_job_pointwise (
        run->job, &gcf_rl_ratio_function, &arguments, GCF_IMAGES (ratio, observed), NULL, 0);
    GcfOperand *step = gcf_job_filter (run->job, ratio, grid->mirrored);
    gcf_job_pointwise (
        run->job, &gcf_rl_step_function, &arguments, GCF_IMAGES (guess, step, weight), NULL, 0);

    arguments.extrapolates = i > 1 && i < iterations;
    if (arguments.extrapolates) {
      GcfOperand *const *images = GCF_IMAGES (step, step_before, sums);

      gcf_job_for_items (
          run->job, &gcf_rl_multiply_function, &(GcfProductArguments){ 0 }, images, n_bands);
      gcf_job_for_items (run->job, &gcf_rl_sum_function, &(GcfProductArguments){ 0 }, images, 1);
    }
    gcf_job_pointwise (run->job, &gcf_rl_guess_function, &arguments,
        GCF_IMAGES (estimate, guess, step, sums), NULL, 0);
    if (i == iterations)
      return g_steal_pointer (&estimate);

    g_clear_pointer (&step_before, gcf_operand_unref);
    step_before = gcf_operand_ref (step);
    if (!gcf_restoration_continue (run, grid, error))
      return NULL;
  }
}
