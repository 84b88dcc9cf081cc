/* Runs a job's passes. An unpack or a pack whose image nothing else wants may be folded into the
 * convolution or blend beside it, and then that image is never made. */

#include "lib/graph/pass.h"

/* One or more neighbouring passes that are run together. */
typedef struct {
  GcfEngine *engine;
  const GcfPass *unpack, *pass, *pack; /* the first and the last are NULL unless folded in */
  const GcfPlan *plan;
} Step;

static GcfPixels
pixels_of (const GcfOperand *image, const GcfPass *unpack, const GcfPass *pack)
{
  GcfPixels pixels = { .layout = image->form->layout };
  const GcfPass *reader = unpack ? unpack : pack;

  if (reader && reader->frame)
    pixels.source = reader->frame->planes;
  if (pack)
    pixels.levels = pack->levels;
  return pixels;
}

static gboolean
run_unpack (GcfEngine *engine, const GcfPass *pass, GError **error)
{
  GcfBackend *backend = engine->backend;
  const GcfPixels pixels = pixels_of (pass->output, pass, NULL);

  return gcf_operand_allocate (pass->output, backend, error) &&
      backend->funcs->unpack (backend, &pixels, &pass->output->image, error);
}

static gboolean
draw_packed (gpointer data, const GcfPlanes *planes, GError **error)
{
  const Step *step = data;
  GcfBackend *backend = step->engine->backend;
  const GcfOperand *image = step->pass->inputs[0];
  GcfPixels pixels = pixels_of (image, NULL, step->pass);

  pixels.target = *planes;
  return backend->funcs->pack (backend, &pixels, &image->image, error);
}

/* @planes is NULL unless a pack is folded in. */
static gboolean
draw_convolved (gpointer data, const GcfPlanes *planes, GError **error)
{
  const Step *step = data;
  GcfBackend *backend = step->engine->backend;
  GcfConvolution convolution = {
    .pixels = pixels_of (step->pass->output, step->unpack, step->pack),
    .input = step->unpack ? NULL : &step->pass->inputs[0]->image,
    .output = planes ? NULL : &step->pass->output->image,
    .n_groups = step->plan->n_groups,
    .groups = step->plan->groups,
  };

  if (step->plan->staged) {
    return gcf_spectra_convolve (step->engine, &convolution.pixels, convolution.input,
        step->pass->chain, step->pass->output, error);
  }
  if (planes)
    convolution.pixels.target = *planes;
  return (planes || gcf_operand_allocate (step->pass->output, backend, error)) &&
      backend->funcs->convolve (backend, &convolution, error);
}

/* Likewise. */
static gboolean
draw_blended (gpointer data, const GcfPlanes *planes, GError **error)
{
  const Step *step = data;
  GcfBackend *backend = step->engine->backend;
  GcfOperand *output = step->pass->output;
  const GcfWeightedFrame *shares = step->pass->arguments;
  g_autofree GcfBlendTerm *terms = g_new (GcfBlendTerm, step->pass->n_items);
  GcfPixels pixels = pixels_of (output, NULL, step->pack);
  gdouble sum = 0;

  for (gint i = 0; i < step->pass->n_items; i++) {
    terms[i] = (GcfBlendTerm){ shares[i].frame->planes, (gfloat) shares[i].weight };
    sum += shares[i].weight;
  }
  if (planes)
    pixels.target = *planes;
  else if (!gcf_operand_allocate (output, backend, error))
    return FALSE;
  for (gint i = 0; !planes && i < output->image.n_rasters; i++)
    output->image.rasters[i].outside *= (gfloat) sum;
  return backend->funcs->blend (
      backend, &pixels, terms, step->pass->n_items, planes ? NULL : &output->image, error);
}

static gboolean
fill_target (Step *step, const GcfPass *pack, GcfDrawFunc draw, GError **error)
{
  return gcf_target_fill (
      pack->target, step->engine, &pack->inputs[0]->form->layout.format, draw, step, error);
}

static gboolean
run_call (GcfBackend *backend, const GcfPass *pass, GError **error)
{
  GcfCall call = { pass->arguments, .rects = pass->rects, pass->n_rects, pass->n_items };
  gint n_rasters = 0;

  for (guint i = 0; i < pass->n_inputs; i++) {
    const GcfImage *image = &pass->inputs[i]->image;

    if (!gcf_operand_allocate (pass->inputs[i], backend, error))
      return FALSE;
    if (call.n_items > 0) {
      ((GcfImage *) pass->arguments)[i] = *image;
      continue;
    }
    g_assert (n_rasters + image->n_rasters <= GCF_MAX_RASTERS);
    memcpy (call.rasters + n_rasters, image->rasters, image->n_rasters * sizeof (GcfRaster));
    n_rasters += image->n_rasters;
  }

  const GcfRect whole = { 0, 0, call.rasters->width, call.rasters->height };
  if (!call.rects) {
    call.rects = &whole;
    call.n_rects = 1;
  }
  return backend->funcs->call (backend, pass->function, &call, error);
}

