/* One loop: a source, through a filter, into a sink for each file. */

#include "cli/options.h"
#include "cli/report.h"
#include "cli/staging.h"
#include "media/convert.h"
#include "media/filter.h"
#include "media/hardware.h"
#include "media/writer.h"
#include "pictures/pictures.h"

/* Maps that the element reads by itself, unless they are animations. */
#define STILL_MAPS ".*\\.(png|jpe?g|tiff?|exr|npy|fits?|fts|txt|[ct]sv|dat|p[fgnp]m)"

typedef struct {
  const Options *options;
  gboolean numbered_in, numbered_out;
  Request request, map_request;
  Source *input, *map, *filter;
  FilterSetup setup;
  Graph converter;
  AVFrame *frame; /* the next to write */
  guint n_frames;
} Job;

static void
job_clear (Job *self)
{
  av_frame_free (&self->frame);
  av_frame_free (&self->setup.size);
  g_clear_pointer (&self->filter, source_free);
  g_clear_pointer (&self->map, source_free);
  g_clear_pointer (&self->input, source_free);
  for (gint i = 0; i < N_LANES; i++)
    g_clear_pointer (&self->setup.lanes[i], g_ptr_array_unref);
  graph_clear (&self->converter);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

static gboolean
open_map (Job *self, const gchar *name, GError **error)
{
  gboolean is_still = matches (name, STILL_MAPS) && !sequence_is_pattern (name);
  g_autoptr (GError) fault = NULL;

  self->map_request = self->request;
  self->map_request.type = 0;
  self->map_request.conceals = FALSE;
  self->map_request.rate = self->input->info.rate;
  self->map_request.duration = G_MAXINT64;
  self->map = source_open (name, &self->map_request, &fault);
  if (fault && !is_still && fault->code != ERROR_NO_VIDEO)
    return fail (error, "%s", fault->message);
  if (self->map && (!is_still || self->map->info.is_animation)) {
    self->setup.map = self->map;
    g_object_set (self->setup.lanes[LANE_MAIN]->pdata[0], "map-location", NULL, NULL);
  }
  return TRUE;
}

static gboolean
make_lanes (Job *self, const AVFrame *first, GError **error)
{
  static const gchar *const none[] = { NULL };
  const Step *step = &self->options->step;
  const Effect *effect = step->effect;
  const gchar *const *stages[N_LANES] = { effect->stages, NULL,
    *effect->beside ? effect->beside : NULL };
  gboolean copies_alpha =
      !effect->spreads_alpha || !g_strcmp0 (step_get (step, "alpha-mode"), "copy");

  /* Premultiplied colours need their alpha to be spread as they are. */
  if (FORMAT_HAS (first->format, FLOAT) && FORMAT_HAS (first->format, ALPHA))
    stages[LANE_ALPHA] = copies_alpha ? none : effect->stages;
  for (gint i = 0; i < N_LANES; i++) {
    if (stages[i] && !(self->setup.lanes[i] = step_new_elements (step, stages[i], first, error)))
      return FALSE;
  }
  return TRUE;
}

static Source *
open_input (const gchar *name, const Request *request, AVFrame **first, GError **error)
{
  g_autoptr (Source) input = source_open (name, request, error);

  if (!input || !input->read (input, first, error))
    return NULL;
  if (!*first)
    return fail_null (error, "'%s' has no frame at or after --start.", name);
  return g_steal_pointer (&input);
}

static gboolean
open_filter (Job *self, GError **error)
{
  const gchar *input = self->options->input, *map = step_get (&self->options->step, "map-location");
  Request whole = {
    .duration = G_MAXINT64, .rate = { 1, 1 }, .software = TRUE, .salvage = TRUE, .drop = TRUE
  };
  g_autoptr (Source) from_the_start = NULL;
  g_autoptr (AVFrame) first = NULL, very_first = NULL;

  self->input = open_input (input, &self->request, &first, error);
  if (!self->input)
    return FALSE;
  /* Regions stay in place whatever part is taken, though the frames may change their size. */
  if (self->request.conceals && self->request.start &&
      !(from_the_start = open_input (input, &whole, &very_first, error)))
    return FALSE;
  if (!make_lanes (self, very_first ?: first, error) || (map && !open_map (self, map, error)))
    return FALSE;
  if (self->request.conceals || !self->numbered_in || !self->numbered_out)
    self->setup.size = model_new (very_first ?: first, hardware_get_format (first));
  self->setup.lossless = self->request.quality == QUALITY_LOSSLESS;
  self->filter = filter_new (self->input, g_steal_pointer (&first), &self->setup);
  return self->filter->read (self->filter, &self->frame, error);
}

/* Writes the present frame, and reads the next. */
static gboolean
write_frame (Job *self, Sink *sink, GError **error)
{
  g_autoptr (AVFrame) frame = g_steal_pointer (&self->frame);
  gint64 length = MIN (self->input->info.length, self->request.duration);

  self->n_frames++;
  report_frame (length > 0 ? (gdouble) (frame->pts + FRAME_DURATION (frame)) / length : -1);
  if (!frame_convert (frame, sink->model, self->setup.lossless, &self->converter, error))
    return blame (error, "write", sink->output.name);
  return sink->write (sink, frame, error) && self->filter->read (self->filter, &self->frame, error);
}

static gboolean
takes_all_frames (Job *self)
{
  gboolean is_video = self->input->info.demuxer && !self->input->info.is_animation;
  FileType types = FILE_VIDEO | FILE_APNG | (is_video ? 0 : FILE_TIFF | FILE_WEBP);

  return !self->numbered_out && self->request.type & types;
}

/* Writes the present frame to the file @name, and those that follow if it takes them. */
static gboolean
write_file (Job *self, const gchar *name, GError **error)
{
  const gchar *input = self->options->input;
  FileType type = self->request.type;
  Output output = { &self->request, &self->filter->info, name,
    staging_add (name, &self->request, error) };
  gint depth =
      FORMAT_DEPTH (FRAME_HEADER (self->frame) ? self->frame->format : output.source->format);
  g_autofree gchar *origin = NULL;
  g_autoptr (Sink) sink = NULL;

  if (FRAME_HEADER (self->frame) || output.source->is_animation)
    origin = self->numbered_in ? sequence_get_name (input, FRAME_NUMBER (self->frame))
                               : g_strdup (input);
  if (output.path)
    sink =
        (type & FILE_BY_FFMPEG ? video_sink_new : picture_sink_new) (&output, self->frame, error);
  if (!sink)
    return FALSE;
  if (depth > FORMAT_DEPTH (sink->model->format))
    g_message ("The depth of %d bits is not kept: the output has %d.", depth,
        FORMAT_DEPTH (sink->model->format));

  do {
    if (!write_frame (self, sink, error))
      return FALSE;
  } while (self->frame && takes_all_frames (self));
  return sink->write (sink, NULL, error) &&
      metadata_copy (origin, sink, takes_all_frames (self) && self->n_frames > 1, error);
}

static gboolean
write_sequence (Job *self, const gchar *pattern, GError **error)
{
  g_autoptr (GArray) earlier = sequence_list (pattern);
  guint n_strays = earlier->len;

  while (self->frame) {
    guint number = self->numbered_in ? FRAME_NUMBER (self->frame) : self->n_frames + 1;
    g_autofree gchar *name = sequence_get_name (pattern, number);

    n_strays -= g_file_test (name, G_FILE_TEST_EXISTS);
    if (!write_file (self, name, error))
      return FALSE;
  }
  if (n_strays && self->request.conceals)
    return fail (
        error, "%u files from before are named like '%s'. Remove them.", n_strays, pattern);
  if (n_strays)
    g_message ("%u files from before are named like '%s' too.", n_strays, pattern);
  return TRUE;
}

static gboolean
write_output (Job *self, const gchar *name, GError **error)
{
  const SourceInfo *info = &self->input->info;

  if (!(self->request.type & FILE_VIDEO) && info->demuxer && info->demuxer->file->nb_streams > 1)
    g_message ("Sound and other tracks are not kept: pictures have none.");
  if (self->numbered_out)
    return write_sequence (self, name, error);
  /* Of animations, FFmpeg reads only APNG. */
  if (self->request.type == FILE_PNG && info->is_animation && info->demuxer)
    self->request.type = FILE_APNG;
  if (!write_file (self, name, error))
    return FALSE;
  if (self->frame)
    g_message ("'%s' holds only the first frame. A name such as frame-%%04d.png takes all.", name);
  return TRUE;
}

static gboolean
run (const Options *options, gboolean converts_sound, GError **error)
{
  g_auto (Job) self = { options, sequence_is_pattern (options->input),
    sequence_is_pattern (options->output), options->request };
  g_autoptr (GstStructure) stats = NULL;

  self.request.converts_sound = converts_sound;
  if (!open_filter (&self, error) || !write_output (&self, options->output, error))
    return FALSE;
  GPtrArray *elements = self.setup.lanes[LANE_MAIN];
  g_object_get (elements->pdata[elements->len - 1], "stats", &stats, NULL);
  if (self.request.conceals &&
      g_strcmp0 (gst_structure_get_string (stats, "path"), "passthrough") == 0)
    return fail (error, "The regions cover none of the picture, so nothing is hidden.");
  if (!staging_commit (error))
    return FALSE;
  report_summary (stats, options->output);
  return TRUE;
}

gboolean
job_run (const Options *options, GError **error)
{
  GPtrArray *settings = options->step.settings;

  staging_protect (options->input);
  for (guint i = 0; i < settings->len; i++) {
    if (matches (settings->pdata[i], "\\w+-location=.*"))
      staging_protect (strchr (settings->pdata[i], '=') + 1);
  }
  if (run (options, FALSE, error) ||
      !g_error_matches (*error, COMMAND_ERROR, ERROR_MUST_CONVERT_SOUND))
    return !*error;
  g_clear_error (error);
  return run (options, TRUE, error);
}
