#include "setting.h"

#include <string.h>

#include "report.h"

/* Limits past this only keep a number within its type. */
#define NO_LIMIT 1e9

GParamSpec *
setting_find (GstElement *element, const gchar *name)
{
  GParamSpec *property = g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);

  if (!property || !(property->flags & G_PARAM_WRITABLE) || property->owner_type == GST_TYPE_OBJECT)
    return NULL;
  return G_IS_PARAM_SPEC_BOXED (property) ? NULL : property;
}

static gboolean
is_length (GParamSpec *property)
{
  static const gchar *const lengths[] = { "radius", "sigma", "feather", NULL };

  return g_strv_contains (lengths, property->name);
}

static gchar *
describe_range (const gchar *kind, gdouble least, gdouble most, const gchar *more)
{
  if (least > -NO_LIMIT && most < NO_LIMIT)
    return g_strdup_printf ("%s from %g to %g%s", kind, least, most, more);
  if (least > -NO_LIMIT)
    return g_strdup_printf ("%s from %g up%s", kind, least, more);
  return g_strconcat (kind, more, NULL);
}

gchar *
setting_describe_values (GParamSpec *property)
{
  const gchar *more = is_length (property) ? ", or a percentage" : "";

  if (G_IS_PARAM_SPEC_ENUM (property)) {
    GString *nicks = g_string_new (NULL);

    for (GEnumValue *value = G_PARAM_SPEC_ENUM (property)->enum_class->values; value->value_nick;
         value++) {
      if (nicks->len)
        g_string_append (nicks, value[1].value_nick ? ", " : " or ");
      g_string_append (nicks, value->value_nick);
    }
    return g_string_free (nicks, FALSE);
  }
  if (G_IS_PARAM_SPEC_DOUBLE (property)) {
    GParamSpecDouble *range = G_PARAM_SPEC_DOUBLE (property);

    return describe_range ("a number", range->minimum, range->maximum, more);
  }
  if (G_IS_PARAM_SPEC_INT (property)) {
    GParamSpecInt *range = G_PARAM_SPEC_INT (property);

    return describe_range ("a whole number", range->minimum, range->maximum, more);
  }
  if (G_IS_PARAM_SPEC_UINT (property)) {
    GParamSpecUInt *range = G_PARAM_SPEC_UINT (property);

    return describe_range ("a whole number", range->minimum, range->maximum, more);
  }
  return g_strdup (G_IS_PARAM_SPEC_BOOLEAN (property) ? "true or false" : "text");
}

gchar *
setting_describe_default (GParamSpec *property)
{
  const GValue *value = g_param_spec_get_default_value (property);

  if (G_VALUE_HOLDS_STRING (value))
    return g_value_dup_string (value);
  if (G_VALUE_HOLDS_DOUBLE (value))
    return g_strdup_printf ("%g", g_value_get_double (value));
  return gst_value_serialize (value);
}

static gboolean
parse_percentage (GValue *value, const gchar *text, gint side)
{
  g_auto (GValue) pixels = G_VALUE_INIT;
  gchar *end;
  gdouble share = g_ascii_strtod (text, &end) / 100;

  g_value_set_double (g_value_init (&pixels, G_TYPE_DOUBLE), share * side);
  return end != text && g_str_equal (end, "%") && g_value_transform (&pixels, value);
}

static gboolean
parse (GValue *value, GParamSpec *property, const gchar *text, gint side)
{
  if (G_VALUE_HOLDS_STRING (value)) {
    g_value_set_string (value, text);
    return TRUE;
  }
  if (is_length (property) && g_str_has_suffix (text, "%"))
    return parse_percentage (value, text, side);
  /* GStreamer would take nothing for 0, and wrap a negative number around. */
  if (!*text || (G_VALUE_HOLDS_UINT (value) && strchr (text, '-')))
    return FALSE;
  return gst_value_deserialize (value, text);
}

void
setting_apply (GstElement *element, GParamSpec *property, const gchar *text, gint side)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_init (&value, property->value_type);
  if (!parse (&value, property, text, side) || g_param_value_validate (property, &value)) {
    fail_usage ("%s=%s is not allowed: %s is %s.", property->name, text, property->name,
        setting_describe_values (property));
  }
  GST_INFO_OBJECT (element, "%s=%s", property->name, text);
  g_object_set_property (G_OBJECT (element), property->name, &value);
}
