/* The command line, and the job that it describes. */
#pragma once

#include "cli/effects.h"

#define USAGE "Usage: gst-cufft EFFECT IN OUT [PROPERTY=VALUE...] [OPTION...]"
#define SUFFIXES ".mp4, .mov, .mkv, .webm, .png, .apng, .jpg, .tif, .webp or .exr"

typedef struct {
  const gchar *input, *output; /* NULL after --help or --version */
  Step step;
  Request request;
  gboolean quiet;
} Options;

/* The strings last as long as the process. Prints what --help and --version ask for. */
gboolean options_parse (Options *self, gint argc, gchar **argv, GError **error);

/* The effects, and the options among @entries; or an effect's settings. */
void help_print (const GOptionEntry *entries);
gboolean help_print_effect (const Step *step, GError **error);

/* Filters the input into the output, which is whole or else as it was. */
gboolean job_run (const Options *options, GError **error);
