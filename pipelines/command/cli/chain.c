#include "cli/job.h"
#include "cli/redact.h"
#include "pictures/pictures.h"

/* Maps that the element reads by itself, unless they are animations. */
#define STILL_MAPS ".*\\.(png|jpe?g|tiff?|exr|npy|fits?|fts|txt|[ct]sv|dat|p[fgnp]m)"

static gboolean
open_map (Filter *filter, const gchar *name, GstElement *element, GError **error)
{
  gboolean is_still = matches (name, STILL_MAPS) && !sequence_is_pattern (name);
  g_autoptr (GError) fault = NULL;
  Request request = filter->parent.request;

  request.type = 0;
  request.conceals = FALSE;
  request.rate = filter->parent.rate;
  request.duration = G_MAXINT64;
  g_autoptr (Source) map = source_open (name, &request, &fault);
  if (fault && !is_still && fault->code != ERROR_NO_VIDEO)
    return fail (error, "%s", fault->message);
  if (map && (!is_still || map->is_animation)) {
    filter->map = g_steal_pointer (&map);
    filter->map_taker = element;
    g_object_set (element, "map-location", NULL, NULL);
  }
  return TRUE;
}

static gboolean
add_step (Filter *filter, Step *step, GError **error)
{
  static const gchar *const none[] = { NULL };
  const Effect *effect = step->effect;
  const gchar *const *stages[N_LANES] = { effect->stages, NULL,
    *effect->beside ? effect->beside : NULL };
  const gchar *map = step_get (step, "map-location");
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
            !redact_prepare (lane->pdata[lane->len - 1], step, filter, error)))
      return FALSE;
  }
  step->element = filter->lanes[LANE_MAIN]->pdata[filter->lanes[LANE_MAIN]->len - 1];
  /* The element cannot know that no frame follows, and would zoom to make room for nothing. */
  if (filter->parent.is_at_end && g_str_equal (effect->name, "stabilize")) {
    g_message ("stabilize does nothing: a single picture has no shake.");
    gst_util_set_object_arg (G_OBJECT (step->element), "mode", "measure");
  }
  filter->span = step->span;
  filter->aspect = step->aspect;
  filter->sees_all = map || effect->conceals;
  return !map || open_map (filter, map, step->element, error);
}

/* Steps share a filter, so that frames stay on the GPU, unless the frames from before or after
 * one are needed here. */
static gboolean
may_share (const Filter *filter, const Step *step)
{
  return !filter->span.to && !filter->aspect && !filter->lanes[LANE_BESIDE] && !step->span.to &&
      !step->aspect && !*step->effect->beside && !(filter->map && step_get (step, "map-location"));
}

/* Regions stay in place whatever part is taken, though the frames may change their size. A file of
 * boxes may go by the frames' numbers, which only counting gives. */
static gboolean
look_before_start (Filter *filter, gboolean counts, GError **error)
{
  Source *part = &filter->parent;
  Request whole = { REQUEST_DEFAULTS, .software = TRUE, .salvage = TRUE, .drop = TRUE };

  whole.rate = part->request.rate;
  g_autoptr (Source) input = source_open (part->path, &whole, error);
  for (; input; part->first_number++, progress.activity++) {
    g_autoptr (AVFrame) frame = input->read (input, error);

    if (frame && !filter->size)
      filter->size = model_new (frame, frame->format);
    if (!frame || !counts || frame->pts >= part->first_time - 1000)
      break;
  }
  return !*error;
}

Source *
chain_open (const GPtrArray *steps, const gchar *input, Request request, gboolean may_differ,
    GError **error)
{
  Step **each = (Step **) steps->pdata;
  gboolean has_boxes = FALSE;

  for (guint i = 0; i < steps->len; i++) {
    for (guint k = 0; k < each[i]->settings->len; k++) {
      if (matches (each[i]->settings->pdata[k], "(\\w+-location|regions)=.*"))
        staging_protect (strchr (each[i]->settings->pdata[k], '=') + 1);
    }
    request.conceals |= each[i]->effect->conceals;
    has_boxes |= step_has_boxes (each[i]);
  }
  request.gpu =
      CLAMP (g_ascii_strtoll (step_get (each[0], "cuda-device-id") ?: "", NULL, 0), 0, G_MAXINT);
  g_autoptr (Source) chain = source_open (input, &request, error);
  if (!chain || !(chain = filter_new (chain, error)))
    return NULL;

  /* A frame that is already showing at --start has been moved there. */
  Filter *filter = (Filter *) chain;
  gint64 own = filter->first->best_effort_timestamp;
  chain->first_time = chain->start + (own < 0 && own != AV_NOPTS_VALUE ? own : filter->first->pts);
  if (request.conceals && request.start && !look_before_start (filter, has_boxes, error))
    return NULL;
  if (!filter->size && (request.conceals || !may_differ))
    filter->size = model_new (filter->first, hardware_get_format (filter->first));

  for (guint i = 0; i < steps->len; i++) {
    if (i && !may_share (filter, each[i])) {
      filter_start (filter);
      filter = (Filter *) (chain = filter_new (chain, error));
    }
    if (!filter || !add_step (filter, each[i], error))
      return NULL;
  }
  filter_start (filter);
  return g_steal_pointer (&chain);
}

gboolean
chain_finish (const GPtrArray *steps, const Source *chain, gint64 end, GError **error)
{
  gint64 begin = MAX (chain->first_time, chain->start);

  end += chain->start;
  progress.device_time = 0;
  for (guint i = 0; i < steps->len; i++) {
    const Step *step = steps->pdata[i];
    g_autoptr (GstStructure) stats = NULL;

    gst_element_set_state (GST_ELEMENT_PARENT (step->element), GST_STATE_NULL);
    if (step->effect->conceals && !redact_report (step->element, begin, end, error))
      return FALSE;
    if (step->span.to && (step->span.from >= end || step->span.to <= begin))
      g_message ("%s does nothing: no frame that is written lies between=%s.", step->effect->name,
          step_get (step, "between"));
    g_object_get (step->element, "stats", &stats, NULL);
    GST_INFO ("The filter's %" GST_PTR_FORMAT, stats);
    progress.device_time += g_value_get_uint64 (gst_structure_get_value (stats, "device-time"));
    if (!progress.stats && *gst_structure_get_string (stats, "backend"))
      progress.stats = g_steal_pointer (&stats);
  }
  return TRUE;
}
