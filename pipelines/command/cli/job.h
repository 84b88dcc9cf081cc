/* The command line, the job that it describes, and what the user is told. */
#pragma once

#include "cli/effects.h"

#define USAGE "Usage: gst-cufft EFFECT IN OUT [PROPERTY=VALUE...] [OPTION...]"
#define CHAIN_EXAMPLE "gst-cufft blur in.mp4 out.mp4 sigma=2 + bloom"
#define BATCH_USAGE "gst-cufft EFFECT --into=FOLDER IN... [PROPERTY=VALUE...]"
#define SUFFIXES ".mp4, .mov, .mkv, .webm, .png, .apng, .jpg, .tif, .webp or .exr"

typedef struct {
  GStrv inputs;     /* NULL after --help or --version */
  gchar *output;    /* a file, or a batch's folder */
  GStrv chain;      /* the words for steps_parse() */
  GPtrArray *steps; /* NULL for a sheet */
  Request request;
  gboolean quiet, is_batch, is_sheet;
} Options;

/* The strings last as long as the process. Prints what --help and --version ask for. */
gboolean options_parse (Options *self, gint argc, gchar **argv, GError **error);

/* The effects, and the options among @entries; or an effect's settings. */
void help_print (const GOptionEntry *entries);
gboolean help_print_effect (const Effect *effect, gboolean all, GError **error);

/* The frames of @input after @steps, which must outlast it. Frames of other sizes are scaled to the
 * first's, unless they @may_differ and none is redacted. */
Source *chain_open (const GPtrArray *steps, const gchar *input, Request request,
    gboolean may_differ, GError **error);

/* Stops it, after the frames up to the time @end have been used. Fails if redact hid nothing. */
gboolean chain_finish (const GPtrArray *steps, const Source *chain, gint64 end, GError **error);

/* Filters each input into its output, which is whole or else as it was. */
gboolean job_run (const Options *options, GError **error);

/* The same for --sheet, but that the output is left to be committed. */
gboolean sheet_write (const Options *options, const Request *request, GError **error);

/* Keeps the file, or the sequence, @name from being an output. */
void staging_protect (const gchar *name);

/* The path, which lasts, to write what will become @name. Fails if that may not be replaced. */
const gchar *staging_add (const gchar *name, const Request *request, GError **error);

/* Moves all that was written into place, once it is on the disk. */
gboolean staging_commit (GError **error);

/* Removes all that was written and not committed, to begin another output. */
void staging_reset (void);

/* Removes all that was written, for a process that is about to end. It prevents a later commit,
 * and returns FALSE if it comes after one. */
gboolean staging_discard (void);

/* Makes each g_message() a warning, printed once, and has a g_error() end the process tidily. */
void report_init (void);

/* Shows the progress, if it is time to. */
void report_progress (void);

/* For a failure that a batch goes on from. */
void report_error (const GError *error);

/* These end the process from any thread, and not by exit(), in which drivers can hang. The first
 * discards the output, and the second sums up. */
G_NORETURN void report_failure (const GError *error);
G_NORETURN void report_success (const Options *options);

/* For g_unix_signal_add(). Unless the output is in place, this discards it, and the process dies of
 * the signal, so that a shell's loop ends too. */
gboolean report_signal (gpointer number);
