#include <gst/controller/controller.h>

#include "cli/effects.h"

/* Limits past this only keep a number within its type. */
#define NO_LIMIT 1e9
#define IS_LENGTH(property) matches ((property)->name, "radius|sigma|feather")

GParamSpec *
property_find (GstElement *element, const gchar *name)
{
  GParamSpec *property = g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);

  if (!property || !(property->flags & G_PARAM_WRITABLE) || property->owner_type == GST_TYPE_OBJECT)
    return NULL;
  return G_IS_PARAM_SPEC_BOXED (property) ? NULL : property;
}

static void
describe_range (GString *text, const gchar *kind, gdouble least, gdouble most)
{
  g_string_append (text, kind);
  if (least > -NO_LIMIT)
    g_string_append_printf (text, most < NO_LIMIT ? " from %g to %g" : " from %g up", least, most);
}

gchar *
property_describe (GParamSpec *property)
{
  GString *text = g_string_new (NULL);

#define RANGE(TYPE) G_PARAM_SPEC_##TYPE (property)->minimum, G_PARAM_SPEC_##TYPE (property)->maximum
  if (G_IS_PARAM_SPEC_ENUM (property)) {
    for (GEnumValue *at = G_PARAM_SPEC_ENUM (property)->enum_class->values; at->value_nick; at++)
      g_string_append_printf (text, text->len ? ", %s" : "one of %s", at->value_nick);
  } else if (G_IS_PARAM_SPEC_DOUBLE (property)) {
    describe_range (text, "a number", RANGE (DOUBLE));
  } else if (G_IS_PARAM_SPEC_INT (property)) {
    describe_range (text, "a whole number", RANGE (INT));
  } else if (G_IS_PARAM_SPEC_UINT (property)) {
    describe_range (text, "a whole number", RANGE (UINT));
  } else {
    g_string_append (text, G_IS_PARAM_SPEC_BOOLEAN (property) ? "true or false" : "text");
  }
  return g_string_free (
      g_string_append (text, IS_LENGTH (property) ? ", or a percentage" : ""), FALSE);
}

static gboolean
parse (GValue *value, GParamSpec *property, const gchar *text, gint side)
{
  if (G_VALUE_HOLDS_STRING (value)) {
    g_value_set_string (value, text);
    return TRUE;
  }
  if (IS_LENGTH (property) && g_str_has_suffix (text, "%")) {
    g_auto (GValue) pixels = G_VALUE_INIT;
    gchar *end;

    g_value_set_double (
        g_value_init (&pixels, G_TYPE_DOUBLE), g_ascii_strtod (text, &end) / 100 * side);
    return end != text && g_str_equal (end, "%") && g_value_transform (&pixels, value);
  }
  /* GStreamer would take nothing for 0, and wrap a negative number around. */
  return *text && !(G_VALUE_HOLDS_UINT (value) && strchr (text, '-')) &&
      gst_value_deserialize (value, text);
}

/* Goes backwards, which leaves the property at the first value until the time of that. */
static gboolean
set_at_times (
    GstElement *element, GParamSpec *property, const gchar *text, gint side, GError **error)
{
  g_auto (GStrv) keys = g_strsplit (text, ",", -1);
  g_autoptr (GstControlSource) line = gst_interpolation_control_source_new ();
  gint64 time, later = G_MAXINT64;

  if (!(property->flags & GST_PARAM_CONTROLLABLE) || G_IS_PARAM_SPEC_ENUM (property) ||
      G_IS_PARAM_SPEC_BOOLEAN (property))
    return fail_usage (error, "%1$s=%2$s is not allowed: %1$s takes one value, and no times.",
        property->name, text);
  g_object_set (line, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  for (guint i = g_strv_length (keys); i-- > 0; later = time) {
    g_auto (GStrv) key = g_strsplit (g_strstrip (keys[i]), "@", 2);
    GValue number = G_VALUE_INIT;

    if (g_strv_length (key) < 2 || !time_parse (key[1], &time) || time >= later)
      return fail_usage (error,
          "%1$s=%2$s is not allowed: give each value a later time, as in %1$s=0@0,1@2.5.",
          property->name, text);
    if (!property_set (element, property, key[0], side, error))
      return FALSE;
    g_object_get_property (
        G_OBJECT (element), property->name, g_value_init (&number, G_TYPE_DOUBLE));
    gst_timed_value_control_source_set ((gpointer) line, time, g_value_get_double (&number));
  }
  return gst_object_add_control_binding (GST_OBJECT (element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (element), property->name, line));
}

gboolean
property_set (
    GstElement *element, GParamSpec *property, const gchar *text, gint side, GError **error)
{
  g_auto (GValue) value = G_VALUE_INIT;
  g_autofree gchar *allowed = property_describe (property);

  if (!G_IS_PARAM_SPEC_STRING (property) && strchr (text, '@'))
    return set_at_times (element, property, text, side, error);
  g_value_init (&value, property->value_type);
  if (!parse (&value, property, text, side) || g_param_value_validate (property, &value))
    return fail_usage (
        error, "%s=%s is not allowed: %s is %s.", property->name, text, property->name, allowed);
  GST_INFO_OBJECT (element, "%s=%s", property->name, text);
  g_object_set_property (G_OBJECT (element), property->name, &value);
  return TRUE;
}
