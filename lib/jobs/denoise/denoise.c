#include "lib/jobs/denoise/denoise.h"

#include "lib/graph/stereo.h"
#include "lib/jobs/denoise/colours.h"
#include "lib/jobs/denoise/private.h"
#include "lib/jobs/motion/motion.h"

/* A block works out one row of tiles more than it needs, so it should be tall. */
#define LEAST_BLOCK_HEIGHT (3 * GCF_TILE_STEP)
#define MOST_BLOCK_HEIGHT (32 * GCF_TILE_STEP)

/* The level of a pyramid that has a sample for each step of the tiles. */
#define BRIGHTNESS_LEVEL 2

typedef struct {
  GcfPyramid pyramid;
  GcfOperand *shares, *noise;
} Field;

/* What a frame leaves for the next. It owns all this, and is all zeros if there was none. */
typedef struct {
  GcfOperand *seen, *average;
  Field fields[GCF_MAX_FIELDS];
} Past;

struct GcfDenoiser {
  GcfEngine *engine;
  GcfForm *form;
  Past views[2];
  const GcfDenoiseParams *params; /* during a frame */
};

static void
past_clear (Past *past)
{
  g_clear_pointer (&past->seen, gcf_operand_unref);
  g_clear_pointer (&past->average, gcf_operand_unref);
  for (gint i = 0; i < GCF_MAX_FIELDS; i++) {
    gcf_pyramid_clear (&past->fields[i].pyramid);
    g_clear_pointer (&past->fields[i].shares, gcf_operand_unref);
    g_clear_pointer (&past->fields[i].noise, gcf_operand_unref);
  }
}

static void
forget (GcfDenoiser *denoiser)
{
  for (gsize i = 0; i < G_N_ELEMENTS (denoiser->views); i++)
    past_clear (&denoiser->views[i]);
  g_clear_pointer (&denoiser->form, gcf_form_unref);
  g_clear_pointer (&denoiser->engine, gcf_engine_unref);
}

GcfDenoiser *
gcf_denoiser_new (void)
{
  return g_new0 (GcfDenoiser, 1);
}

void
gcf_denoiser_free (GcfDenoiser *denoiser)
{
  forget (denoiser);
  g_free (denoiser);
}

static gboolean
follow_frame (GcfDenoiser *denoiser, const GcfFrame *frame, GError **error)
{
  const GcfUnpacking unpacking = { GCF_BORDER_REFLECT, .fills = TRUE };
  GcfLayout layout;

  gcf_layout_init (&layout, &frame->format, &unpacking, FALSE);
  if (denoiser->engine == frame->engine && denoiser->form &&
      gcf_layout_equal (&layout, &denoiser->form->layout))
    return TRUE;

  forget (denoiser);
  denoiser->engine = gcf_engine_ref (frame->engine);
  denoiser->form = gcf_form_new (&layout, GCF_AXES_BOTH, TRUE, NULL, NULL, error);
  return denoiser->form != NULL;
}

/* Runs a function of colours.h on every @step-th channel. The job borrows @rects. */
static void
for_channels (
    GcfJob *job, const GcfFunction *function, GcfOperand *image, gint step, GcfRect *rects)
{
  const GcfLayout *layout = &image->form->layout;

  for (gint i = 0; i < layout->n_channels; i += step) {
    rects[i] = (GcfRect){ 0, 0, layout->channels[i].width, layout->channels[i].height };
    gcf_job_pointwise (job, function, &(GcfColourArguments){ i }, GCF_IMAGES (image), &rects[i], 1);
  }
}

/* Of all the colours. */
static gint
count_blocks (const GcfChannel *colours, gint n_colours, gint block_height)
{
  gint count = 0;

  for (gint i = 0; i < n_colours; i++)
    count += gcf_count_blocks (colours[i].width, colours[i].height, block_height);
  return count;
}

static gint
choose_block_height (GcfEngine *engine, const GcfChannel *colours, gint n_colours)
{
  const gint wanted = gcf_engine_get_backend (engine)->rates.n_workgroups;
  gint height = MOST_BLOCK_HEIGHT;

  while (height > LEAST_BLOCK_HEIGHT && count_blocks (colours, n_colours, height) < wanted)
    height -= GCF_TILE_STEP;
  return height;
}

