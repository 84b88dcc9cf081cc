#include "lib/jobs/match/match.h"

#include "lib/error.h"
#include "lib/jobs/match/private.h"

#define LEAST_CAPACITY 256
#define OUTLINE_THICKNESS 2

/* Below this standard deviation, as a part of the largest code, a window's score would be the
 * rounding of its float32 correlation. That rounding has a floor, so a small window counts as one
 * of LEAST_AREA. */
#define FLAT_DEVIATION (1.0 / 131072)
#define LEAST_AREA 256

/* A weighted variance is the difference of two float32 convolutions, and so is only good to about
 * 2^-20 of the frame's largest square. This deviation, as a part of the radius of the frame's luma,
 * makes a variance of 64 times that. */
#define WEIGHTED_FLAT_DEVIATION (1.0f / 128)

struct GcfMatcher {
  GcfEngine *engine;
  GcfTemplate template;
  GcfFormat format;
  GcfLuma luma;
  GcfForm *floats; /* as the luma's, for values of any size */
  gint capacity;   /* of a list that would have held the last frame's peaks */
};

GcfMatcher *
gcf_matcher_new (GcfEngine *engine, const GcfFormat *format, const GcfTaps *picture,
    const GcfTaps *alpha, GError **error)
{
  const GcfFastLength fast_length = gcf_engine_get_backend (engine)->funcs->fast_length;
  const GcfFormat floats = gcf_format_float (format->width, format->height);
  GcfTemplate template;

  if (!gcf_template_init (&template, picture, alpha, format, error))
    return NULL;

  GcfMatcher *matcher = g_new (GcfMatcher, 1);
  *matcher = (GcfMatcher){
    .engine = gcf_engine_ref (engine),
    .template = template,
    .format = *format,
    .floats = gcf_form_new_plain (&floats, fast_length),
    .capacity = LEAST_CAPACITY,
  };
  gcf_luma_init (&matcher->luma, format, fast_length);
  return matcher;
}

void
gcf_matcher_free (GcfMatcher *matcher)
{
  gcf_luma_clear (&matcher->luma);
  gcf_form_unref (matcher->floats);
  gcf_template_clear (&matcher->template);
  gcf_engine_unref (matcher->engine);
  g_free (matcher);
}

static GcfOperand *
add_scores (GcfJob *job, const GcfMatcher *matcher, GcfOperand *luma, GcfForm *form)
{
  const GcfTaps *window = gcf_kernel_get_taps (matcher->template.pattern);
  const gdouble flat = FLAT_DEVIATION * luma->form->layout.format.max_code;
  const gdouble least_energy = flat * flat * MAX (window->width * window->height, LEAST_AREA);
  GcfOperand *correlations = gcf_job_filter (job, luma, matcher->template.pattern);
  GcfOperand *scores = gcf_job_new_image (job, form);

  gcf_job_pointwise (job, &gcf_window_scores_function,
      &(GcfWindowScores){ window->width, window->height, (gfloat) least_energy },
      GCF_IMAGES (luma, correlations, scores), NULL, 0);
  return scores;
}

/* The luma is centred in its @spread, so that rounding errors go by this frame's contrast and not
 * by its format's. Being whole numbers, it has a radius of at least a half unless it is flat. */
static GcfOperand *
add_weighted_scores (
    GcfJob *job, const GcfMatcher *matcher, GcfOperand *luma, GcfSpread spread, GcfForm *form)
{
  const GcfTaps *window = gcf_kernel_get_taps (matcher->template.pattern);
  const gfloat flat = WEIGHTED_FLAT_DEVIATION * MAX (spread.radius, 0.5f);
  const GcfWeightedScoreArguments limits = { flat * flat, matcher->format.width - window->width + 1,
    matcher->format.height - window->height + 1 };
  GcfOperand *centred = gcf_job_new_image (job, matcher->floats);
  GcfOperand *squares = gcf_job_new_image (job, matcher->floats);

  gcf_job_pointwise (job, &gcf_powers_function, &(GcfPowersArguments){ spread.middle },
      GCF_IMAGES (centred, squares, luma), NULL, 0);

  GcfOperand *mean_squares = gcf_job_filter (job, squares, matcher->template.weights);
  GcfOperand *means = gcf_job_filter (job, centred, matcher->template.weights);
  GcfOperand *covariances = gcf_job_filter (job, centred, matcher->template.pattern);
  GcfOperand *scores = gcf_job_new_image (job, form);

  gcf_job_pointwise (job, &gcf_weighted_score_function, &limits,
      GCF_IMAGES (scores, means, mean_squares, covariances), NULL, 0);
  return scores;
}

