#include "help.h"

#include <stdio.h>

#include "parts.h"
#include "setting.h"

#define HELP_INDENT 6
#define HELP_WIDTH 80

void
help_print (const GOptionEntry *entries)
{
  puts (USAGE "\n\n"
              "Filters the pictures of the video or photograph IN, and writes them with all else\n"
              "to OUT: .mp4, .mov, .mkv, .webm, .png or .jpg. A name such as frame-%04d.png is a\n"
              "numbered sequence.\n\n"
              "Effects, whose settings 'gst-cufft EFFECT --help' lists:");
  for (const Effect *effect = effects; effect->name; effect++)
    printf ("  %-18s%s\n", effect->name, effect->summary);

  puts ("\nOptions:");
  for (const GOptionEntry *entry = entries; entry->description; entry++) {
    g_autofree gchar *form = g_strjoin ("=", entry->long_name, entry->arg_description, NULL);

    printf ("  --%-16s%s\n", form, entry->description);
  }
}

static void
print_wrapped (const gchar *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  glong column = 0;

  for (gchar **word = words; *word; word++) {
    glong length = g_utf8_strlen (*word, -1);

    if (column && column + 1 + length > HELP_WIDTH) {
      putchar ('\n');
      column = 0;
    }
    printf ("%*s%s", column ? 1 : HELP_INDENT, "", *word);
    column += (column ? 1 : HELP_INDENT) + length;
  }
  putchar ('\n');
}

static gchar *
describe_default (const Effect *effect, GParamSpec *property)
{
  for (const Default *entry = effect->defaults; entry->property; entry++) {
    if (!g_str_equal (entry->property, property->name))
      continue;
    if (entry->pq)
      return g_strdup_printf (
          "%s   (HDR: %s in PQ, %s in HLG)", entry->value, entry->pq, entry->hlg);
    return g_strdup (entry->value);
  }
  if (effect->shape && g_str_equal (property->name, "shape"))
    return g_strdup (effect->shape);
  if (effect->size &&
      (g_str_equal (property->name, "radius") || g_str_equal (property->name, "sigma")))
    return g_strdup (effect->size);
  if (effect->alpha_mode && g_str_equal (property->name, "alpha-mode"))
    return g_strdup (effect->alpha_mode);
  return setting_describe_default (property);
}

static void
print_property (const Effect *effect, GParamSpec *property)
{
  g_autofree gchar *value = describe_default (effect, property);
  g_autofree gchar *values = setting_describe_values (property);
  g_autofree gchar *text = g_strdup_printf ("%s (%s)", g_param_spec_get_blurb (property), values);

  printf ("  %s=%s\n", property->name, value ? value : "");
  print_wrapped (text);
}

void
help_print_effect (const Effect *effect)
{
  g_autofree gchar *files = g_strjoin (" ", "IN OUT", effect->operand_name, NULL);
  g_autoptr (GHashTable) shown = g_hash_table_new (g_str_hash, g_str_equal);

  printf ("Usage: gst-cufft %s %s [PROPERTY=VALUE...] [OPTION...]\n\n%s:\n\n"
          "  gst-cufft %s in.mp4 out.mp4 %s\n\n"
          "Settings, with their defaults. A percentage is of the picture's shorter side.\n\n",
      effect->name, files, effect->summary, effect->name, effect->example);

  for (const gchar *const *stage = effect->stages; *stage; stage++) {
    g_autoptr (GstElement) element = gst_object_ref_sink (part_new (*stage));
    guint n;
    g_autofree GParamSpec **properties =
        g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &n);

    for (guint i = 0; i < n; i++) {
      if (setting_find (element, properties[i]->name) &&
          g_str_has_prefix (g_type_name (properties[i]->owner_type), "GstCufft") &&
          g_hash_table_add (shown, (gpointer) properties[i]->name))
        print_property (effect, properties[i]);
    }
  }
}
