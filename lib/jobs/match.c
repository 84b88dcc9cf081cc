#include "lib/jobs/match.h"

#include "lib/error.h"
#include "lib/graph/job.h"
#include "lib/jobs/match-select.h"
#include "lib/jobs/match-template.h"

#define LEAST_CAPACITY 256
#define OUTLINE_THICKNESS 2

/* Below this standard deviation, as a part of the largest code, a window's score would be the
 * rounding of its float32 correlation. That rounding has a floor, so a small window counts as one
 * of LEAST_AREA. */
#define FLAT_DEVIATION (1.0 / 131072)
#define LEAST_AREA 256

struct GcfMatcher {
  GcfEngine *engine;
  GcfKernel *kernel;
  GcfFormat format;
  GcfForm *source, *luma; /* the same, unless the frames are RGB */
  GcfArguments weights, flatness;
  gint capacity; /* of a list that would have held the last frame's peaks */
};

/* A score depends on neither black nor range, so levels are made to be codes less the middle one,
 * which halves the rounding errors. Y and grey are taken by themselves. */
static GcfFormat
as_centred_codes (GcfFormat format)
{
  for (gint i = 0; i < gcf_format_n_colours (&format); i++) {
    format.components[i].black = (gfloat) (format.max_code + 1) / 2;
    format.components[i].range = 1;
  }
  if (format.model != GCF_MODEL_RGB) {
    format.model = GCF_MODEL_GRAY;
    format.n_planes = 1; /* so that chroma is not uploaded */
  }
  format.extra = GCF_EXTRA_NONE;
  return format;
}

GcfMatcher *
gcf_matcher_new (GcfEngine *engine, const GcfFormat *format, const GcfTaps *picture, GError **error)
{
  GcfKernel *kernel = gcf_template_new (picture, format, error);

  if (!kernel)
    return NULL;

  /* The luma of RGB is given 16 bits. */
  const gboolean rgb = format->model == GCF_MODEL_RGB;
  const gint max_code = rgb ? G_MAXUINT16 : format->max_code;
  const gfloat stretch = (gfloat) (max_code + 1) / (gfloat) (format->max_code + 1);
  const gdouble flat = FLAT_DEVIATION * max_code;
  const GcfFormat source = as_centred_codes (*format);
  GcfFormat luma = gcf_format_grey (format->width, format->height);
  luma.max_code = max_code;

  /* Only the windows that leave the frame wrap around, so no padding is needed. */
  const GcfFastLength fast_length = gcf_engine_get_backend (engine)->funcs->fast_length;
  const GcfFormat luma_codes = as_centred_codes (luma);
  GcfMatcher *matcher = g_new (GcfMatcher, 1);
  *matcher = (GcfMatcher){
    .engine = gcf_engine_ref (engine),
    .kernel = kernel,
    .format = *format,
    .source = gcf_form_new_plain (&source, fast_length),
    .weights.luma = { { stretch * format->kr, stretch * (1 - format->kr - format->kb),
        stretch * format->kb } },
    .flatness.score = { (
        gfloat) (flat * flat * MAX (picture->width * picture->height, LEAST_AREA)) },
    .capacity = LEAST_CAPACITY,
  };
  matcher->luma =
      rgb ? gcf_form_new_plain (&luma_codes, fast_length) : gcf_form_ref (matcher->source);
  return matcher;
}

void
gcf_matcher_free (GcfMatcher *matcher)
{
  gcf_form_unref (matcher->source);
  gcf_form_unref (matcher->luma);
  g_object_unref (matcher->kernel);
  gcf_engine_unref (matcher->engine);
  g_free (matcher);
}

static GcfOperand *
add_luma (GcfJob *job, GcfMatcher *matcher, GcfFrame *frame)
{
  GcfOperand *source = gcf_job_unpack (job, frame, matcher->source);

  if (matcher->luma == matcher->source)
    return source;

  GcfOperand *luma = gcf_job_new_image (job, matcher->luma);
  gcf_job_pointwise (
      job, GCF_FUNCTION_LUMA, &matcher->weights, (GcfOperand *[]){ luma, source, NULL }, NULL, 0);
  return luma;
}

/* The scores are written over the windows' energies, in an image of @form. */
static GcfOperand *
add_scores (GcfJob *job, GcfMatcher *matcher, GcfFrame *frame, GcfForm *form)
{
  const GcfTaps *window = gcf_kernel_get_taps (matcher->kernel);
  GcfOperand *luma = add_luma (job, matcher, frame);
  GcfOperand *correlations = gcf_job_convolve (job, luma, (GcfChain){ &matcher->kernel, 1 });
  GcfOperand *scores = gcf_job_new_image (job, form);

  gcf_job_window_energy (job, luma, window->width, window->height, scores);
  gcf_job_pointwise (job, GCF_FUNCTION_SCORE, &matcher->flatness,
      (GcfOperand *[]){ scores, correlations, NULL }, NULL, 0);
  return scores;
}