/* Fills in a field of @now, and its channels of @clean. @before may be NULL. */
static void
clean_field (const GcfDenoiser *denoiser, GcfJob *job, gint index, const Past *before, Past *now,
    GcfOperand *clean)
{
  const GcfDenoiseParams *params = denoiser->params;
  const GcfLayout *layout = &denoiser->form->layout;
  const gint n_colours = gcf_format_n_colours (&layout->format), first = index * n_colours;
  const GcfChannel *luma = &layout->channels[first], *chroma = luma + n_colours - 1;
  const gfloat chroma_strength = (gfloat) (params->strength * params->chroma_strength);
  const GcfDenoiseArguments arguments = { .has_past = before != NULL,
    .has_future = params->temporal,
    .first_channel = first,
    .halvings_x = chroma->halvings_x - luma->halvings_x,
    .halvings_y = chroma->halvings_y - luma->halvings_y,
    .block_height = choose_block_height (denoiser->engine, luma, n_colours),
    .white = layout->format.model == GCF_MODEL_RGB ? GCF_ROOT_3 : 1,
    .deviation = (gfloat) params->noise,
    .strengths = { (gfloat) params->strength, chroma_strength, chroma_strength } };
  Field *field = &now->fields[index];

  gcf_pyramid_build (&field->pyramid, job, now->seen, first);
  field->noise = gcf_operand_ref (gcf_job_new_buffer (job, n_colours * sizeof (GcfNoise)));
  field->shares = gcf_operand_ref (gcf_job_new_floats (job, divide_up (luma->width, GCF_TILE_STEP),
      divide_up (luma->height, GCF_TILE_STEP), n_colours));

  /* Images that the functions will not look at have stand-ins. */
  const Past *past = before ? before : now;
  const Field *last = &past->fields[index];
  GcfOperand *const images[] = { now->seen, now->average, field->shares, field->noise,
    field->pyramid.levels[BRIGHTNESS_LEVEL], past->seen, past->average, last->shares, last->noise,
    last->pyramid.levels[BRIGHTNESS_LEVEL], clean,
    before ? gcf_motion_find (job, &field->pyramid, &last->pyramid, last->noise) : clean,
    gcf_job_new_buffer (job, sizeof (GcfProbe) * GCF_MAX_PROBES * n_colours), NULL };

  gcf_job_for_items (
      job, &gcf_probe_function, &arguments, images, n_colours * GCF_MAX_PROBES / GCF_TILES_A_BATCH);
  gcf_job_for_items (job, &gcf_estimate_function, &arguments, images, n_colours);
  gcf_job_for_items (job, &gcf_clean_function, &arguments, images,
      count_blocks (luma, n_colours, arguments.block_height));
  gcf_job_for_items (job, &gcf_keep_flat_function, &arguments, images,
      luma->height + (n_colours - 1) * chroma->height);
}

static gboolean
render_view (gpointer data, gint index, GcfFrame *frame, const GcfTarget *target, GError **error)
{
  GcfDenoiser *denoiser = data;

  if (!follow_frame (denoiser, frame, error))
    return FALSE;

  const gboolean temporal = denoiser->params->temporal, rgb = frame->format.model == GCF_MODEL_RGB;
  Past *before = &denoiser->views[index], now = { 0 };
  GcfRect rects[GCF_MAX_CHANNELS];
  GcfJob *job = gcf_job_new (frame->engine, "denoise", frame->timed);
  GcfOperand *clean = gcf_job_new_image (job, denoiser->form);

  now.seen = gcf_operand_ref (gcf_job_unpack (job, frame, denoiser->form));
  now.average = gcf_operand_ref (temporal ? gcf_job_new_image (job, denoiser->form) : clean);
  if (frame->format.type == GCF_SAMPLE_F32)
    for_channels (job, &gcf_limit_light_function, now.seen, 1, rects);
  if (rgb)
    for_channels (job, &gcf_mirror_colours_function, now.seen, GCF_NOISE_COLOURS, rects);
  for (gint field = 0; field < denoiser->form->layout.n_fields; field++)
    clean_field (denoiser, job, field, temporal && before->seen ? before : NULL, &now, clean);
  if (rgb)
    for_channels (job, &gcf_mirror_colours_function, clean, GCF_NOISE_COLOURS, rects);
  gcf_job_set_gauge (job, now.fields[0].noise);
  gcf_job_pack (job, clean, frame, &(GcfLevels){ .gain = 1 }, target);
  gcf_job_name_strategy (job, "");
  gcf_job_count_frame (job, denoiser->form);

  const gboolean ok = gcf_job_run (job, error);
  past_clear (before);
  *before = now;
  if (!ok || !temporal)
    past_clear (before);
  return ok;
}

static gboolean
copy_frame (GcfFrame *frame, const GcfTarget *target, GError **error)
{
  g_autoptr (GcfForm) form = gcf_form_new_plain (&frame->format, NULL);
  GcfJob *job = gcf_job_new (frame->engine, "copy", FALSE);

  gcf_job_pack (job, gcf_job_unpack (job, frame, form), frame, &(GcfLevels){ .gain = 1 }, target);
  return gcf_job_run (job, error);
}

gboolean
gcf_denoiser_render (GcfDenoiser *denoiser, GcfFrame *frame, const GcfDenoiseParams *params,
    const GcfTarget *target, GError **error)
{
  if (params->strength == 0)
    return copy_frame (frame, target, error);
  denoiser->params = params;
  return gcf_frame_render_views (frame, target, render_view, denoiser, error);
}
