#include "options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "help.h"
#include "report.h"

static const gchar *const quality_names[N_QUALITIES] = { "low", "medium", "high", "best",
  "lossless" };

FileType
file_type_of (const gchar *name)
{
  static const struct {
    const gchar *suffix;
    FileType type;
  } types[] = { { ".mp4", FILE_MP4 }, { ".m4v", FILE_MP4 }, { ".mov", FILE_MOV },
    { ".mkv", FILE_MKV }, { ".webm", FILE_WEBM }, { ".png", FILE_PNG }, { ".jpg", FILE_JPEG },
    { ".jpeg", FILE_JPEG } };
  const gchar *suffix = strrchr (name, '.');

  for (guint i = 0; suffix && i < G_N_ELEMENTS (types); i++) {
    if (g_ascii_strcasecmp (suffix, types[i].suffix) == 0)
      return types[i].type;
  }
  return 0;
}

static Quality
parse_quality (const gchar *text)
{
  for (Quality quality = 0; quality < N_QUALITIES; quality++) {
    if (g_str_equal (text, quality_names[quality]))
      return quality;
  }
  fail_usage ("--quality=%s is none of low, medium, high, best and lossless.", text);
}

static GstClockTime
parse_time (const gchar *option, const gchar *text)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", -1);
  gdouble time = 0;

  if (!g_regex_match_simple (
          "^(\\d{1,3}:){0,2}(\\d{1,7}(\\.\\d*)?|\\.\\d+)$", text, G_REGEX_RAW, 0))
    fail_usage ("%s=%s is not a time such as 90, 2.5 or 1:30.", option, text);
  for (gchar **part = parts; *part; part++)
    time = time * 60 + g_ascii_strtod (*part, NULL);
  return llround (time * GST_SECOND);
}

static void
parse_rate (Options *options, const gchar *text)
{
  g_auto (GValue) rate = G_VALUE_INIT;
  gchar *end;
  gdouble value = g_ascii_strtod (text, &end);

  g_value_init (&rate, GST_TYPE_FRACTION);
  if (*end == '/' && gst_value_deserialize (&rate, text)) {
    value = (gdouble) gst_value_get_fraction_numerator (&rate) /
        gst_value_get_fraction_denominator (&rate);
  } else if (*end) {
    value = 0;
  }
  if (!(value >= 0.001 && value <= 1000))
    fail_usage ("--rate=%s is not a rate up to 1000, such as 24 or 30000/1001.", text);
  gst_util_double_to_fraction (value, &options->rate_n, &options->rate_d);
}

G_NORETURN static void
end_after_printing (void)
{
  _exit (fflush (stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static const Effect *
find_effect (const gchar *name)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (const Effect *effect = effects; effect->name; effect++) {
    if (g_str_equal (effect->name, name))
      return effect;
    g_string_append_printf (names, "%s%s", names->len ? ", " : "", effect->name);
  }
  fail_usage ("'%s' is not an effect. They are: %s.", name, names->str);
}

void
options_parse (Options *options, gint argc, gchar **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *quality = NULL, *start = NULL, *duration = NULL, *rate = NULL;
  gboolean lossless = FALSE, help = FALSE, version = FALSE;
  static gchar **words;
  const GOptionEntry entries[] = {
    { "quality", 0, 0, G_OPTION_ARG_STRING, &quality,
        "low, medium, high (the default), best or lossless", "NAME" },
    { "lossless", 0, 0, G_OPTION_ARG_NONE, &lossless, "The same as --quality=lossless" },
    { "start", 0, 0, G_OPTION_ARG_STRING, &start, "Begin at this time, such as 90 or 1:30",
        "TIME" },
    { "duration", 0, 0, G_OPTION_ARG_STRING, &duration, "Write only this much", "TIME" },
    { "rate", 0, 0, G_OPTION_ARG_STRING, &rate, "Frames a second of a numbered IN; 25 by default",
        "RATE" },
    { "software", 0, 0, G_OPTION_ARG_NONE, &options->software,
        "Use no hardware decoder or encoder" },
    { "salvage", 0, 0, G_OPTION_ARG_NONE, &options->salvage,
        "Write what can be read of a damaged IN" },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Print only warnings and errors" },
    { "version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version" },
    { "help", 'h', 0, G_OPTION_ARG_NONE, &help, "Print this, or an effect's settings" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words },
    { NULL },
  };

  *options = (Options){
    .quality = QUALITY_HIGH, .duration = GST_CLOCK_TIME_NONE, .rate_n = 25, .rate_d = 1
  };
  g_option_context_set_help_enabled (context, FALSE);
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error)) {
    fail_usage ("%s. 'gst-cufft --help' lists the options.%s", error->message,
        error->code == G_OPTION_ERROR_UNKNOWN_OPTION
            ? " A setting starts with no dashes, as in radius=20."
            : "");
  }

  if (version) {
    g_autofree gchar *gstreamer = gst_version_string ();

    printf ("gst-cufft " VERSION "\n%s\n", gstreamer);
    end_after_printing ();
  }
  if (words)
    options->effect = find_effect (words[0]);
  if (help) {
    if (words)
      help_print_effect (options->effect);
    else
      help_print (entries);
    end_after_printing ();
  }
  if (!words || g_strv_length (words) < 3)
    fail_usage ("Name an effect and two files. 'gst-cufft --help' says more.\n" USAGE);

  options->input = words[1];
  options->output = words[2];
  options->settings = words + 3;
  options->output_type = file_type_of (options->output);
  if (!options->output_type) {
    fail ("Cannot write '%s': end its name in .mp4, .mov, .mkv, .webm, .png or .jpg.",
        options->output);
  }

  if (quality)
    options->quality = parse_quality (quality);
  if (lossless)
    options->quality = QUALITY_LOSSLESS;
  if (options->quality == QUALITY_LOSSLESS && options->output_type == FILE_JPEG)
    fail_usage ("JPEG cannot be lossless. Write a .png.");
  if (start)
    options->start = parse_time ("--start", start);
  if (duration)
    options->duration = parse_time ("--duration", duration);
  if (options->duration == 0)
    fail_usage ("--duration must be more than 0.");
  if (rate)
    parse_rate (options, rate);
}
