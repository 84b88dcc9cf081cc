#include "lib/graph/fill.h"
#include "lib/graph/pass.h"

#define FAINTEST_MIX 1e-30f

struct GcfJob {
  GcfEngine *engine;
  const gchar *label;
  gboolean timed;
  guint64 serial;
  const gchar *path;      /* for the stats */
  const GcfForm *counted; /* or NULL */
  GcfPass *first, *last;
  GSList *images; /* of gcf_job_new_image() */
};

GcfJob *
gcf_job_new (GcfEngine *engine, const gchar *label, gboolean timed)
{
  GcfJob *job = g_new (GcfJob, 1);

  g_rec_mutex_lock (&engine->lock);
  *job = (GcfJob){ engine, label, timed, ++engine->n_jobs, gcf_path_name (GCF_PATH_STAGED) };
  return job;
}

void
gcf_pass_free (GcfPass *pass)
{
  for (guint i = 0; i < pass->n_inputs; i++)
    gcf_operand_unref (pass->inputs[i]);
  g_clear_pointer (&pass->output, gcf_operand_unref);
  g_free (pass->details);
  g_free (pass);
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
      gcf_engine_count_frame (engine, job->path, job->counted, job->timed);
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
gcf_job_name_path (GcfJob *job, GcfPath path)
{
  job->path = gcf_path_name (path);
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

void
gcf_job_pack (GcfJob *job, GcfOperand *image, GcfFrame *source, const GcfLevels *levels,
    const GcfTarget *target)
{
  GcfPass *pass = add_pass (job, GCF_PASS_PACK, &image, 1, NO_KERNELS);

  pass->frame = source;
  pass->levels = *levels;
  pass->target = target;
}

void
gcf_job_confine (GcfJob *job, const GcfRect *parts, gint n_parts)
{
  job->last->parts = parts;
  job->last->n_parts = n_parts;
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
gcf_job_new_image (GcfJob *job, GcfForm *form)
{
  GcfOperand *image = gcf_operand_new (form, GCF_EXTENT_FRAME);

  image->job = job->serial;
  job->images = g_slist_prepend (job->images, image);
  return image;
}

static GcfPointwise *
add_pointwise (
    GcfJob *job, GcfFunction function, const GcfArguments *arguments, GcfOperand *const *images)
{
  guint n_images = 0;

  while (images[n_images])
    n_images++;

  GcfPass *pass = add_pass (job, GCF_PASS_POINTWISE, images, n_images, NO_KERNELS);
  pass->pointwise = g_new (GcfPointwise, 1);
  *pass->pointwise = (GcfPointwise){ function, *arguments };
  return pass->pointwise;
}

void
gcf_job_pointwise (GcfJob *job, GcfFunction function, const GcfArguments *arguments,
    GcfOperand *const *images, const GcfRect *rects, gint n_rects)
{
  GcfPointwise *pointwise = add_pointwise (job, function, arguments, images);

  pointwise->rects = rects;
  pointwise->n_rects = n_rects;
}

void
gcf_job_for_items (GcfJob *job, GcfFunction function, const GcfArguments *arguments, guint n_items)
{
  gcf_job_for_items_of (job, function, arguments, (GcfOperand *[]){ NULL }, n_items);
}

void
gcf_job_for_items_of (GcfJob *job, GcfFunction function, const GcfArguments *arguments,
    GcfOperand *const *images, guint n_items)
{
  if (n_items > 0)
    add_pointwise (job, function, arguments, images)->n_items = (gint) n_items;
}

void
gcf_job_read (GcfJob *job, GcfOperand *image, gpointer host)
{
  add_pass (job, GCF_PASS_READ, &image, 1, NO_KERNELS)->host = host;
}

static GcfPass *
add_reduction (
    GcfJob *job, GcfOperand *const *images, guint n_images, const GcfReduction *reduction)
{
  GcfPass *pass = add_pass (job, GCF_PASS_REDUCE, images, n_images, NO_KERNELS);

  pass->reduction = g_memdup2 (reduction, sizeof *reduction);
  return pass;
}

void
gcf_job_score_windows (GcfJob *job, GcfOperand *image, GcfOperand *correlations, gint width,
    gint height, gfloat least_energy, GcfOperand *scores)
{
  const GcfChannel *whole = image->form->layout.channels;
  const GcfReduction reduction = { GCF_REDUCE_WINDOW_SCORES,
    .input = { .width = whole->width, .height = whole->height }, .window_width = width,
    .window_height = height, .least_energy = least_energy };

  add_reduction (job, (GcfOperand *[]){ image, correlations }, 2, &reduction)->output =
      gcf_operand_ref (scores);
}

void
gcf_job_find_peaks (GcfJob *job, GcfOperand *image, gint width, gint height, gfloat threshold,
    GcfPeakList *list, gint capacity)
{
  const GcfReduction reduction = { GCF_REDUCE_PEAKS, .input = { .width = width, .height = height },
    .threshold = threshold, .capacity = capacity, .list = list };

  add_reduction (job, &image, 1, &reduction);
}

void
gcf_job_find_range (GcfJob *job, GcfOperand *image, gint channel, GcfRange *range)
{
  const GcfChannel *whole = &image->form->layout.channels[channel];
  const GcfReduction reduction = { GCF_REDUCE_RANGE, channel,
    .input = { .width = whole->width, .height = whole->height }, .range = range };

  add_reduction (job, &image, 1, &reduction);
}

void
gcf_job_sum_products (GcfJob *job, GcfOperand *image, GcfOperand *other, GcfOperand *sums)
{
  const GcfChannel *whole = image->form->layout.channels;
  const GcfReduction reduction = { GCF_REDUCE_PRODUCTS,
    .input = { .width = whole->width, .height = whole->height } };

  add_reduction (job, (GcfOperand *[]){ image, other }, 2, &reduction)->output =
      gcf_operand_ref (sums);
}

void
gcf_job_solve (GcfJob *job, GcfKernel *kernel, GcfSolveWeights weights, GcfOperand *planes,
    GcfOperand *start, gboolean wants_blur)
{
  const GcfTransform *grid = planes->form->geometry.channels;
  const GcfSolveArguments solve = { weights, grid->width, grid->height, !start, wants_blur };
  GcfPass *pass = add_pass (job, GCF_PASS_SOLVE, (GcfOperand *[]){ planes, start }, start ? 2 : 1,
      (GcfChain){ &kernel, 1 });

  pass->solve = g_memdup2 (&solve, sizeof solve);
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
