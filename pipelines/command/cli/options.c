#include "cli/job.h"
#include "media/video.h"

#include <libavutil/parseutils.h>
#include <math.h>

static const gchar *const qualities[] = { "low", "medium", "high", "best", "lossless", NULL };

static gboolean
parse_name (
    const gchar *option, const gchar *text, const gchar *const *names, gint *index, GError **error)
{
  g_autofree gchar *list = g_strjoinv (", ", (gchar **) names);

  for (*index = 0; names[*index] && !g_str_equal (names[*index], text);)
    ++*index;
  return names[*index] ||
      fail_usage (error, "--%s=%s is not allowed: it takes %s.", option, text, list);
}

static gboolean
parse_time (const gchar *option, const gchar *text, gint64 *time, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", -1);
  gdouble seconds = 0;

  if (!matches (text, "(\\d{1,3}:){0,2}(\\d{1,7}(\\.\\d*)?|\\.\\d+)"))
    return fail_usage (error, "--%s=%s is not a time such as 90, 2.5 or 1:30.", option, text);
  for (gchar **part = parts; *part; part++)
    seconds = seconds * 60 + g_ascii_strtod (*part, NULL);
  *time = llround (seconds * GST_SECOND);
  return TRUE;
}

/* Reads each option that has a value, into the Request @data. */
static gboolean
parse_value (const gchar *option, const gchar *text, gpointer data, GError **error)
{
  Request *request = data;
  g_auto (GStrv) names = g_strsplit (text, ",", -1);
  gint index;

  option += strlen ("--");
  if (g_str_equal (option, "quality"))
    return parse_name (option, text, qualities, (gint *) &request->quality, error);
  if (g_str_equal (option, "rate"))
    return (av_parse_video_rate (&request->rate, text) >= 0 && av_q2d (request->rate) >= 0.001 &&
               av_q2d (request->rate) <= 1000) ||
        fail_usage (error, "--rate=%s is not a rate up to 1000, such as 24 or 30000/1001.", text);
  if (!g_str_equal (option, "keep"))
    return parse_time (
        option, text, g_str_equal (option, "start") ? &request->start : &request->duration, error);
  for (gchar **name = names; *name; name++) {
    if (!parse_name (option, *name, keep_names, &index, error))
      return FALSE;
    request->keeps[index] = TRUE;
  }
  return TRUE;
}

static gboolean
find_effect (Step *step, const gchar *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (step->effect = effects; step->effect->name; step->effect++) {
    if (g_str_equal (step->effect->name, name))
      return TRUE;
    g_string_append_printf (names, "%s%s", names->len ? ", " : "", step->effect->name);
  }
  return fail_usage (error, "'%s' is not an effect. They are: %s.", name, names->str);
}

static gboolean
parse_words (Options *self, gchar **words, GError **error)
{
  Request *request = &self->request;

  if (!words || g_strv_length (words) < 3)
    return fail_usage (
        error, "Name an effect and two files. 'gst-cufft --help' says more.\n" USAGE);
  self->input = words[1];
  self->output = words[2];
  request->conceals = self->step.effect->conceals;
  if (!(request->type = file_type_of (self->output)))
    return fail (error, "Cannot write '%s': end its name in " SUFFIXES ".", self->output);
  if (request->quality == QUALITY_LOSSLESS && request->type == FILE_JPEG)
    return fail_usage (error, "JPEG cannot be lossless. Write a .png.");
  if (request->duration == 0)
    return fail_usage (error, "--duration must be more than 0.");
  if (!encoder_check_request (request, error) || !step_parse (&self->step, words + 3, error))
    return FALSE;
  request->gpu = CLAMP (
      g_ascii_strtoll (step_get (&self->step, "cuda-device-id") ?: "", NULL, 0), 0, G_MAXINT);
  return TRUE;
}

gboolean
options_parse (Options *self, gint argc, gchar **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  Request *request = &self->request;
  gboolean lossless = FALSE, help = FALSE, version = FALSE;
  static gchar **words;

/* clang-format off */
#define VALUE(name, kind, text) { name, 0, 0, G_OPTION_ARG_CALLBACK, parse_value, text, kind }
#define FLAG(name, letter, flag, text) { name, letter, 0, G_OPTION_ARG_NONE, &(flag), text }
  /* clang-format on */
  const GOptionEntry entries[] = {
    VALUE ("quality", "NAME", "low, medium, high (the default), best or lossless"),
    FLAG ("lossless", 0, lossless, "The same as --quality=lossless"),
    { "codec", 0, 0, G_OPTION_ARG_STRING, &request->codec,
        "h264, h265, vp9, prores, dnxhr, ffv1 or uncompressed", "NAME" },
    VALUE ("start", "TIME", "Begin at this time, such as 90 or 1:30"),
    VALUE ("duration", "TIME", "Write only this much"),
    VALUE ("rate", "RATE", "Frames a second of a numbered IN; 25 by default"),
    VALUE ("keep", "LIST", "What redact may keep, of tags,subtitles,chapters"),
    FLAG ("drop", 0, request->drop, "Leave out tracks that OUT cannot hold"),
    FLAG ("overwrite", 0, request->overwrite, "Replace an OUT that gst-cufft did not write"),
    FLAG ("software", 0, request->software, "Use no hardware decoder or encoder"),
    FLAG ("salvage", 0, request->salvage, "Write what can be read of a damaged IN"),
    FLAG ("quiet", 'q', self->quiet, "Print only warnings and errors"),
    FLAG ("version", 0, version, "Print the version"),
    FLAG ("help", 'h', help, "Print this, or an effect's settings"),
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words },
    { NULL },
  };

  *self = (Options){ .request = { REQUEST_DEFAULTS } };
  g_option_context_set_help_enabled (context, FALSE);
  g_option_context_set_main_group (context, g_option_group_new ("", "", "", request, NULL));
  g_option_context_add_main_entries (context, entries, NULL);
  g_autoptr (GError) fault = NULL;
  if (!g_option_context_parse (context, &argc, &argv, &fault))
    return fail_usage (error, "%s%s", fault->message,
        fault->domain == G_OPTION_ERROR ? ". 'gst-cufft --help' lists the options. A setting "
                                          "starts with no dashes, as in radius=20."
                                        : "");
  request->quality = lossless ? QUALITY_LOSSLESS : request->quality;

  if (version)
    return printf ("gst-cufft " VERSION "\nGStreamer %s\nFFmpeg %s, under the %s\n",
               gst_version_string () + strlen ("GStreamer "), av_version_info (),
               avcodec_license ()) > 0;
  if (words && !find_effect (&self->step, words[0], error))
    return FALSE;
  if (help && !words)
    help_print (entries);
  return help ? !words || help_print_effect (&self->step, error) : parse_words (self, words, error);
}
