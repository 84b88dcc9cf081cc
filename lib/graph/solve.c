/* The pass that solves on a periodic grid. Declared in pass.h. */

#include "lib/graph/pass.h"

/* For a back end that has no shorter way. */
static gboolean
solve_in_stages (GcfBackend *backend, const GcfSolution *solution, GcfForm *form, GError **error)
{
  const GcfTransform *transform = form->geometry.channels;
  const GcfPixels pixels = { .layout = form->layout };
  const gsize bytes = 2 * sizeof (gfloat) * gcf_transform_bins (transform);
  g_autoptr (GcfBlock) first = backend->funcs->alloc (backend, bytes, error);
  g_autoptr (GcfBlock) second = first ? backend->funcs->alloc (backend, bytes, error) : NULL;
  const GcfImage inputs = { GCF_BORDER_WRAP, 2, { solution->target, solution->pull } };

  if (!second ||
      !backend->funcs->forward (backend, &pixels, &inputs, 0, transform, first->data, error) ||
      (solution->arguments.has_pull &&
          !backend->funcs->forward (backend, &pixels, &inputs, 1, transform, second->data, error)))
    return FALSE;

  const GcfRect bins = { 0, 0, transform->spectrum_width, transform->spectrum_height };
  const gint pitch = 2 * bins.width;
  const GcfCall call = { &solution->arguments,
    { { first->data, .pitch = pitch }, { second->data, .pitch = pitch },
        { solution->kernel, .pitch = pitch } },
    &bins, 1 };

  return backend->funcs->call (backend, &gcf_solve_function, &call, error) &&
      backend->funcs->inverse (backend, transform, first->data, solution->x.data, error) &&
      (!solution->arguments.wants_blur ||
          backend->funcs->inverse (backend, transform, second->data, solution->blur.data, error));
}

gboolean
gcf_solve (GcfEngine *engine, const GcfPass *pass, GError **error)
{
  GcfBackend *backend = engine->backend;
  GcfOperand *planes = pass->inputs[0];
  GcfBlock *const *kernel =
      gcf_cache_get_spectra (engine->cache, planes->form, *pass->chain.kernels, error);

  if (!kernel || !gcf_operand_allocate (planes, backend, error))
    return FALSE;

  const GcfSolveArguments *solve = pass->arguments;
  const GcfRaster *rasters = planes->image.rasters;
  const GcfSolution solution = {
    .arguments = *solve,
    .kernel = kernel[0]->data,
    .target = solve->has_pull ? rasters[GCF_SOLVE_BLUR] : pass->inputs[1]->image.rasters[0],
    .pull = rasters[GCF_SOLVE_PULL],
    .blur = rasters[GCF_SOLVE_BLUR],
    .x = rasters[GCF_SOLVE_X],
  };

  if (backend->funcs->solves && backend->funcs->solves (backend, rasters->height))
    return backend->funcs->solve (backend, &solution, error);
  return solve_in_stages (backend, &solution, planes->form, error);
}
