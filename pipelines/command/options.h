/* The command line. */
#pragma once

#include <gst/gst.h>

#include "effects.h"

typedef enum {
  QUALITY_LOW,
  QUALITY_MEDIUM,
  QUALITY_HIGH,
  QUALITY_BEST,
  QUALITY_LOSSLESS,
  N_QUALITIES
} Quality;

/* Flags, so that a table can name several. */
typedef enum {
  FILE_MP4 = 1 << 0,
  FILE_MOV = 1 << 1,
  FILE_MKV = 1 << 2,
  FILE_WEBM = 1 << 3,
  FILE_PNG = 1 << 4,
  FILE_JPEG = 1 << 5,
  FILE_ISO = FILE_MP4 | FILE_MOV,
  FILE_STILL = FILE_PNG | FILE_JPEG,
} FileType;

typedef struct {
  const Effect *effect;
  const gchar *input, *output;
  FileType output_type;
  gchar **settings;
  Quality quality;
  GstClockTime start;
  GstClockTime duration; /* GST_CLOCK_TIME_NONE is to the end */
  gint rate_n, rate_d;   /* of a numbered sequence */
  gboolean software, salvage, quiet;
} Options;

/* The strings last as long as the process. Ends it after --help or --version, and on a mistake. */
void options_parse (Options *options, gint argc, gchar **argv);

/* By the name's suffix; 0 if it is none of these. */
FileType file_type_of (const gchar *name);

static inline gboolean
options_take_all (const Options *options)
{
  return options->start == 0 && !GST_CLOCK_TIME_IS_VALID (options->duration);
}