static gboolean
run_transform (const Step *step, GError **error)
{
  const GcfOperand *input = step->pass->inputs[0];
  const GcfPixels pixels = pixels_of (input, step->unpack, NULL);

  return gcf_spectra_transform (
      step->engine, &pixels, step->unpack ? NULL : &input->image, step->pass->output, error);
}

static gboolean
run_step (Step *step, GError **error)
{
  GcfEngine *engine = step->engine;
  const GcfPass *pass = step->pass;

  switch (pass->kind) {
    case GCF_PASS_UNPACK:
      return run_unpack (engine, pass, error);
    case GCF_PASS_BLEND:
      return step->pack ? fill_target (step, step->pack, draw_blended, error)
                        : draw_blended (step, NULL, error);
    case GCF_PASS_PACK:
      return fill_target (step, pass, draw_packed, error);
    case GCF_PASS_CONVOLVE:
      return step->pack ? fill_target (step, step->pack, draw_convolved, error)
                        : draw_convolved (step, NULL, error);
    case GCF_PASS_CALL:
      return run_call (engine->backend, pass, error);
    case GCF_PASS_READ:
      return engine->backend->funcs->read (
          engine->backend, pass->host, pass->inputs[0]->block->data, pass->size, error);
    case GCF_PASS_GAUGE:
      return gcf_engine_set_gauge (engine, pass->inputs[0]->block->data, error);
    case GCF_PASS_TRANSFORM:
      return run_transform (step, error);
    case GCF_PASS_MULTIPLY:
      return gcf_spectra_multiply (engine, pass->inputs, pass->chain, pass->output, error);
    case GCF_PASS_INVERT:
      return gcf_spectra_invert (engine, pass->inputs[0], pass->output, error);
    case GCF_PASS_SOLVE:
      return gcf_solve (engine, pass, error);
  }
  g_return_val_if_reached (FALSE);
}

/* Whether the output of @pass goes to the next pass, which is of @kind, and nowhere else. */
static gboolean
feeds_only (const GcfPass *pass, GcfPassKind kind)
{
  return pass->next && pass->next->kind == kind && pass->next->inputs[0] == pass->output &&
      g_atomic_int_get (&pass->output->refs) == 2;
}

/* @unpack is the pass before, if that could be folded in. */
static gboolean
plan_convolution (Step *step, const GcfPass *unpack, GError **error)
{
  const GcfPass *pack = feeds_only (step->pass, GCF_PASS_PACK) ? step->pass->next : NULL;
  const GcfEnds offered = {
    .layout = &step->pass->output->form->layout,
    .unpacks = unpack != NULL,
    .packs = pack && (!unpack || unpack->frame == pack->frame),
    .dithers = pack && pack->levels.dither,
    .gain = pack ? fabsf (pack->levels.gain) : INFINITY,
  };

  step->plan = gcf_cache_get_plan (step->engine->cache, &offered, step->pass->chain, TRUE, error);
  if (!step->plan)
    return FALSE;
  step->unpack = step->plan->unpacks ? unpack : NULL;
  step->pack = step->plan->packs ? pack : NULL;
  return TRUE;
}

/* Runs @first and any passes that are tied to it. Returns the last of them, or NULL. */
static const GcfPass *
run_next (GcfEngine *engine, const GcfPass *first, const gchar **path, GError **error)
{
  const gboolean may_fold = first->kind == GCF_PASS_UNPACK &&
      (feeds_only (first, GCF_PASS_CONVOLVE) || feeds_only (first, GCF_PASS_TRANSFORM));
  const GcfPass *unpack = may_fold ? first : NULL;
  Step step = { engine, .pass = may_fold ? first->next : first };

  if (step.pass->kind == GCF_PASS_CONVOLVE) {
    if (!plan_convolution (&step, unpack, error))
      return NULL;
    *path = step.plan->path;
  } else if (first->kind == GCF_PASS_BLEND) {
    if (feeds_only (first, GCF_PASS_PACK) &&
        engine->backend->funcs->reads_pixels (&first->output->form->layout))
      step.pack = first->next;
    *path = "blend";
  } else if (unpack && engine->backend->funcs->reads_pixels (&unpack->output->form->layout)) {
    step.unpack = unpack;
  }

  if ((!unpack || step.unpack || run_unpack (engine, unpack, error)) && run_step (&step, error))
    return step.pack ? step.pack : step.pass;

  /* Whoever keeps it must not take it for written. */
  if (step.pass->output)
    g_clear_pointer (&step.pass->output->block, gcf_block_unref);
  return NULL;
}

void
gcf_pass_free (GcfPass *pass)
{
  for (guint i = 0; i < pass->n_inputs; i++)
    gcf_operand_unref (pass->inputs[i]);
  g_clear_pointer (&pass->output, gcf_operand_unref);
  g_free (pass->arguments);
  g_free (pass);
}

gboolean
gcf_evaluate (GcfEngine *engine, GcfPass *passes, const gchar **path, GError **error)
{
  gboolean ok = TRUE;

  while (passes) {
    const GcfPass *last = ok ? run_next (engine, passes, path, error) : NULL;
    const GcfPass *end = last ? last->next : NULL;

    ok = last != NULL;
    for (GcfPass *next; passes != end; passes = next) {
      next = passes->next;
      gcf_pass_free (passes);
    }
  }
  return ok;
}
