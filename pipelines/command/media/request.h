/* What the user asks of the files, and how a job answers.
 *
 * A function that takes a GError sets it when it fails, to whole sentences for the user. Warnings
 * go through g_message(). A function that reads the next frame or packet returns NULL at the end
 * too, so it must be given a GError. All times are in nanoseconds. */
#pragma once

#include <gst/gst.h>
#include <libavutil/rational.h>

GST_DEBUG_CATEGORY_EXTERN (command_debug);
#define GST_CAT_DEFAULT command_debug

/* Written into each output, so that a later run knows it as this program's. */
#define SIGNATURE "gst-cufft"

typedef enum {
  QUALITY_LOW,
  QUALITY_MEDIUM,
  QUALITY_HIGH,
  QUALITY_BEST,
  QUALITY_LOSSLESS
} Quality;

/* Flags, so that a table can name several. */
typedef enum {
  FILE_MP4 = 1 << 0,
  FILE_MOV = 1 << 1,
  FILE_MKV = 1 << 2,
  FILE_WEBM = 1 << 3,
  FILE_APNG = 1 << 4,
  FILE_EXR = 1 << 5,
  FILE_PNG = 1 << 6,
  FILE_JPEG = 1 << 7,
  FILE_TIFF = 1 << 8,
  FILE_WEBP = 1 << 9,
  FILE_ISO = FILE_MP4 | FILE_MOV,
  FILE_VIDEO = FILE_ISO | FILE_MKV | FILE_WEBM,
  FILE_BY_FFMPEG = FILE_VIDEO | FILE_APNG | FILE_EXR,
} FileType;

typedef struct {
  FileType type; /* of the output; 0 if the frames are not for one */
  Quality quality;
  gchar *codec;           /* or NULL */
  gint64 start, duration; /* G_MAXINT64 is to the end */
  AVRational rate;        /* of pictures that have no times */
  const gchar *demuxer;   /* FFmpeg's name for it; or NULL to go by the input's contents */
  gint gpu;
  gboolean software, salvage, drop, overwrite;
  gboolean conceals;       /* only pictures and sound go on, and what it keeps */
  GString *keeps;          /* any of the words "tags", "subtitles" and "chapters" */
  gboolean converts_sound; /* even where the output could hold it */
} Request;

#define IS_LOSSLESS(request) ((request)->quality == QUALITY_LOSSLESS)
#define REQUEST_DEFAULTS .quality = QUALITY_HIGH, .duration = G_MAXINT64, .rate = { 25, 1 }

#define COMMAND_ERROR g_quark_from_static_string ("gst-cufft-error-quark")
typedef enum {
  ERROR_FAILED,
  ERROR_USAGE,
  ERROR_NO_VIDEO,
  ERROR_MUST_CONVERT_SOUND
} CommandError;

/* These set @error, and are FALSE or NULL. blame() puts "Cannot @verb '@name'" before its cause. */
#define fail_as(error, code, ...) (g_set_error (error, COMMAND_ERROR, code, __VA_ARGS__), FALSE)
#define fail(error, ...) fail_as (error, ERROR_FAILED, __VA_ARGS__)
#define fail_usage(error, ...) fail_as (error, ERROR_USAGE, __VA_ARGS__)
#define fail_null(error, ...) (g_set_error (error, COMMAND_ERROR, ERROR_FAILED, __VA_ARGS__), NULL)
#define blame(error, verb, name) (g_prefix_error (error, "Cannot %s '%s': ", verb, name), FALSE)

/* A loss is a warning if the user has given that option, and otherwise an error that names it. */
#define allow_loss(request, option, error, format, ...) \
  ((request)->option \
          ? (g_message (format, __VA_ARGS__), TRUE) \
          : fail (error, format " With --" #option ", the rest is written.", __VA_ARGS__))

/* Whether the output may have @what, of which the input has some. Warns if not. */
gboolean request_keeps (const Request *request, const gchar *what);

/* Whether all of @text fits the regular expression @pattern, in any case. */
gboolean matches (const gchar *text, const gchar *pattern);

/* Reads a time such as 90, 2.5 or 1:30. */
gboolean time_parse (const gchar *text, gint64 *time);

/* When an effect acts, in the input's times. Zeros are always. */
typedef struct {
  gint64 from, to, fade;
  gboolean conceals; /* it also has the frame that is still showing at @from */
} Span;

/* How much of the effect shows in the frame at @time, from 0 to 1. */
gdouble span_weigh (const Span *self, gint64 time, gint64 duration);

/* By the name's suffix; 0 if it is none of these. */
FileType file_type_of (const gchar *name);

/* For the thread that watches the job, and for the summary. */
extern struct Progress {
  _Atomic guint activity; /* counts packets and frames, to show that the job is not stuck */
  _Atomic guint frames;
  _Atomic gint64 first_frame;    /* by g_get_monotonic_time() */
  _Atomic gdouble fraction;      /* of this file; negative if it is unknown */
  _Atomic guint n_done, n_files; /* of a batch; otherwise zeros */
  GstStructure *stats;           /* of the first element that did any work; or NULL */
  guint64 device_time;           /* of all the elements, for a frame of the latest file */
  const gchar *_Atomic name;     /* of the batch's present input; or NULL */
} progress;
