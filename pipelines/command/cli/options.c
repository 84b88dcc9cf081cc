#include "cli/job.h"

#include <libavutil/parseutils.h>

#define QUALITIES "low, medium, high (the default), best or lossless"

/* Reads each option that has a value, into the Request @data. */
static gboolean
parse_value (const gchar *option, const gchar *text, gpointer data, GError **error)
{
  static const gchar *const qualities[] = { "low", "medium", "high", "best", "lossless" };
  Request *request = data;

  if (g_str_equal (option, "--quality")) {
    for (request->quality = 0; request->quality <= QUALITY_LOSSLESS; request->quality++) {
      if (g_str_equal (text, qualities[request->quality]))
        return TRUE;
    }
    return fail_usage (error, "--quality=%s is not allowed: it takes " QUALITIES ".", text);
  }
  if (g_str_equal (option, "--keep"))
    return (matches (text, "(?-i)((tags|subtitles|chapters)(,|$))*") &&
               g_string_append (request->keeps, text)) ||
        fail_usage (error, "--keep=%s is not allowed: it takes tags, subtitles, chapters.", text);
  if (g_str_equal (option, "--rate"))
    return (av_parse_video_rate (&request->rate, text) >= 0 && av_q2d (request->rate) >= 0.001 &&
               av_q2d (request->rate) <= 1000) ||
        fail_usage (error, "--rate=%s is not a rate up to 1000, such as 24 or 30000/1001.", text);
  return time_parse (
             text, g_str_equal (option, "--start") ? &request->start : &request->duration) ||
      fail_usage (error, "%s=%s is not a time such as 90, 2.5 or 1:30.", option, text);
}

/* How many of @words are a batch's inputs. They end at a setting, a + or the effect's word. */
static guint
count_inputs (const Effect *effect, gchar **words)
{
  g_autofree gchar *as_setting = g_strconcat (effect->operand ?: "", "=", NULL);
  gboolean has_word = effect->operand != NULL;
  guint n = 0;

  while (words[n] &&
      (!matches (words[n], "\\+|[\\w-]+=.*") || g_file_test (words[n], G_FILE_TEST_EXISTS)))
    n++;
  for (gchar **word = words + n; *word && !g_str_equal (*word, "+"); word++)
    has_word &= !g_str_has_prefix (*word, as_setting);
  return n - (n && has_word);
}

static gboolean
parse_words (Options *self, const Effect *effect, gchar **words, GError **error)
{
  self->is_batch = self->output != NULL;
  guint n_inputs = effect && self->is_batch ? count_inputs (effect, words + 1) : 1;

  if (self->is_batch && (!effect || !n_inputs || !*self->output || self->is_sheet))
    return fail_usage (error,
        "--into needs a folder, inputs and then any word that the effect takes, and no "
        "--sheet.\nUsage: " BATCH_USAGE);
  if (!self->is_batch &&
      (!effect || g_strv_length (words) < 3 || matches (words[1], "\\+") ||
          matches (words[2], "\\+")))
    return fail_usage (
        error, "Name an effect and two files. 'gst-cufft --help' says more.\n" USAGE);
  if (self->request.duration == 0)
    return fail_usage (error, "--duration must be more than 0.");
  self->inputs = g_memdup2 (words + 1, (n_inputs + 1) * sizeof *words);
  self->inputs[n_inputs] = NULL;
  self->output = self->output ?: words[2];
  /* The effect's name takes the place of the last file, and so stands before its settings. */
  self->chain = words + (self->is_batch ? n_inputs : 2);
  self->chain[0] = words[0];
  return self->is_sheet || (self->steps = steps_parse (self->chain, error));
}

gboolean
options_parse (Options *self, gint argc, gchar **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  Request *request = &self->request;
  gboolean lossless = FALSE, help = FALSE, all = FALSE, version = FALSE;
  static gchar **words;

/* clang-format off */
#define VALUE(name, kind, text) { name, 0, 0, G_OPTION_ARG_CALLBACK, parse_value, text, kind }
#define FLAG(name, letter, flag, text) { name, letter, 0, G_OPTION_ARG_NONE, &(flag), text }
  /* clang-format on */
  const GOptionEntry entries[] = {
    VALUE ("quality", "NAME", QUALITIES),
    FLAG ("lossless", 0, lossless, "The same as --quality=lossless"),
    { "codec", 0, 0, G_OPTION_ARG_STRING, &request->codec,
        "h264, h265, vp9, prores, dnxhr, ffv1 or uncompressed", "NAME" },
    VALUE ("start", "TIME", "Begin at this time, such as 90 or 1:30"),
    VALUE ("duration", "TIME", "Write only this much"),
    VALUE ("rate", "RATE", "Frames a second of a numbered IN; 25 by default"),
    VALUE ("keep", "LIST", "What redact may keep, of tags,subtitles,chapters"),
    { "into", 0, 0, G_OPTION_ARG_FILENAME, &self->output, "Write each IN there, under its own name",
        "FOLDER" },
    FLAG (
        "sheet", 0, self->is_sheet, "Show one frame under each value of lists, as in radius=4,6,8"),
    FLAG ("drop", 0, request->drop, "Leave out tracks that OUT cannot hold"),
    FLAG ("overwrite", 0, request->overwrite, "Replace an OUT that gst-cufft did not write"),
    FLAG ("software", 0, request->software, "Use no hardware decoder or encoder"),
    FLAG ("salvage", 0, request->salvage, "Write what can be read of a damaged IN"),
    FLAG ("quiet", 'q', self->quiet, "Print only warnings and errors"),
    FLAG ("version", 0, version, "Print the version"),
    FLAG ("help", 'h', help, "Print this, or an effect's settings"),
    FLAG ("help-all", 0, all, "The same, with the settings that do nothing for it"),
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words },
    { NULL },
  };

  *self = (Options){ .request = { REQUEST_DEFAULTS, .keeps = g_string_new (NULL) } };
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
  const Effect *effect = words ? effect_find (words[0], error) : NULL;
  if (*error)
    return FALSE;
  if ((help || all) && !effect)
    help_print (entries);
  return help || all ? !effect || help_print_effect (effect, all, error)
                     : parse_words (self, effect, words, error);
}
