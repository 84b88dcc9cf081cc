#include "cli/effects.h"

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

  for (guint i = 0; i < elements->len && !property && g_param_spec_is_valid_name (name); i++)
    property = property_find (elements->pdata[i], name);
  if (property && effect->conceals && g_str_equal (property->name, effect->operand) &&
      step_get (self, effect->operand))
    return fail_usage (
        error, "The regions are given twice. Put them all in one word, as in %s.", effect->example);
  if (property)
    g_ptr_array_add (self->settings, g_strconcat (property->name, equals, NULL));
  else if (may_be_operand && (!equals || g_file_test (word, G_FILE_TEST_EXISTS)))
    g_ptr_array_add (self->settings, g_strconcat (effect->operand, "=", word, NULL));
  else if (equals)
    return fail_usage (error, "%s has no setting '%s'. 'gst-cufft %s --help' lists them.",
        effect->name, name, effect->name);
  else if (effect->conceals && g_ascii_isdigit (*word))
    return fail_usage (
        error, "Put all the regions in one pair of quotes, as in %s.", effect->example);
  else
    return fail_usage (error, "'%s' is not a setting such as radius=20.", word);
  return TRUE;
}

gboolean
step_parse (Step *self, gchar **words, GError **error)
{
  const Effect *effect = self->effect;
  g_autoptr (GPtrArray) elements = step_new_elements (self, effect->stages, NULL, error);

  self->settings = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; elements && words[i]; i++) {
    if (!add_setting (self, elements, words[i], i == 0 && effect->operand, error))
      return FALSE;
  }
  if (elements &&
      (effect->operand ? !*(step_get (self, effect->operand) ?: "")
                       : effect->needs && !has_setting (self, effect->needs)))
    return fail_usage (error, "%s needs %s, as in: gst-cufft %s IN OUT %s", effect->name,
        effect->operand_name ?: effect->needs_name, effect->name, effect->example);
  return elements != NULL;
}

/* Positions are in the picture as it is shown, and the element's in the pixels that are stored. So
 * it cannot quote a rectangle that has been moved, and gets the faulty ones as they are. */
static gchar *
place_regions (const gchar *regions, const AVFrame *frame, GError **error)
{
  g_auto (GStrv) parts = g_strsplit_set (regions, ";\r\n", -1);
  gint shown = frame_get_shown_width (frame);
  gdouble factor = (gdouble) frame->width / shown;

  for (gchar **part = parts; *part && factor != 1; part++) {
    gchar *rest = g_strstrip (g_strdelimit (*part, ",", ' '));
    gdouble x = g_ascii_strtod (rest, &rest), y = g_ascii_strtod (rest, &rest);
    gdouble width = g_ascii_strtod (rest, &rest), height = g_ascii_strtod (rest, &rest);

    if (*rest || width < 1 || height < 1)
      continue;
    if (x >= shown || y >= frame->height || x + width <= 0 || y + height <= 0) {
      (void) fail_usage (error,
          "In regions, \"%s\" is outside the %dx%d picture, so it hides nothing.", *part, shown,
          frame->height);
      return NULL;
    }
    g_free (*part);
    *part = g_strdup_printf ("%f %f %f %f", x * factor, y, MAX (width * factor, 1), height);
  }
  return g_strjoinv (";", parts);
}

/* NULL for a default that the element would not heed, since it warns of those. */
static const gchar *
choose_default (const Step *self, const Default *entry, const AVFrame *frame)
{
  const gchar *shape = step_get (self, "shape") ?: self->effect->defaults[0].value;
  gboolean is_float = FORMAT_HAS (frame->format, FLOAT);

  if ((entry->unless && has_setting (self, entry->unless)) ||
      (entry->shapes && !matches (shape, entry->shapes)) ||
      (g_str_equal (entry->property, "alpha-mode") &&
          (is_float || !FORMAT_HAS (frame->format, ALPHA))))
    return NULL;
  if (entry->linear && is_float && frame->color_trc == AVCOL_TRC_LINEAR)
    return entry->linear;
  if (entry->pq && frame->color_trc == AVCOL_TRC_SMPTE2084)
    return entry->pq;
  return entry->hlg && frame->color_trc == AVCOL_TRC_ARIB_STD_B67 ? entry->hlg : entry->value;
}

static gboolean
set (
    GstElement *element, const gchar *name, const gchar *text, const AVFrame *frame, GError **error)
{
  GParamSpec *property = property_find (element, name);
  g_autofree gchar *placed =
      g_str_equal (name, "regions") ? place_regions (text, frame, error) : NULL;
  gint side = MIN (frame_get_shown_width (frame), frame->height);

  return !*error &&
      (!property || !text || property_set (element, property, placed ?: text, side, error));
}

GPtrArray *
step_new_elements (
    const Step *self, const gchar *const *stages, const AVFrame *first, GError **error)
{
  g_autoptr (GPtrArray) elements = g_ptr_array_new_with_free_func (gst_object_unref);

  for (; *stages; stages++) {
    GstElement *element = gst_parse_launch (*stages, NULL);

    if (!element)
      return fail_null (error, "GStreamer lacks %s. Install the plugin libgstcufft.so.", *stages);
    g_ptr_array_add (elements, gst_object_ref_sink (element));
    for (const Default *entry = self->effect->defaults; first && entry->property; entry++) {
      if (!set (element, entry->property, choose_default (self, entry, first), first, error))
        return NULL;
    }
    for (guint i = 0; first && i < self->settings->len; i++) {
      g_auto (GStrv) setting = g_strsplit (self->settings->pdata[i], "=", 2);

      if (!set (element, setting[0], setting[1], first, error))
        return NULL;
    }
  }
  return g_steal_pointer (&elements);
}
