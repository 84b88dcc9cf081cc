#include "cli/job.h"
#include "pictures/pictures.h"

/* Maps that the element reads by itself, unless they are animations. */
#define STILL_MAPS ".*\\.(png|jpe?g|tiff?|exr|npy|fits?|fts|txt|[ct]sv|dat|p[fgnp]m)"

void
chain_clear (Chain *self)
{
  g_clear_pointer (&self->filter, filter_free);
  g_clear_pointer (&self->input, source_free);
  g_clear_pointer (&self->ends, g_ptr_array_unref);
}

static gboolean
open_map (Chain *self, const gchar *name, GstElement *element, GError **error)
{
  gboolean is_still = matches (name, STILL_MAPS) && !sequence_is_pattern (name);
  g_autoptr (GError) fault = NULL;

  self->map_request = self->request;
  self->map_request.type = 0;
  self->map_request.conceals = FALSE;
  self->map_request.rate = self->input->rate;
  self->map_request.duration = G_MAXINT64;
  g_autoptr (Source) map = source_open (name, &self->map_request, &fault);
  if (fault && !is_still && fault->code != ERROR_NO_VIDEO)
    return fail (error, "%s", fault->message);
  if (map && (!is_still || map->is_animation)) {
    self->filter->map = g_steal_pointer (&map);
    self->filter->map_taker = element;
    g_object_set (element, "map-location", NULL, NULL);
  }
  return TRUE;
}

/* Adds its elements to the last filter. */
static gboolean
add_step (Chain *self, const Step *step, GError **error)
{
  static const gchar *const none[] = { NULL };
  const Effect *effect = step->effect;
  const gchar *const *stages[N_LANES] = { effect->stages, NULL,
    *effect->beside ? effect->beside : NULL };
  const gchar *map = step_get (step, "map-location");
  Filter *filter = self->filter;
  const AVFrame *shape = filter->size ?: filter->first;
  gboolean copies_alpha =
      !effect->spreads_alpha || !g_strcmp0 (step_get (step, "alpha-mode"), "copy");

  /* Premultiplied colours need their alpha to be spread as they are. */
  if (FORMAT_HAS (filter->first->format, FLOAT) && FORMAT_HAS (filter->first->format, ALPHA))
    stages[LANE_ALPHA] = copies_alpha ? none : effect->stages;
  for (gint i = 0; i < N_LANES; i++) {
    if (!stages[i])
      continue;
    GPtrArray *lane = filter->lanes[i] =
        filter->lanes[i] ?: g_ptr_array_new_with_free_func (gst_object_unref);
    if (!step_add_elements (step, stages[i], shape, lane, error) ||
        (effect->conceals && *stages[i] &&
            !redact_prepare (lane->pdata[lane->len - 1], step, shape, &self->outset, error)))
      return FALSE;
  }
  GstElement *end = filter->lanes[LANE_MAIN]->pdata[filter->lanes[LANE_MAIN]->len - 1];
  g_ptr_array_add (self->ends, end);
  filter->span = step->span;
  filter->aspect = step->aspect;
  filter->sees_all = map || effect->conceals;
  return !map || open_map (self, map, end, error);
}

/* Steps share a filter, so that frames stay on the GPU, unless the frames from before or after
 * one are needed here. */
static gboolean
may_share (const Filter *filter, const Step *step)
{
  return !filter->span.to && !filter->aspect && !filter->lanes[LANE_BESIDE] && !step->span.to &&
      !step->aspect && !*step->effect->beside && !(filter->map && step_get (step, "map-location"));
}

/* Starts the last filter, if there is one, and puts a new one after it. */
static gboolean
add_filter (Chain *self, const gchar *input, GError **error)
{
  Filter *filter = g_new (Filter, 1);

  if (self->filter)
    filter_start (self->filter);
  *filter = (Filter){ self->input, self->filter, self->request.quality == QUALITY_LOSSLESS };
  self->filter = filter;
  filter->first = filter_read_input (filter, error);
  return filter->first ||
      (!*error && fail (error, "'%s' has no frame at or after --start.", input));
}

