#include "cli/job.h"

/* As many words as fit in 80 columns after the indent. */
#define LINE "(.{1,74})( +|$)"

void
help_print (const GOptionEntry *entries)
{
  puts (USAGE
      "\n       " BATCH_USAGE
      "\n\nFilters the pictures of the video or photograph IN, and writes them with all else\n"
      "to OUT: " SUFFIXES ".\nA name such as frame-%04d.png is a numbered sequence.\n"
      "A + adds an effect, as in: " CHAIN_EXAMPLE "\n\n"
      "Effects, whose settings 'gst-cufft EFFECT --help' lists:");
  for (const Effect *effect = effects; effect->name; effect++)
    printf ("  %-18s%s\n", effect->name, effect->summary);
  puts ("\nOptions:");
  for (const GOptionEntry *entry = entries; entry->description; entry++) {
    g_autofree gchar *form = g_strjoin ("=", entry->long_name, entry->arg_description, NULL);

    printf ("  --%-16s%s\n", form, entry->description);
  }
}

static gchar *
describe_default (const Effect *effect, GParamSpec *property)
{
  const GValue *own = g_param_spec_get_default_value (property);
  const Default *at = effect_get_default (effect, property->name);

  if (at)
    return at->pq ? g_strdup_printf ("%s   (HDR: %s in PQ, %s in HLG)", at->value, at->pq, at->hlg)
                  : g_strdup (at->value);
  if (G_VALUE_HOLDS_DOUBLE (own))
    return g_strdup_printf ("%g", g_value_get_double (own));
  return G_VALUE_HOLDS_STRING (own) ? g_strdup (g_value_get_string (own) ?: "")
                                    : gst_value_serialize (own);
}

static void
print_property (const Effect *effect, GParamSpec *property)
{
  g_autofree gchar *value = describe_default (effect, property),
                   *values = property_describe (property);
  g_autofree gchar *text = g_strdup_printf ("%s (%s)", g_param_spec_get_blurb (property), values);
  g_autoptr (GRegex) line = g_regex_new (LINE, 0, 0, NULL);
  g_autofree gchar *lines = g_regex_replace (line, text, -1, 0, "      \\1\n", 0, NULL);

  printf ("  %s=%s\n%s", property->name, value, lines);
}

/* Those that have not been @shown, and whose names match @pattern or, unless @matching, do not. */
static void
print_properties (const Effect *effect, GPtrArray *elements, const gchar *pattern,
    gboolean matching, GHashTable *shown)
{
  for (guint k = 0, n; k < elements->len; k++) {
    g_autofree GParamSpec **properties =
        g_object_class_list_properties (G_OBJECT_GET_CLASS (elements->pdata[k]), &n);

    for (guint i = 0; i < n; i++) {
      const gchar *name = properties[i]->name;

      if (matches (name, pattern) == matching && property_find (elements->pdata[k], name) &&
          g_str_has_prefix (g_type_name (properties[i]->owner_type), "GstCufft") &&
          g_hash_table_add (shown, (gpointer) name))
        print_property (effect, properties[i]);
    }
  }
}

gboolean
help_print_effect (const Effect *effect, gboolean all, GError **error)
{
  g_autofree gchar *files = g_strjoin (" ", "IN OUT", effect->operand_name, NULL);
  g_autoptr (GHashTable) shown = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) elements = g_ptr_array_new_with_free_func (gst_object_unref);
  g_auto (GStrv) leads = g_strsplit (effect->leads ?: "", " ", -1);
  g_autofree gchar *idle = all ? g_strdup ("") : g_strjoin ("|", "qos", effect->omits, NULL);

  if (!step_add_elements (&(Step){ effect }, effect->stages, NULL, elements, error))
    return FALSE;
  printf ("Usage: gst-cufft %s %s [PROPERTY=VALUE...] [OPTION...]\n\n%s:\n\n"
          "  gst-cufft %s in.mp4 out.mp4 %s\n\n"
          "Main settings, with their defaults. A percentage is of the shorter side.\n\n",
      effect->name, files, effect->summary, effect->name, effect->example);
  if (effect->fills)
    puts ("  aspect=16:9\n      The new shape, as width:height (from 1:10 to 10:1)");
  for (gchar **name = leads; *name; name++)
    print_properties (effect, elements, *name, TRUE, shown);
  puts ("\nFurther settings. Most numbers may be values at times, such as 0@0,10@2.\n");
  if (!effect->fills && !*effect->beside)
    printf ("  between=\n      Act only from one time of IN up to another, such as 2-4\n%s",
        effect->conceals ? "" : "  fade=0\n      Seconds to fade in and out within that\n");
  print_properties (effect, elements, idle, FALSE, shown);
  return TRUE;
}
