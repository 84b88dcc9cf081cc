#include <libavutil/parseutils.h>
#include <math.h>

#include "cli/job.h"

const gchar *
step_get (const Step *self, const gchar *name)
{
  for (guint i = self->settings->len; i-- > 0;) {
    const gchar *setting = self->settings->pdata[i];

    if (g_str_has_prefix (setting, name) && setting[strlen (name)] == '=')
      return setting + strlen (name) + 1;
  }
  return NULL;
}

gboolean
step_has_boxes (const Step *self)
{
  const gchar *regions = step_get (self, "regions");

  return regions &&
      (g_file_test (regions, G_FILE_TEST_IS_REGULAR) || matches (regions, ".*(/.*|\\.[a-z]+)"));
}

static gboolean
has_setting (const Step *self, const gchar *pattern)
{
  return g_ptr_array_find_with_equal_func (self->settings, pattern, (GEqualFunc) matches, NULL);
}

static gboolean
add_setting (
    Step *self, GPtrArray *elements, const gchar *word, gboolean may_be_operand, GError **error)
{
  const Effect *effect = self->effect;
  const gchar *equals = strchr (word, '=');
  g_autofree gchar *name = g_strndup (word, equals ? equals - word : 0);
  GParamSpec *property = NULL;
  GstElement *element = NULL;

  for (guint i = 0; i < elements->len && !property && g_param_spec_is_valid_name (name); i++)
    property = property_find (element = elements->pdata[i], name);
  /* A batch would otherwise find the mistake in each of its files. */
  if (property && !G_IS_PARAM_SPEC_STRING (property) &&
      !property_set (element, property, equals + 1, 1, error))
    return FALSE;
  if (property && effect->conceals && g_str_equal (property->name, effect->operand) &&
      step_get (self, effect->operand))
    return fail_usage (
        error, "The regions are given twice. Put them all in one word, as in %s.", effect->example);
  if (g_str_equal (name, "between") && step_get (self, name))
    return fail_usage (
        error, "between is given twice. Add + %s for each further time.", effect->name);
  if (property || matches (name, effect->fills ? "(?-i)between|fade|aspect" : "(?-i)between|fade"))
    g_ptr_array_add (self->settings, g_strconcat (property ? property->name : name, equals, NULL));
  else if (may_be_operand && (!equals || g_file_test (word, G_FILE_TEST_EXISTS)))
    g_ptr_array_add (self->settings, g_strconcat (effect->operand, "=", word, NULL));
  else if (equals)
    return fail_usage (error, "%s has no setting '%s'. 'gst-cufft %s --help' lists them.",
        effect->name, name, effect->name);
  else if (effect->conceals && g_ascii_isdigit (*word))
    return fail_usage (
        error, "Put all the regions in one pair of quotes, as in %s.", effect->example);
  else
    return fail_usage (error,
        "'%s' is not a setting such as radius=20. Effects are joined as in: " CHAIN_EXAMPLE, word);
  return TRUE;
}

/* Reads the settings that are the command's own. */
static gboolean
parse_own (Step *self, GError **error)
{
  const gchar *between = step_get (self, "between"), *fade = step_get (self, "fade");
  const gchar *aspect = step_get (self, "aspect") ?: "16:9";
  g_auto (GStrv) ends = g_strsplit (between ?: "", "-", 2);
  Span *span = &self->span;
  AVRational ratio;

  span->conceals = self->effect->conceals;
  span->to = between ? G_MAXINT64 : 0;
  if (between &&
      !(g_strv_length (ends) == 2 && time_parse (ends[0], &span->from) &&
          (!*ends[1] || time_parse (ends[1], &span->to)) && span->from < span->to))
    return fail_usage (error,
        "between=%s is not allowed: give a time and a later one, as in between=2-4 or "
        "between=1:30-1:45.",
        between);
  if (between && (self->effect->fills || *self->effect->beside))
    return fail_usage (error,
        "%s changes the size, so it takes no between. --start and --duration choose a part.",
        self->effect->name);
  if (fade && self->effect->conceals)
    return fail_usage (error, "redact takes no fade: what is half hidden can be read.");
  if (fade &&
      !(between && time_parse (fade, &span->fade) && span->fade <= (span->to - span->from) / 2))
    return fail_usage (error,
        "fade=%s is not allowed: it is up to half the time between, as in between=2-4 fade=0.5.",
        fade);
  if (av_parse_ratio (&ratio, aspect, 10000, 0, NULL) < 0 || !(fabs (log10 (av_q2d (ratio))) <= 1))
    return fail_usage (error,
        "aspect=%s is not allowed: give a shape from 1:10 to 10:1, as in aspect=16:9.", aspect);
  self->aspect = self->effect->fills ? av_q2d (ratio) : 0;
  return TRUE;
}

