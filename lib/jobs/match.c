#include "lib/jobs/match.h"

#include "lib/error.h"
#include "lib/jobs/match-select.h"
#include "lib/jobs/match-template.h"
#include "lib/plan/cache.h"

#define PITCH_MULTIPLE 64
#define LEAST_CAPACITY 256

/* Below this standard deviation, as a part of the largest code, a window's score would be the
 * rounding of its float32 correlation. That rounding has a floor, so a small window counts as one
 * of LEAST_AREA. */
#define FLAT_DEVIATION (1.0 / 131072)
#define LEAST_AREA 256

struct GcfMatcher {
  GcfEngine *engine;
  GcfKernel *kernel;
  GcfFormat format;
  GcfLumaSource source; /* but for its planes */
  GcfLayout luma_layout;
  GcfScoring scoring; /* but for its memory */
  gint capacity;      /* of a list that would have held the last frame's peaks */
};

/* One frame's work. */
typedef struct {
  GcfMatcher *matcher;
  GcfBackend *backend;
  const GcfMatchParams *params;
  GcfScoring scoring;
} Search;

/* Fields are matched together, as the picture is seen. */
static void
init_layout (GcfLayout *layout, GcfFormat format)
{
  format.interlaced = FALSE;
  gcf_layout_init (layout, &format, &(GcfUnpacking){ .border = GCF_BORDER_REPLICATE }, FALSE);
}

/* A score depends on neither black nor range, so levels are made to be codes. Y and grey are taken
 * as they are, and the luma of RGB is given 16 bits. Returns the largest code. */
static gint
init_source (GcfLumaSource *source, GcfFormat format)
{
  const gfloat stretch = (gfloat) G_MAXUINT16 / (gfloat) format.max_code;

  for (gint i = 0; i < gcf_format_n_colours (&format); i++) {
    format.components[i].black = 0;
    format.components[i].range = 1;
  }
  if (format.model == GCF_MODEL_RGB) {
    *source = (GcfLumaSource){ .n_weights = 3,
      .weights = {
          stretch * format.kr, stretch * (1 - format.kr - format.kb), stretch * format.kb } };
  } else {
    *source = (GcfLumaSource){ .n_weights = 1, .weights = { 1 } };
    format.n_planes = 1; /* so that chroma is not uploaded */
  }
  init_layout (&source->pixels.layout, format);
  return format.model == GCF_MODEL_RGB ? G_MAXUINT16 : format.max_code;
}

/* A back end may centre the codes before it transforms them, so @max_code is the true one. */
static GcfFormat
luma_format (gint width, gint height, gint max_code)
{
  return (GcfFormat){
    .width = width,
    .height = height,
    .model = GCF_MODEL_GRAY,
    .type = GCF_SAMPLE_U16,
    .max_code = max_code,
    .components = { { .step = 2, .width = width, .height = height, .range = 1 } },
    .n_planes = 1,
    .row_bytes = { 2 * width },
    .rows = { height },
  };
}

GcfMatcher *
gcf_matcher_new (GcfEngine *engine, const GcfFormat *format, const GcfTaps *picture, GError **error)
{
  GcfKernel *kernel = gcf_template_new (picture, format, error);

  if (!kernel)
    return NULL;

  GcfMatcher *matcher = g_new0 (GcfMatcher, 1);
  const gint max_code = init_source (&matcher->source, *format);
  const gdouble flat = FLAT_DEVIATION * max_code;
  const gint pitch = (format->width + PITCH_MULTIPLE - 1) / PITCH_MULTIPLE * PITCH_MULTIPLE;

  matcher->engine = gcf_engine_ref (engine);
  matcher->kernel = kernel;
  matcher->format = *format;
  init_layout (&matcher->luma_layout, luma_format (format->width, format->height, max_code));
  matcher->scoring = (GcfScoring){
    .luma = { .width = format->width, .height = format->height, .pitch = pitch },
    .scores = {
      .pitch = pitch,
      .window_width = picture->width,
      .window_height = picture->height,
      .columns = format->width - picture->width + 1,
      .rows = format->height - picture->height + 1,
    },
    .scale = 1,
    .least_energy = (gfloat) (flat * flat * MAX (picture->width * picture->height, LEAST_AREA)),
  };
  matcher->capacity = LEAST_CAPACITY;
  return matcher;
}

