#include "report.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "staging.h"

#define LINE_INTERVAL G_USEC_PER_SEC
#define MAX_BAR_WIDTH 40

GST_DEBUG_CATEGORY (command_debug);

static struct {
  GMutex lock;
  gboolean quiet, salvage, terminal;
  gboolean bar_shown, damage_shown, finished;
  GHashTable *warnings;
  guint64 frames;
  gdouble fraction;
  gint64 started, first_frame, last_line;
} report;

static guint activity;

void
report_init (gboolean quiet, gboolean salvage)
{
  report.quiet = quiet;
  report.salvage = salvage;
  report.terminal = isatty (STDOUT_FILENO);
  report.warnings = g_hash_table_new (g_str_hash, g_str_equal);
  report.started = report.last_line = g_get_monotonic_time ();
}

/* Not through g_print(), which would recode file names. The caller holds the lock. */
static void
put_line (FILE *stream, const gchar *prefix, const gchar *text)
{
  if (report.bar_shown) {
    fputs ("\r\033[K", stdout);
    fflush (stdout);
    report.bar_shown = FALSE;
  }
  fprintf (stream, "%s%s\n", prefix, text);
  fflush (stream);
}

#define FORMAT_ARGUMENTS(text, format) \
  G_STMT_START \
  { \
    va_list arguments; \
    va_start (arguments, format); \
    (text) = g_strdup_vprintf (format, arguments); \
    va_end (arguments); \
  } \
  G_STMT_END

void
report_exit (gint status, const gchar *format, ...)
{
  gchar *text;

  FORMAT_ARGUMENTS (text, format);
  /* Never unlocked: what other threads make of the discarded output is not news. */
  g_mutex_lock (&report.lock);
  staging_discard ();
  put_line (stderr, "gst-cufft: ", text);
  _exit (status);
}

void
report_interrupted (gint signal_number)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&report.lock);

  if (!staging_discard ())
    return;
  put_line (stderr, "gst-cufft: ", "Interrupted. Nothing was written.");
  signal (signal_number, SIG_DFL);
  raise (signal_number);
  _exit (EXIT_FAILURE);
}

void
report_warning (const gchar *format, ...)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&report.lock);
  g_autofree gchar *text = NULL;

  FORMAT_ARGUMENTS (text, format);
  if (!g_hash_table_contains (report.warnings, text)) {
    put_line (stderr, "gst-cufft: WARNING: ", text);
    g_hash_table_add (report.warnings, g_steal_pointer (&text));
  }
}

void
report_damage (const gchar *format, ...)
{
  g_autofree gchar *text = NULL;

  FORMAT_ARGUMENTS (text, format);
  if (!report.salvage)
    fail ("%s With --salvage, what can be read is written.", text);
  if (g_atomic_int_compare_and_exchange (&report.damage_shown, FALSE, TRUE))
    report_warning ("%s", text);
}

void
report_line (const gchar *format, ...)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&report.lock);
  g_autofree gchar *text = NULL;

  FORMAT_ARGUMENTS (text, format);
  if (!report.quiet)
    put_line (stdout, "", text);
}

void
report_activity (void)
{
  g_atomic_int_inc (&activity);
}

guint
report_count_activity (void)
{
  return g_atomic_int_get (&activity);
}

void
report_frame (gdouble fraction)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&report.lock);

  if (report.frames++ == 0)
    report.first_frame = g_get_monotonic_time ();
  /* An encoder still has work to do after the last frame. */
  report.fraction = MIN (fraction, 0.99);
  report_activity ();
}

static gchar *
describe_progress (gint64 now)
{
  gdouble elapsed = (gdouble) MAX (now - report.first_frame, 1) / G_USEC_PER_SEC;
  gdouble rate = (report.frames - 1) / elapsed;
  guint left;

  if (report.fraction <= 0)
    return g_strdup_printf ("%" G_GUINT64_FORMAT " frames, %.1f frames/s", report.frames, rate);

  left = MIN (elapsed * (1 - report.fraction) / report.fraction + 0.5, G_MAXINT);
  return g_strdup_printf ("%3d%%  %.1f frames/s  %u:%02u:%02u left", (gint) (report.fraction * 100),
      rate, left / 3600, left / 60 % 60, left % 60);
}

static void
draw_bar (const gchar *text)
{
  struct winsize window = { 0 };
  gint columns =
      ioctl (STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
  /* The widest text has 42 characters, and a line that wraps cannot be drawn over. */
  gint width = MIN (columns - 46, MAX_BAR_WIDTH);

  putchar ('\r');
  if (width > 0 && report.fraction > 0) {
    putchar ('[');
    for (gint i = 0; i < width; i++)
      putchar (i + 0.5 < report.fraction * width ? '#' : '-');
    fputs ("] ", stdout);
  }
  printf ("%.*s\033[K", columns - 1, text);
  fflush (stdout);
  report.bar_shown = TRUE;
}

void
report_progress (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&report.lock);
  g_autofree gchar *text = NULL;
  gint64 now = g_get_monotonic_time ();

  if (report.quiet || report.finished || report.frames < 2)
    return;

  text = describe_progress (now);
  if (report.terminal) {
    draw_bar (text);
  } else if (now - report.last_line >= LINE_INTERVAL) {
    put_line (stdout, "", text);
    report.last_line = now;
  }
}

void
report_summary (const GstStructure *stats)
{
  gdouble elapsed = (gdouble) (g_get_monotonic_time () - report.started) / G_USEC_PER_SEC;
  guint64 device_time = 0;

  g_mutex_lock (&report.lock);
  report.finished = TRUE;
  g_mutex_unlock (&report.lock);

  GST_INFO ("The filter's %" GST_PTR_FORMAT, stats);
  gst_structure_get_uint64 (stats, "device-time", &device_time);
  if (!report.terminal)
    report_line ("100%%");
  report_line ("Filtered %" G_GUINT64_FORMAT " frame%s on the %s back end (%s).", report.frames,
      report.frames == 1 ? "" : "s", gst_structure_get_string (stats, "backend"),
      gst_structure_get_string (stats, "device"));

  /* A first frame is never timed, nor is one that is passed on as it came. */
  if (device_time == 0)
    return;
  report_line ("The filter took %.2f ms a frame; the whole pipeline ran at %.1f frames a second.",
      seconds (device_time) * 1000, report.frames / elapsed);
}
