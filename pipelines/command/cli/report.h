/* All that the user is told while a job runs. Any thread may call these. */
#pragma once

#include <gst/gst.h>

/* From now on each g_message() is a warning, printed once, and a g_error() ends the process tidily.
 * While *@quiet there are only warnings and errors. */
void report_init (const gboolean *quiet);

/* Discards the output, prints @message and ends the process, with no wait for any other thread. */
G_NORETURN void report_exit (gint status, const gchar *message);

/* The same for a signal, of which the process then dies, so that a shell's loop ends too. Returns
 * if the output is already in place. */
void report_interrupted (gint signal_number);

/* One more frame is done, which makes @fraction of the job, negative if that is unknown. */
void report_frame (gdouble fraction);

/* Shows the progress, if it is time to. */
void report_progress (void);

/* Ends the progress, and sums up from the filter's "stats". */
void report_summary (const GstStructure *stats, const gchar *output);