/* Ends @job with a search of @scores. The list is kept short because it crosses the bus, and if it
 * overflows the search is made again. */
static GArray *
run_search (GcfJob *job, GcfMatcher *matcher, GcfOperand *scores, const GcfMatchParams *params,
    GError **error)
{
  const GcfTaps *window = gcf_kernel_get_taps (matcher->kernel);

  for (;; job = gcf_job_new (matcher->engine, "match", FALSE)) {
    const gint capacity = matcher->capacity;
    g_autofree GcfPeakList *list = g_try_malloc (gcf_peak_list_bytes (capacity));

    if (list) {
      gcf_job_find_peaks (job, scores, matcher->format.width - window->width + 1,
          matcher->format.height - window->height + 1, params->threshold, list, capacity);
    }
    if (!gcf_job_run (job, error))
      return NULL;
    if (!list) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
          "Out of memory for a list of %d candidate matches. Raise the threshold.", capacity);
      return NULL;
    }
    matcher->capacity = MAX (LEAST_CAPACITY, 1 << g_bit_storage (list->count + list->count / 4));
    if (list->count <= capacity)
      return gcf_select_matches (list, window->width, window->height, params->max_matches);
  }
}

/* An upload has to be given a release function. */
static void
release_nothing (gpointer data)
{
}

GArray *
gcf_matcher_find (
    GcfMatcher *matcher, const GcfSource *source, const GcfMatchParams *params, GError **error)
{
  GcfSource codes = *source;

  codes.format = matcher->source->layout.format;
  codes.release = source->on_device ? NULL : release_nothing;
  g_autoptr (GcfFrame) frame = gcf_frame_new (matcher->engine, &codes, error);
  if (!frame)
    return NULL;

  g_autoptr (GcfForm) form =
      params->map ? gcf_form_new_plain (params->map_format, NULL) : gcf_form_ref (matcher->luma);
  GcfJob *job = gcf_job_new (matcher->engine, "match", frame->timed);
  g_autoptr (GcfOperand) scores = gcf_operand_ref (add_scores (job, matcher, frame, form));

  if (params->map)
    gcf_job_pack (job, scores, NULL, &(GcfLevels){ .gain = 1 }, params->map);
  gcf_job_count_frame (job, matcher->luma);
  return run_search (job, matcher, scores, params, error);
}

/* The four sides of each match, just inside its box. */
static GArray *
list_sides (const GArray *matches)
{
  GArray *sides = g_array_new (FALSE, FALSE, sizeof (GcfRect));

  for (guint i = 0; i < matches->len; i++) {
    const GcfRect box = g_array_index (matches, GcfMatch, i).box;
    const gint wide = MIN (OUTLINE_THICKNESS, box.width),
               high = MIN (OUTLINE_THICKNESS, box.height);
    const GcfRect four[] = {
      { box.x, box.y, box.width, high },
      { box.x, box.y + box.height - high, box.width, high },
      { box.x, box.y, wide, box.height },
      { box.x + box.width - wide, box.y, wide, box.height },
    };

    g_array_append_vals (sides, four, G_N_ELEMENTS (four));
  }
  return sides;
}

gboolean
gcf_matcher_outline (
    GcfMatcher *matcher, const GArray *matches, const GcfTarget *target, GError **error)
{
  g_autoptr (GArray) sides = list_sides (matches);
  const GcfRect *first = (const GcfRect *) sides->data;
  g_autoptr (GcfForm) form = gcf_form_new_plain (&matcher->format, NULL);
  const GcfArguments arguments = { .outline = { form->layout, .target = target->planes } };

  if (target->on_device) {
    GcfJob *job = gcf_job_new (matcher->engine, "outline", FALSE);

    gcf_job_pointwise (
        job, GCF_FUNCTION_OUTLINE, &arguments, (GcfOperand *[]){ NULL }, first, (gint) sides->len);
    return gcf_job_run (job, error) && gcf_engine_finish (matcher->engine, error);
  }

  /* So few pixels are not worth a trip across the bus. */
  for (const GcfRect *side = first; side < first + sides->len; side++) {
    for (gint i = 0; i < side->width * side->height; i++)
      gcf_outline_at (
          NULL, &arguments.outline, side->x + i % side->width, side->y + i / side->width);
  }
  return TRUE;
}
