#include <signal.h>
#include <unistd.h>

#include "cli/job.h"

#define EXIT_USAGE 2

/* A thread that ends the process keeps it: what others make of that is not news. */
static GRecMutex lock;
static gboolean progress_shown;
static gint64 started, last_line;

static void
erase_progress (void)
{
  if (progress_shown && fputs ("\r\033[K", stdout) >= 0)
    fflush (stdout);
  progress_shown = FALSE;
}

/* Not through g_printerr(), which would recode file names. */
static void
complain (const gchar *kind, const gchar *text)
{
  const gchar *name = progress.name;

  erase_progress ();
  fprintf (stderr, "gst-cufft: %s%s%s%s\n", name ?: "", name ? ": " : "", kind, text);
}

void
report_error (const GError *error)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);

  complain ("", error->message);
}

void
report_failure (const GError *error)
{
  g_rec_mutex_lock (&lock);
  staging_discard ();
  complain ("", error->message);
  _exit (g_error_matches (error, COMMAND_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE);
}

gboolean
report_signal (gpointer number)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);

  if (!staging_discard ())
    return G_SOURCE_CONTINUE;
  complain ("",
      progress.n_done ? "Interrupted. Only earlier files were written."
                      : "Interrupted. Nothing was written.");
  signal (GPOINTER_TO_INT (number), SIG_DFL);
  raise (GPOINTER_TO_INT (number));
  _exit (EXIT_FAILURE);
}

/* The libraries' own warnings are about files that they go on to read or to refuse. */
static void
on_log (const gchar *domain, GLogLevelFlags level, const gchar *text, gpointer warnings)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);

  /* With no allocation, as memory may have run out. */
  if (level & G_LOG_LEVEL_ERROR)
    report_failure (&(GError){ .message = (gchar *) text });
  if (level & G_LOG_LEVEL_CRITICAL)
    complain ("CRITICAL: ", text);
  else if (g_strcmp0 (domain, G_LOG_DOMAIN) != 0)
    GST_INFO ("%s: %s", GST_STR_NULL (domain), text);
  else if (g_hash_table_add (warnings, g_strconcat (text, progress.name, NULL)))
    complain ("WARNING: ", text);
}

void
report_init (void)
{
  started = last_line = g_get_monotonic_time ();
  g_log_set_default_handler (on_log, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL));
}

void
report_progress (void)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);
  guint frames = progress.frames;

  if (frames < 2)
    return;

  gint64 now = g_get_monotonic_time ();
  gdouble fraction = progress.fraction;
  if (progress.n_files)
    fraction = (progress.n_done + CLAMP (fraction, 0, 1)) / progress.n_files;
  /* An encoder still has work to do after the last frame. */
  fraction = MIN (fraction, 0.99);
  gdouble elapsed = MAX (now - progress.first_frame, 1) / 1e6, rate = (frames - 1) / elapsed;
  guint left = fraction > 0 ? MIN (elapsed / fraction - elapsed + 0.5, G_MAXINT) : 0;
  g_autofree gchar *text = fraction > 0
      ? g_strdup_printf ("%3d%%  %.1f frames/s  %u:%02u:%02u left", (gint) (fraction * 100), rate,
            left / 3600, left / 60 % 60, left % 60)
      : g_strdup_printf ("%u frames, %.1f frames/s", frames, rate);
  if (isatty (STDOUT_FILENO))
    progress_shown = printf ("\r%s\033[K", text) > 0;
  else if (now - last_line >= G_USEC_PER_SEC && puts (text) >= 0)
    last_line = now;
  fflush (stdout);
}

void
report_success (const Options *options)
{
  guint frames = progress.frames;

  g_rec_mutex_lock (&lock);
  if (options->quiet)
    _exit (EXIT_SUCCESS);
  erase_progress ();
  if (progress.stats)
    printf ("%sFiltered %u frame%s on the %s back end (%s).\n",
        isatty (STDOUT_FILENO) ? "" : "100%\n", frames, frames == 1 ? "" : "s",
        gst_structure_get_string (progress.stats, "backend"),
        gst_structure_get_string (progress.stats, "device"));
  /* A first frame is never timed, nor is one that is passed on as it came. */
  if (progress.device_time > 0)
    printf ("The filter took %.2f ms a frame; the whole pipeline ran at %.1f frames a second.\n",
        progress.device_time / 1e6, frames * 1e6 / (g_get_monotonic_time () - started));
  printf ("Wrote %s\n", options->output);
  fflush (stdout);
  _exit (EXIT_SUCCESS);
}