void
gcf_matcher_free (GcfMatcher *matcher)
{
  g_object_unref (matcher->kernel);
  gcf_engine_unref (matcher->engine);
  g_free (matcher);
}

static GcfBlock *
extract_luma (Search *search, const GcfFrame *frame, GError **error)
{
  GcfBackend *backend = search->backend;
  GcfLuma *luma = &search->scoring.luma;
  GcfLumaSource source = search->matcher->source;
  g_autoptr (GcfBlock) block =
      backend->funcs->alloc (backend, sizeof (guint16) * luma->pitch * luma->height, error);

  if (!block)
    return NULL;
  source.pixels.source = frame->planes;
  luma->codes = block->data;
  return backend->funcs->extract_luma (backend, &source, luma, error) ? g_steal_pointer (&block)
                                                                      : NULL;
}

static GcfBlock *
correlate_fused (Search *search, const GcfPixels *pixels, const GcfFilter *filter, GError **error)
{
  GcfBackend *backend = search->backend;
  const gint pitch = search->scoring.scores.pitch;
  g_autoptr (GcfBlock) block =
      backend->funcs->alloc (backend, sizeof (gfloat) * pitch * search->scoring.luma.height, error);

  if (!block)
    return NULL;

  const GcfFloats floats = { .data = { block->data }, .pitch = { pitch }, .scale = { 1 } };
  const GcfJob job = { *pixels, filter->n_groups, filter->groups, &floats };
  return backend->funcs->convolve (backend, &job, error) ? g_steal_pointer (&block) : NULL;
}

/* Only the windows that leave the frame wrap around, so no padding is asked for. */
static GcfBlock *
correlate_staged (Search *search, const GcfPixels *pixels, GError **error)
{
  GcfBackend *backend = search->backend;
  const GcfBackendFuncs *funcs = backend->funcs;
  GcfGeometry geometry;
  const GcfTransform *transform = &geometry.channels[0];

  if (!gcf_geometry_init (&geometry, &pixels->layout, GCF_AXES_BOTH, FALSE, &(GcfReach){ 0 },
          funcs->fast_length, error))
    return NULL;

  const GcfFilter *filter = gcf_filter_get_spectra (
      search->matcher->engine, &pixels->layout, &geometry, search->matcher->kernel, error);
  g_autoptr (GcfBlock) spectrum =
      filter ? funcs->alloc (backend, geometry.spectrum_bytes, error) : NULL;
  g_autoptr (GcfBlock) block =
      spectrum ? funcs->alloc (backend, geometry.padded_bytes, error) : NULL;
  if (!block)
    return NULL;

  const gfloat *frame_bins = spectrum->data, *kernel_bins = filter->spectra[0]->data;
  if (!funcs->forward (backend, pixels, 0, transform, spectrum->data, error) ||
      !funcs->multiply (backend, spectrum->data, &frame_bins, &kernel_bins, 1,
          gcf_transform_bins (transform), error) ||
      !funcs->inverse (backend, transform, spectrum->data, block->data, error))
    return NULL;
  search->scoring.scores.pitch = transform->width;
  search->scoring.scale = 1 / gcf_transform_gain (transform);
  return g_steal_pointer (&block);
}

/* The block that holds search->scoring.scores. */
static GcfBlock *
compute_scores (Search *search, const GcfFrame *frame, GError **error)
{
  GcfMatcher *matcher = search->matcher;
  g_autoptr (GcfBlock) luma = extract_luma (search, frame, error);
  const GcfFilter *filter = luma
      ? gcf_filter_get_fused (matcher->engine, &matcher->luma_layout, &matcher->kernel, 1, error)
      : NULL;

  if (!filter)
    return NULL;

  const GcfPixels pixels = {
    .layout = matcher->luma_layout,
    .source = { { luma->data }, { sizeof (guint16) * search->scoring.luma.pitch } },
  };
  g_autoptr (GcfBlock) scores = filter->n_groups > 0
      ? correlate_fused (search, &pixels, filter, error)
      : correlate_staged (search, &pixels, error);
  if (!scores)
    return NULL;
  search->scoring.scores.values = scores->data;
  return search->backend->funcs->score (search->backend, &search->scoring, error)
      ? g_steal_pointer (&scores)
      : NULL;
}

