#include "lib/graph/fill.h"
#include "lib/graph/pass.h"

#define FAINTEST_MIX 1e-30f

struct GcfJob {
  GcfEngine *engine;
  const gchar *label;
  gboolean timed;
  guint64 serial;
  const gchar *path, *strategy; /* for the stats */
  const GcfForm *counted;       /* or NULL */
  GcfPass *first, *last;
  GSList *images; /* of gcf_job_new_image() */
};

GcfJob *
gcf_job_new (GcfEngine *engine, const gchar *label, gboolean timed)
{
  GcfJob *job = g_new (GcfJob, 1);

  g_rec_mutex_lock (&engine->lock);
  *job = (GcfJob){ engine, label, timed, ++engine->n_jobs, gcf_path_name (GCF_PATH_STAGED), "" };
  return job;
}

void
gcf_job_discard (GcfJob *job)
{
  g_slist_free_full (job->images, (GDestroyNotify) gcf_operand_unref);
  for (GcfPass *next; job->first; job->first = next) {
    next = job->first->next;
    gcf_pass_free (job->first);
  }
  g_rec_mutex_unlock (&job->engine->lock);
  g_free (job);
}

/* Filling is a job of its own, which runs first. */
static gboolean
fill_frames (GcfPass *pass, GError **error)
{
  for (; pass; pass = pass->next) {
    for (gint i = 0;
         pass->kind == GCF_PASS_BLEND && pass->output->form->layout.fills && i < pass->n_items;
         i++) {
      GcfWeightedFrame *share = (GcfWeightedFrame *) pass->arguments + i;

      share->frame = gcf_frame_get_filled (share->frame, error);
      if (!share->frame)
        return FALSE;
    }
    if (!pass->frame || !(pass->output ? pass->output : pass->inputs[0])->form->layout.fills)
      continue;

    GcfFrame *filled = gcf_frame_get_filled (pass->frame, error);
    if (!filled)
      return FALSE;

    /* A float that was not finite stays so, by a mix that is too small to change any other. */
    if (pass->kind == GCF_PASS_PACK && filled != pass->frame &&
        filled->format.type == GCF_SAMPLE_F32)
      pass->levels.mix = MAX (pass->levels.mix, FAINTEST_MIX);
    else
      pass->frame = filled;
  }
  return TRUE;
}

gboolean
gcf_job_run (GcfJob *job, GError **error)
{
  GcfEngine *engine = job->engine;
  gboolean ok =
      fill_frames (job->first, error) && gcf_engine_begin (engine, job->label, job->timed, error);

  g_clear_slist (&job->images, (GDestroyNotify) gcf_operand_unref);
  if (ok) {
    ok = gcf_evaluate (engine, g_steal_pointer (&job->first), &job->path, error);
    if (ok && job->counted)
      gcf_engine_count_frame (engine, job->path, job->strategy, job->counted, job->timed);
    gcf_engine_end (engine);
  }
  gcf_job_discard (job);
  return ok;
}

void
gcf_job_count_frame (GcfJob *job, const GcfForm *form)
{
  job->counted = form;
}

void
gcf_job_name_strategy (GcfJob *job, const gchar *strategy)
{
  job->path = gcf_path_name (GCF_PATH_DIRECT);
  job->strategy = strategy;
}

gboolean
gcf_job_can_read (const GcfJob *job, const GcfOperand *operand)
{
  return operand->block || operand->job == job->serial;
}

/* One allocation, with the lists of inputs and kernels. */
static GcfPass *
add_pass (GcfJob *job, GcfPassKind kind, GcfOperand *const *inputs, guint n_inputs, GcfChain chain)
{
  GcfPass *pass = g_malloc (sizeof *pass + (n_inputs + chain.length) * sizeof (gpointer));
  GcfOperand **operands = (GcfOperand **) (pass + 1);
  GcfKernel **kernels = (GcfKernel **) (operands + n_inputs);

  *pass = (GcfPass){ kind, .inputs = operands, .n_inputs = n_inputs,
    .chain = { kernels, chain.length } };
  for (guint i = 0; i < n_inputs; i++)
    operands[i] = gcf_operand_ref (inputs[i]);
  for (guint i = 0; i < chain.length; i++)
    kernels[i] = chain.kernels[i];
  *(job->last ? &job->last->next : &job->first) = pass;
  job->last = pass;
  return pass;
}

static GcfOperand *
add_output (GcfJob *job, GcfPass *pass, GcfForm *form, GcfExtent extent)
{
  pass->output = gcf_operand_new (form, extent);
  pass->output->job = job->serial;
  return pass->output;
}

#define NO_KERNELS ((GcfChain){ NULL, 0 })

GcfOperand *
gcf_job_unpack (GcfJob *job, GcfFrame *frame, GcfForm *form)
{
  GcfPass *pass = add_pass (job, GCF_PASS_UNPACK, NULL, 0, NO_KERNELS);

  pass->frame = frame;
  return add_output (job, pass, form, GCF_EXTENT_FRAME);
}

GcfOperand *
gcf_job_blend (GcfJob *job, const GcfWeightedFrame *shares, guint n_shares, GcfForm *form)
{
  GcfPass *pass = add_pass (job, GCF_PASS_BLEND, NULL, 0, NO_KERNELS);

  pass->arguments = g_memdup2 (shares, n_shares * sizeof *shares);
  pass->n_items = (gint) n_shares;
  return add_output (job, pass, form, GCF_EXTENT_FRAME);
}

