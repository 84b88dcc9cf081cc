/* gst-cufft: filters the pictures of a file, and keeps all else in it.
 *
 * FFmpeg and libvips read and write, in media/ and pictures/, and GStreamer filters. job.c joins
 * them. The job runs on a thread, and this one watches it. */

#include <glib-unix.h>
#include <locale.h>

#include "cli/job.h"

#define TICKS_A_SECOND 5
/* With nothing read or written, a job is stuck after this long asleep, or this long at work. */
#define MAX_SECONDS_ASLEEP 30
#define MAX_SECONDS_BUSY 600

/* Takes the plugin that was built or installed with this program, wherever GStreamer looks. */
static void
load_own_plugin (void)
{
  static const gchar *const places[] = { "../../elements", PLUGIN_DIR_FROM_PROGRAM };
  g_autofree gchar *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree gchar *folder = g_path_get_dirname (program ? program : ".");
  g_autoptr (GstPlugin) plugin = NULL;
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (places) && !plugin; i++) {
    g_autofree gchar *place = g_canonicalize_filename (places[i], folder);
    g_autofree gchar *path = g_build_filename (place, "libgstcufft.so", NULL);

    if (g_file_test (path, G_FILE_TEST_EXISTS) && !(plugin = gst_plugin_load_file (path, &error)))
      g_error ("Cannot load the plugin: %s", error->message);
  }
}

/* Counts ticks and not the clock's time, which runs on while the process is suspended. */
static gboolean
on_tick (gpointer options)
{
  static guint last_activity, ticks_asleep, ticks_idle;
  static clock_t last_work;
  gboolean worked = clock () - last_work > CLOCKS_PER_SEC / TICKS_A_SECOND / 100;
  guint count = progress.activity;

  if (count != last_activity)
    ticks_asleep = ticks_idle = 0;
  ticks_asleep = worked ? 0 : ticks_asleep + 1;
  if (ticks_asleep > MAX_SECONDS_ASLEEP * TICKS_A_SECOND ||
      ++ticks_idle > MAX_SECONDS_BUSY * TICKS_A_SECOND)
    g_error ("Gave up: nothing was read or written for %u s. The input may be damaged.",
        ticks_idle / TICKS_A_SECOND);

  last_activity = count;
  last_work = clock ();
  if (!((Options *) options)->quiet)
    report_progress ();
  return G_SOURCE_CONTINUE;
}

static gpointer
work (gpointer options)
{
  GError *error = NULL;

  if (!job_run (options, &error))
    report_failure (error);
  report_success (options);
}

int
main (int argc, char **argv)
{
  static const gint signals[] = { SIGINT, SIGTERM, SIGHUP };
  static Options options;
  GError *error = NULL;

  setlocale (LC_CTYPE, "");
  /* These would end the process with no word and no tidying. */
  signal (SIGPIPE, SIG_IGN);
  signal (SIGXFSZ, SIG_IGN);
  gst_init (NULL, NULL);
  GST_DEBUG_CATEGORY_INIT (command_debug, "cufftcommand", 0, "The gst-cufft program");
  report_init ();
  av_log_set_callback (av_log_to_gstreamer);
  load_own_plugin ();
  if (!options_parse (&options, argc, argv, &error))
    report_failure (error);
  if (!options.inputs)
    _exit (fflush (stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);

  for (guint i = 0; i < G_N_ELEMENTS (signals); i++) {
    /* nohup has asked that a hangup be ignored. */
    if (signals[i] != SIGHUP || signal (SIGHUP, SIG_IGN) != SIG_IGN)
      g_unix_signal_add (signals[i], report_signal, GINT_TO_POINTER (signals[i]));
  }
  g_timeout_add (1000 / TICKS_A_SECOND, on_tick, &options);
  g_thread_new ("job", work, &options);
  while (TRUE)
    g_main_context_iteration (NULL, TRUE);
}
