#include "cli/report.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/staging.h"

#define LOCK() \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&report.lock)

static struct {
  GRecMutex lock;
  const gboolean *quiet;
  gboolean progress_shown, finished;
  GHashTable *warnings;
  guint frames;
  gdouble fraction;
  gint64 started, first_frame, last_line;
} report;

static void
erase_progress (void)
{
  if (report.progress_shown && fputs ("\r\033[K", stdout) >= 0)
    fflush (stdout);
  report.progress_shown = FALSE;
}

/* Not through g_printerr(), which would recode file names. */
static void
complain (const gchar *kind, const gchar *text)
{
  erase_progress ();
  fprintf (stderr, "gst-cufft: %s%s\n", kind, text);
}

void
report_exit (gint status, const gchar *message)
{
  /* Never unlocked: what other threads make of the discarded output is not news. */
  g_rec_mutex_lock (&report.lock);
  staging_discard ();
  complain ("", message);
  _exit (status);
}

void
report_interrupted (gint signal_number)
{
  LOCK ();
  if (!staging_discard ())
    return;
  complain ("", "Interrupted. Nothing was written.");
  signal (signal_number, SIG_DFL);
  raise (signal_number);
  _exit (EXIT_FAILURE);
}

/* The libraries' own warnings are about files that they go on to read or to refuse. */
static GLogWriterOutput
write_log (GLogLevelFlags level, const GLogField *fields, gsize n, gpointer data)
{
  const gchar *text = "", *domain = "";

  for (gsize i = 0; i < n; i++) {
    text = g_str_equal (fields[i].key, "MESSAGE") ? fields[i].value : text;
    domain = g_str_equal (fields[i].key, "GLIB_DOMAIN") ? fields[i].value : domain;
  }
  LOCK ();
  if (level & G_LOG_LEVEL_ERROR)
    report_exit (EXIT_FAILURE, text);
  if (level & G_LOG_LEVEL_CRITICAL)
    complain ("CRITICAL: ", text);
  else if (!g_str_equal (domain, G_LOG_DOMAIN))
    GST_INFO ("%s: %s", domain, text);
  else if (g_hash_table_add (report.warnings, g_strdup (text)))
    complain ("WARNING: ", text);
  return G_LOG_WRITER_HANDLED;
}

void
report_init (const gboolean *quiet)
{
  report.quiet = quiet;
  report.warnings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  report.started = report.last_line = g_get_monotonic_time ();
  g_log_set_writer_func (write_log, NULL, NULL);
}

void
report_frame (gdouble fraction)
{
  LOCK ();
  g_atomic_int_inc (&activity);
  if (report.frames++ == 0)
    report.first_frame = g_get_monotonic_time ();
  /* An encoder still has work to do after the last frame. */
  report.fraction = MIN (fraction, 0.99);
}

void
report_progress (void)
{
  LOCK ();
  if (*report.quiet || report.finished || report.frames < 2)
    return;

  gint64 now = g_get_monotonic_time ();
  gdouble elapsed = MAX (now - report.first_frame, 1) / 1e6, rate = (report.frames - 1) / elapsed;
  guint left = report.fraction > 0 ? MIN (elapsed / report.fraction - elapsed + 0.5, G_MAXINT) : 0;
  g_autofree gchar *text = report.fraction > 0
      ? g_strdup_printf ("%3d%%  %.1f frames/s  %u:%02u:%02u left", (gint) (report.fraction * 100),
            rate, left / 3600, left / 60 % 60, left % 60)
      : g_strdup_printf ("%u frames, %.1f frames/s", report.frames, rate);
  if (isatty (STDOUT_FILENO))
    report.progress_shown = printf ("\r%s\033[K", text) > 0;
  else if (now - report.last_line >= G_USEC_PER_SEC && puts (text) >= 0)
    report.last_line = now;
  fflush (stdout);
}

void
report_summary (const GstStructure *stats, const gchar *output)
{
  guint64 device_time = 0;

  LOCK ();
  report.finished = TRUE;
  GST_INFO ("The filter's %" GST_PTR_FORMAT, stats);
  if (*report.quiet)
    return;
  erase_progress ();
  printf ("%sFiltered %u frame%s on the %s back end (%s).\n",
      isatty (STDOUT_FILENO) ? "" : "100%\n", report.frames, report.frames == 1 ? "" : "s",
      gst_structure_get_string (stats, "backend"), gst_structure_get_string (stats, "device"));
  /* A first frame is never timed, nor is one that is passed on as it came. */
  if (gst_structure_get_uint64 (stats, "device-time", &device_time) && device_time > 0)
    printf ("The filter took %.2f ms a frame; the whole pipeline ran at %.1f frames a second.\n",
        device_time / 1e6, report.frames * 1e6 / (g_get_monotonic_time () - report.started));
  printf ("Wrote %s\n", output);
}