static gboolean
draw_map (gpointer data, const GcfPlanes *planes, GError **error)
{
  const Search *search = data;
  const GcfScores *scores = &search->scoring.scores;
  const GcfFloats floats = { { scores->values }, { scores->pitch }, { 1 } };
  GcfPixels pixels = { .levels = { .gain = 1 }, .source = *planes, .target = *planes };

  init_layout (&pixels.layout, *search->params->map_format);
  return search->backend->funcs->pack (search->backend, &pixels, &floats, error);
}

/* A host copy of the list, to be freed with g_free(). */
static GcfPeakList *
fetch_peaks (const Search *search, gint capacity, GError **error)
{
  GcfBackend *backend = search->backend;
  const gsize size = sizeof (GcfPeakList) + capacity * sizeof (GcfPeak);
  g_autofree GcfPeakList *list = g_try_malloc (size);

  if (!list) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for a list of %d candidate matches. Raise the threshold.", capacity);
    return NULL;
  }

  g_autoptr (GcfBlock) block = backend->funcs->alloc (backend, size, error);
  if (!block)
    return NULL;

  const GcfPeakSearch peaks = { search->scoring.scores, search->params->threshold, block->data,
    capacity };
  if (!backend->funcs->find_peaks (backend, &peaks, error) ||
      !backend->funcs->read (backend, list, block->data, size, error))
    return NULL;
  return g_steal_pointer (&list);
}

/* The list is kept short because it crosses the bus. If it overflows, the search is made again. */
static GArray *
find_matches (const Search *search, GError **error)
{
  GcfMatcher *matcher = search->matcher;
  const GcfScores *scores = &search->scoring.scores;

  while (TRUE) {
    const gint capacity = matcher->capacity;
    g_autofree GcfPeakList *list = fetch_peaks (search, capacity, error);

    if (!list)
      return NULL;
    matcher->capacity = MAX (LEAST_CAPACITY, 1 << g_bit_storage (list->count + list->count / 4));
    if (list->count <= capacity)
      return gcf_select_matches (
          list, scores->window_width, scores->window_height, search->params->max_matches);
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
  GcfEngine *engine = matcher->engine;
  Search search = { matcher, engine->backend, params, matcher->scoring };
  GcfSource luma_source = *source;
  GArray *matches = NULL;

  luma_source.format = matcher->source.pixels.layout.format;
  luma_source.release = source->on_device ? NULL : release_nothing;
  g_autoptr (GcfFrame) frame = gcf_frame_new (engine, &luma_source, error);
  if (!frame || !gcf_engine_begin (engine, "match", FALSE, error))
    return NULL;

  g_autoptr (GcfBlock) scores = compute_scores (&search, frame, error);
  if (scores &&
      (!params->map ||
          gcf_target_fill (params->map, engine, params->map_format, draw_map, &search, error)))
    matches = find_matches (&search, error);
  gcf_engine_end (engine);
  return matches;
}

static gboolean
outline_on_device (
    GcfEngine *engine, const GcfPixels *pixels, const GArray *matches, GError **error)
{
  GcfBackend *backend = engine->backend;
  gboolean ok = TRUE;

  if (!gcf_engine_begin (engine, "outline", FALSE, error))
    return FALSE;
  for (guint i = 0; ok && i < matches->len; i++)
    ok = backend->funcs->outline (backend, pixels, g_array_index (matches, GcfMatch, i).box, error);
  ok = ok && backend->funcs->bus->finish (backend, error);
  gcf_engine_end (engine);
  return ok;
}

gboolean
gcf_matcher_outline (
    GcfMatcher *matcher, const GArray *matches, const GcfTarget *target, GError **error)
{
  GcfPixels pixels = { .target = target->planes };

  init_layout (&pixels.layout, matcher->format);
  if (target->on_device)
    return outline_on_device (matcher->engine, &pixels, matches, error);

  for (guint i = 0; i < matches->len; i++) {
    const GcfBox box = g_array_index (matches, GcfMatch, i).box;

    for (gint along = 0; along < MAX (box.width, box.height); along++)
      gcf_outline_draw (&pixels, box, along);
  }
  return TRUE;
}
