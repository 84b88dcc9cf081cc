/* All that the user is told while a job runs. Any thread may call these. */
#pragma once

#include <gst/gst.h>

#define EXIT_USAGE 2

GST_DEBUG_CATEGORY_EXTERN (command_debug);
#define GST_CAT_DEFAULT command_debug

/* With @quiet there are only warnings and errors. With @salvage damage is a warning. */
void report_init (gboolean quiet, gboolean salvage);

/* Prints the message, discards the output and ends the process. It waits for no pipeline to stop,
 * so a failure cannot hang. */
G_NORETURN void report_exit (gint status, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
#define fail(...) report_exit (EXIT_FAILURE, __VA_ARGS__)
#define fail_usage(...) report_exit (EXIT_USAGE, __VA_ARGS__)

/* The same for a signal, of which the process then dies, so that a shell's loop ends too. Returns
 * if the output is already in place. */
void report_interrupted (gint signal_number);

/* Each text is printed once, however often it is given. */
void report_warning (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* The input is damaged. Fails, or under --salvage warns of the first damage. */
void report_damage (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* A line on the standard output. */
void report_line (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Something has been read or written, so the job is not stuck. */
void report_activity (void);
guint report_count_activity (void);

/* One more frame is filtered, which is @fraction of the job, or a negative one if that is unknown.
 */
void report_frame (gdouble fraction);

/* Shows the progress, if it is time to. */
void report_progress (void);

/* Ends the progress, and sums up from the filter's "stats". */
void report_summary (const GstStructure *stats);

static inline gdouble
seconds (GstClockTime time)
{
  return (gdouble) time / GST_SECOND;
}