/* Regions stay in place whatever part is taken, though the frames may change their size. A file of
 * boxes may go by the frames' numbers, which only counting gives. */
static gboolean
look_before_start (Chain *self, const gchar *name, gboolean counts, GError **error)
{
  Request whole = { REQUEST_DEFAULTS, .software = TRUE, .salvage = TRUE, .drop = TRUE };

  whole.rate = self->request.rate;
  g_autoptr (Source) input = source_open (name, &whole, error);
  for (; input; self->outset.number++, progress.activity++) {
    g_autoptr (AVFrame) frame = input->read (input, error);

    if (frame && !self->filter->size)
      self->filter->size = model_new (frame, frame->format);
    if (!frame || !counts || frame->pts >= self->outset.time - 1000)
      break;
  }
  return !*error;
}

gboolean
chain_open (Chain *self, const gchar *input, gboolean may_differ, GError **error)
{
  Step **steps = (Step **) self->steps->pdata;
  gboolean has_boxes = FALSE;

  for (guint i = 0; i < self->steps->len; i++) {
    for (guint k = 0; k < steps[i]->settings->len; k++) {
      if (matches (steps[i]->settings->pdata[k], "(\\w+-location|regions)=.*"))
        staging_protect (strchr (steps[i]->settings->pdata[k], '=') + 1);
    }
    self->request.conceals |= steps[i]->effect->conceals;
    has_boxes |= step_has_boxes (steps[i]);
  }
  self->request.gpu =
      CLAMP (g_ascii_strtoll (step_get (steps[0], "cuda-device-id") ?: "", NULL, 0), 0, G_MAXINT);
  self->ends = g_ptr_array_new ();
  if (!(self->input = source_open (input, &self->request, error)) ||
      !add_filter (self, input, error))
    return FALSE;

  /* A frame that is already showing at --start has been moved there. */
  const AVFrame *first = self->filter->first;
  gint64 own = first->best_effort_timestamp;
  self->outset.time = self->input->start + (own < 0 && own != AV_NOPTS_VALUE ? own : first->pts);
  self->outset.rate = av_q2d (self->input->rate);
  if (self->request.conceals && self->request.start &&
      !look_before_start (self, input, has_boxes, error))
    return FALSE;
  if (!self->filter->size && (self->request.conceals || !may_differ))
    self->filter->size = model_new (first, hardware_get_format (first));

  for (guint i = 0; i < self->steps->len; i++) {
    if ((i && !may_share (self->filter, steps[i]) && !add_filter (self, input, error)) ||
        !add_step (self, steps[i], error))
      return FALSE;
  }
  filter_start (self->filter);
  return TRUE;
}

GstStructure *
chain_finish (Chain *self, gint64 end, GError **error)
{
  g_autoptr (GstStructure) chosen = NULL;
  gint64 begin = MAX (self->outset.time, self->input->start);
  guint64 total = 0, time = 0;

  for (Filter *filter = self->filter; filter; filter = filter->before)
    gst_element_set_state (filter->pipeline, GST_STATE_NULL);
  end += self->input->start;
  for (guint i = 0; i < self->steps->len; i++, total += time) {
    const Step *step = self->steps->pdata[i];
    g_autoptr (GstStructure) stats = NULL;

    if (step->effect->conceals && !redact_report (self->ends->pdata[i], begin, end, error))
      return NULL;
    if (step->span.to && (step->span.from >= end || step->span.to <= begin))
      g_message ("%s does nothing: no frame that is written lies between=%s.", step->effect->name,
          step_get (step, "between"));
    g_object_get (self->ends->pdata[i], "stats", &stats, NULL);
    GST_INFO ("The filter's %" GST_PTR_FORMAT, stats);
    gst_structure_get_uint64 (stats, "device-time", &time);
    if (!chosen && (*gst_structure_get_string (stats, "backend") || i == self->steps->len - 1))
      chosen = g_steal_pointer (&stats);
  }
  gst_structure_set (chosen, "device-time", G_TYPE_UINT64, total, NULL);
  return g_steal_pointer (&chosen);
}