/* Takes the words from *@words on, up to a + or the end. */
static gboolean
parse_step (Step *self, gchar ***words, GError **error)
{
  g_autoptr (GPtrArray) elements = g_ptr_array_new_with_free_func (gst_object_unref);
  const Effect *effect = self->effect = effect_find (**words, error);

  if (!effect || !step_add_elements (self, effect->stages, NULL, elements, error))
    return FALSE;
  for (gchar **first = ++*words; **words && !g_str_equal (**words, "+"); ++*words) {
    if (!add_setting (self, elements, **words, *words == first && effect->operand, error))
      return FALSE;
  }
  if (effect->operand ? !*(step_get (self, effect->operand) ?: "")
                      : effect->needs && !has_setting (self, effect->needs))
    return fail_usage (error, "%s needs %s, as in: gst-cufft %s IN OUT %s", effect->name,
        effect->operand_name ?: effect->needs_name, effect->name, effect->example);
  return parse_own (self, error);
}

static void
step_free (Step *self)
{
  g_ptr_array_unref (self->settings);
  g_free (self);
}

GPtrArray *
steps_parse (gchar **words, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) step_free);
  const Effect *mover = NULL;

  do {
    Step *step = g_new0 (Step, 1);

    step->settings = g_ptr_array_new_with_free_func (g_free);
    g_ptr_array_add (steps, step);
    if (!*words || g_str_equal (*words, "+"))
      (void) fail_usage (error, "An effect must follow each +, as in: " CHAIN_EXAMPLE);
    else if (parse_step (step, &words, error) && step->effect->conceals && mover)
      (void) fail_usage (
          error, "Put redact before %s, which moves what is to be hidden.", mover->name);
    else if (!*error && step->effect->moves)
      mover = step->effect;
  } while (!*error && *words++);
  return *error ? NULL : g_steal_pointer (&steps);
}

/* NULL for none, and for one that the element would not heed, since it warns of those. */
static const gchar *
choose_default (const Step *self, const gchar *name, const AVFrame *frame)
{
  const Default *entry = effect_get_default (self->effect, name);
  const gchar *shape = step_get (self, "shape") ?: self->effect->defaults[0].value;
  gboolean is_float = FORMAT_HAS (frame->format, FLOAT);

  if (!entry || (entry->unless && has_setting (self, entry->unless)) ||
      (entry->shapes && !matches (shape, entry->shapes)) ||
      (g_str_equal (name, "alpha-mode") && (is_float || !FORMAT_HAS (frame->format, ALPHA))))
    return NULL;
  if (entry->linear && is_float && frame->color_trc == AVCOL_TRC_LINEAR)
    return entry->linear;
  if (entry->pq && frame->color_trc == AVCOL_TRC_SMPTE2084)
    return entry->pq;
  return entry->hlg && frame->color_trc == AVCOL_TRC_ARIB_STD_B67 ? entry->hlg : entry->value;
}

gboolean
step_add_elements (const Step *self, const gchar *const *stages, const AVFrame *first,
    GPtrArray *elements, GError **error)
{
  gint side = first ? MIN (frame_get_shown_width (first), first->height) : 0;

  for (; *stages; stages++) {
    GstElement *element = gst_parse_launch (*stages, NULL);
    guint n;

    if (!element)
      return fail (error, "GStreamer lacks %s. Install the plugin libgstcufft.so.", *stages);
    g_ptr_array_add (elements, gst_object_ref_sink (element));
    g_autofree GParamSpec **all = g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &n);
    for (guint i = 0; first && i < n; i++) {
      const gchar *text =
          step_get (self, all[i]->name) ?: choose_default (self, all[i]->name, first);

      if (text && !property_set (element, all[i], text, side, error))
        return FALSE;
    }
  }
  return TRUE;
}