void
gcf_job_pack (GcfJob *job, GcfOperand *image, GcfFrame *source, const GcfLevels *levels,
    const GcfTarget *target)
{
  GcfPass *pass = add_pass (job, GCF_PASS_PACK, &image, 1, NO_KERNELS);

  pass->frame = source;
  pass->levels = *levels;
  pass->target = target;
}

GcfOperand *
gcf_job_convolve (GcfJob *job, GcfOperand *image, GcfChain chain)
{
  if (chain.length == 0)
    chain = (GcfChain){ &job->engine->identity, 1 };
  return add_output (
      job, add_pass (job, GCF_PASS_CONVOLVE, &image, 1, chain), image->form, GCF_EXTENT_FRAME);
}

GcfOperand *
gcf_job_filter (GcfJob *job, GcfOperand *image, GcfKernel *kernel)
{
  return gcf_job_convolve (job, image, (GcfChain){ &kernel, kernel != NULL });
}

GcfOperand *
gcf_job_new_image (GcfJob *job, GcfForm *form)
{
  GcfOperand *image = gcf_operand_new (form, GCF_EXTENT_FRAME);

  image->job = job->serial;
  job->images = g_slist_prepend (job->images, image);
  return image;
}

GcfOperand *
gcf_job_new_floats (GcfJob *job, gint width, gint height, gint n_planes)
{
  g_autoptr (GcfForm) form = gcf_form_new_floats (width, height, n_planes, NULL);

  return gcf_job_new_image (job, form);
}

GcfOperand *
gcf_job_new_buffer (GcfJob *job, gsize size)
{
  GcfOperand *buffer = gcf_job_new_floats (job, 1, 1, 1);

  buffer->form->room = size;
  return buffer;
}

/* A device writes straight to page-locked memory, if some is to be had. */
GcfOperand *
gcf_job_new_result (GcfJob *job, gsize size)
{
  GcfOperand *buffer = gcf_job_new_buffer (job, size);
  g_autoptr (GcfBlock) pinned = gcf_engine_alloc_pinned (job->engine, size);

  if (pinned && gcf_block_wait (pinned, NULL)) {
    buffer->image = (GcfImage){ .n_rasters = 1, .rasters = { { pinned->data } } };
    buffer->block = g_steal_pointer (&pinned);
  }
  return buffer;
}

static GcfPass *
add_call (
    GcfJob *job, const GcfFunction *function, gconstpointer arguments, GcfOperand *const *images)
{
  guint n_images = 0;

  while (images && images[n_images])
    n_images++;

  GcfPass *pass = add_pass (job, GCF_PASS_CALL, images, n_images, NO_KERNELS);
  pass->function = function;
  pass->arguments = g_memdup2 (arguments, function->arguments_size);
  return pass;
}

void
gcf_job_pointwise (GcfJob *job, const GcfFunction *function, gconstpointer arguments,
    GcfOperand *const *images, const GcfRect *rects, gint n_rects)
{
  GcfPass *pass = add_call (job, function, arguments, images);

  pass->rects = rects;
  pass->n_rects = n_rects;
}

void
gcf_job_for_items (GcfJob *job, const GcfFunction *function, gconstpointer arguments,
    GcfOperand *const *images, guint n_items)
{
  if (n_items > 0)
    add_call (job, function, arguments, images)->n_items = (gint) n_items;
}

void
gcf_job_read (GcfJob *job, GcfOperand *image, gpointer host, gsize size)
{
  GcfPass *pass = add_pass (job, GCF_PASS_READ, &image, 1, NO_KERNELS);

  pass->host = host;
  pass->size = size;
}

void
gcf_job_set_gauge (GcfJob *job, GcfOperand *image)
{
  add_pass (job, GCF_PASS_GAUGE, &image, 1, NO_KERNELS);
}

void
gcf_job_solve (GcfJob *job, GcfKernel *kernel, GcfSolveWeights weights, GcfOperand *planes,
    GcfOperand *start, gboolean wants_blur)
{
  const GcfTransform *grid = planes->form->geometry.channels;
  const GcfSolveArguments solve = { weights, grid->width, grid->height, !start, wants_blur };
  GcfPass *pass = add_pass (job, GCF_PASS_SOLVE, (GcfOperand *[]){ planes, start }, start ? 2 : 1,
      (GcfChain){ &kernel, 1 });

  pass->arguments = g_memdup2 (&solve, sizeof solve);
}

GcfOperand *
gcf_job_transform (GcfJob *job, GcfOperand *image, GcfForm *form)
{
  return add_output (
      job, add_pass (job, GCF_PASS_TRANSFORM, &image, 1, NO_KERNELS), form, GCF_EXTENT_SPECTRUM);
}

GcfOperand *
gcf_job_multiply (GcfJob *job, GcfOperand *const *spectra, GcfKernel *const *kernels, guint n_terms)
{
  GcfPass *pass =
      add_pass (job, GCF_PASS_MULTIPLY, spectra, n_terms, (GcfChain){ kernels, n_terms });

  return add_output (job, pass, spectra[0]->form, GCF_EXTENT_SPECTRUM);
}

GcfOperand *
gcf_job_invert (GcfJob *job, GcfOperand *spectrum)
{
  return add_output (job, add_pass (job, GCF_PASS_INVERT, &spectrum, 1, NO_KERNELS), spectrum->form,
      GCF_EXTENT_PADDED);
}
