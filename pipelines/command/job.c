#include "job.h"

#include <glib/gstdio.h>
#include <string.h>

#include "album.h"
#include "filter.h"
#include "movie.h"
#include "parts.h"
#include "report.h"
#include "sequence.h"
#include "staging.h"

static gboolean
are_same_file (const gchar *one, const gchar *other)
{
  GStatBuf a, b;

  return g_stat (one, &a) == 0 && g_stat (other, &b) == 0 && a.st_dev == b.st_dev &&
      a.st_ino == b.st_ino;
}

/* The files that @name stands for now. */
static GPtrArray *
list_files (const gchar *name)
{
  GPtrArray *files = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) numbers = sequence_is_pattern (name) ? sequence_list (name) : NULL;

  if (!numbers)
    g_ptr_array_add (files, g_strdup (name));
  for (guint i = 0; numbers && i < numbers->len; i++)
    g_ptr_array_add (files, sequence_get_name (name, g_array_index (numbers, guint, i)));
  return files;
}

static void
refuse_to_replace (const gchar *input, const gchar *output)
{
  g_autoptr (GPtrArray) inputs = list_files (input), outputs = list_files (output);

  /* Two sequences that share any file share the first or the last of one of them. */
  for (guint i = 0; i < inputs->len; i++) {
    gboolean is_end = i == 0 || i == inputs->len - 1;

    for (guint o = 0; o < outputs->len; o += is_end ? 1 : MAX (outputs->len - 1, 1)) {
      if (are_same_file (inputs->pdata[i], outputs->pdata[o]))
        fail ("'%s' is the input. Name another file for the output.", (gchar *) outputs->pdata[o]);
    }
  }
}

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const Footage *footage = data;
  GstBuffer *frame = probe->data;

  report_frame (GST_CLOCK_TIME_IS_VALID (footage->length)
          ? seconds (GST_BUFFER_PTS (frame) + GST_BUFFER_DURATION (frame)) /
              seconds (footage->length)
          : -1);
  return GST_PAD_PROBE_OK;
}

G_NORETURN static void
fail_with (GstMessage *message, const Options *options)
{
  GstObject *element = GST_MESSAGE_SRC (message);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *details = NULL;
  const gchar *cause;

  gst_message_parse_error (message, &error, &details);
  /* The first line of the details is a place in GStreamer's source. */
  cause = details && strchr (details, '\n') ? strchr (details, '\n') + 1 : "";
  if (g_str_has_prefix (G_OBJECT_TYPE_NAME (element), "GstCufft"))
    fail ("%s", error->message);
  if (g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT))
    fail ("Cannot write '%s': the disk is full.", options->output);
  if (g_str_has_prefix (GST_OBJECT_NAME (element), "filesink"))
    fail ("Cannot write '%s': %s.", options->output,
        strrchr (cause, ':') ? strrchr (cause, ':') + 2 : error->message);
  fail ("Could not filter '%s'. %s says: %s %s", options->input, GST_OBJECT_NAME (element),
      error->message, cause);
}

static void
play (GstElement *pipeline, const Options *options)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (TRUE) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    g_autoptr (GError) warning = NULL;

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
      return;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      fail_with (message, options);
    gst_message_parse_warning (message, &warning, NULL);
    report_warning ("%s", warning->message);
  }
}

void
job_run (const Options *options)
{
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  g_autoptr (GstStructure) stats = NULL;
  Filter *filter = filter_new (options->effect, options->settings);
  g_autoptr (GstCaps) cuda_caps = filter_get_cuda_caps (filter);
  const gchar *map_path = filter_get_moving_map (filter);
  gboolean to_pictures = options->output_type & FILE_STILL;
  gboolean one_frame = to_pictures && !sequence_is_pattern (options->output);
  Footage *footage, *map = NULL;
  Movie *movie = NULL;
  GstElement *last;

  refuse_to_replace (options->input, options->output);
  staging_open (options->output);
  footage = footage_open (options->input, options, cuda_caps);
  if (map_path) {
    refuse_to_replace (map_path, options->output);
    map = footage_open (map_path, options, NULL);
  }

  last = filter_attach (filter, footage_attach (footage, pipeline, one_frame ? 1 : G_MAXUINT64),
      map ? footage_attach (map, pipeline, G_MAXUINT64) : NULL, &footage->info, footage->has_alpha);
  last = part_append (part_append (last, "capsfilter caps=video/x-raw"), PART_SHORT_QUEUE);
  part_probe (last, "src", GST_PAD_PROBE_TYPE_BUFFER, count_frame, footage);
  if (to_pictures)
    album_attach (last, footage, options);
  else
    movie = movie_attach (last, footage, options);

  play (pipeline, options);
  stats = filter_get_stats (filter);
  if (options->effect->conceals &&
      g_strcmp0 (gst_structure_get_string (stats, "path"), "passthrough") == 0)
    fail ("The regions lie outside the picture of %dx%d, so nothing is hidden.",
        footage->info.width, footage->info.height);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_clear_pointer (&movie, movie_finish);
  g_clear_pointer (&map, footage_close);
  footage_close (footage);

  staging_commit ();
  album_check_for_strays ();
  report_summary (stats);
  report_line ("Wrote %s", options->output);
}