/* Starts a job in which *@scores, a new reference to an image of @form, are those of @frame.
 * Returns NULL if the work that must come first fails. */
static GcfJob *
start_scoring (
    const GcfMatcher *matcher, GcfFrame *frame, GcfForm *form, GcfOperand **scores, GError **error)
{
  g_autoptr (GcfOperand) luma = NULL;
  GcfJob *job = gcf_luma_start_job (&matcher->luma, frame, &luma, error);
  GcfSpread spread;

  if (!job)
    return NULL;
  if (!matcher->template.weights) {
    *scores = gcf_operand_ref (add_scores (job, matcher, luma, form));
    return job;
  }

  if (!gcf_job_run_for_spreads (job, luma, &spread, error))
    return NULL;
  job = gcf_job_new (matcher->engine, "match", frame->timed);
  *scores = gcf_operand_ref (add_weighted_scores (job, matcher, luma, spread, form));
  return job;
}

/* Ends @job with a search of @scores. The list is kept short because it crosses the bus, and if it
 * overflows the search is made again. */
static GArray *
run_search (GcfJob *job, GcfMatcher *matcher, GcfOperand *scores, const GcfMatchParams *params,
    GError **error)
{
  const GcfTaps *window = gcf_kernel_get_taps (matcher->template.pattern);

  for (;; job = gcf_job_new (matcher->engine, "match", FALSE)) {
    const gint capacity = matcher->capacity;
    g_autofree GcfPeakList *list = g_try_malloc (gcf_peak_list_bytes (capacity));

    if (list) {
      const GcfPeakArguments search = { .width = matcher->format.width - window->width + 1,
        matcher->format.height - window->height + 1,
        params->threshold,
        capacity };
      GcfOperand *found = gcf_job_new_buffer (job, gcf_peak_list_bytes (capacity));

      gcf_job_for_items (job, &gcf_clear_peaks_function, &search, GCF_IMAGES (scores, found), 1);
      gcf_job_for_items (
          job, &gcf_peaks_function, &search, GCF_IMAGES (scores, found), search.height);
      gcf_job_read (job, found, list, gcf_peak_list_bytes (capacity));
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

  codes.format = matcher->luma.source->layout.format;
  codes.release = source->on_device ? NULL : release_nothing;
  g_autoptr (GcfFrame) frame = gcf_frame_new (matcher->engine, &codes, error);
  if (!frame)
    return NULL;

  g_autoptr (GcfForm) form =
      params->map ? gcf_form_new_plain (params->map_format, NULL) : gcf_form_ref (matcher->floats);
  g_autoptr (GcfOperand) scores = NULL;
  GcfJob *job = start_scoring (matcher, frame, form, &scores, error);

  if (!job)
    return NULL;
  if (params->map)
    gcf_job_pack (job, scores, NULL, &(GcfLevels){ .gain = 1 }, params->map);
  gcf_job_count_frame (job, matcher->luma.form);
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
  const GcfPixels arguments = { form->layout, .target = target->planes };

  if (target->on_device) {
    GcfJob *job = gcf_job_new (matcher->engine, "outline", FALSE);

    gcf_job_pointwise (job, &gcf_outline_function, &arguments, NULL, first, (gint) sides->len);
    return gcf_job_run (job, error) && gcf_engine_finish (matcher->engine, error);
  }

  /* So few pixels are not worth a trip across the bus. */
  for (const GcfRect *side = first; side < first + sides->len; side++) {
    for (gint i = 0; i < side->width * side->height; i++)
      gcf_outline_at (NULL, &arguments, side->x + i % side->width, side->y + i / side->width);
  }
  return TRUE;
}
