/* Joins a source, a filter and the writer of each file. */

#include "cli/job.h"
#include "pictures/pictures.h"

/* Maps that the element reads by itself, unless they are animations. */
#define STILL_MAPS ".*\\.(png|jpe?g|tiff?|exr|npy|fits?|fts|txt|[ct]sv|dat|p[fgnp]m)"

typedef struct {
  const Options *options;
  gboolean numbered_in, numbered_out;
  Request request, map_request;
  Filter filter;
  Output output;
} Job;

static void
job_clear (Job *self)
{
  av_frame_free (&self->output.frame);
  av_frame_free (&self->output.model);
  graph_clear (&self->output.converter);
  filter_clear (&self->filter);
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
  self->map_request.rate = self->filter.input->rate;
  self->map_request.duration = G_MAXINT64;
  g_autoptr (Source) map = source_open (name, &self->map_request, &fault);
  if (fault && !is_still && fault->code != ERROR_NO_VIDEO)
    return fail (error, "%s", fault->message);
  if (map && (!is_still || map->is_animation)) {
    self->filter.map = g_steal_pointer (&map);
    g_object_set (self->filter.lanes[LANE_MAIN]->pdata[0], "map-location", NULL, NULL);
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
    if (stages[i] && !(self->filter.lanes[i] = step_new_elements (step, stages[i], first, error)))
      return FALSE;
  }
  return TRUE;
}

/* Returns its first frame. */
static AVFrame *
open_input (const gchar *name, const Request *request, Source **input, GError **error)
{
  AVFrame *first =
      (*input = source_open (name, request, error)) ? (*input)->read (*input, error) : NULL;

  return first || *error ? first
                         : fail_null (error, "'%s' has no frame at or after --start.", name);
}

static gboolean
open_filter (Job *self, Filter *filter, GError **error)
{
  const gchar *input = self->options->input, *map = step_get (&self->options->step, "map-location");
  Request whole = { REQUEST_DEFAULTS, .software = TRUE, .salvage = TRUE, .drop = TRUE };
  g_autoptr (Source) from_the_start = NULL;
  g_autoptr (AVFrame) very_first = NULL;

  filter->first = open_input (input, &self->request, &filter->input, error);
  const AVFrame *first = filter->first;
  /* Regions stay in place whatever part is taken, though the frames may change their size. */
  if (first && self->request.conceals && self->request.start)
    first = very_first = open_input (input, &whole, &from_the_start, error);
  if (!first || !make_lanes (self, first, error) || (map && !open_map (self, map, error)))
    return FALSE;
  if (self->request.conceals || !self->numbered_in || !self->numbered_out)
    filter->size = model_new (first, hardware_get_format (first));
  filter->lossless = self->request.quality == QUALITY_LOSSLESS;
  filter_start (filter);

  self->output = (Output){ &self->request, filter, filter->input };
  self->output.frame = filter_read (filter, &self->output.format, error);
  return !*error;
}

/* Writes the present frame to the file @name, and those that follow if it takes them. */
static gboolean
write_file (Job *self, const gchar *name, GError **error)
{
  const gchar *input = self->options->input;
  Output *output = &self->output;
  g_autofree gchar *origin = NULL;

  if (FRAME_HEADER (output->frame) || output->source->is_animation)
    origin = self->numbered_in ? sequence_get_name (input, FRAME_NUMBER (output->frame))
                               : g_strdup (input);
  av_frame_free (&output->model);
  output->n_frames = 0;
  output->name = name;
  output->path = staging_add (name, &self->request, error);
  return output->path &&
      (self->request.type & FILE_BY_FFMPEG ? video_write : picture_write) (output, error) &&
      metadata_copy (origin, output, error);
}

static gboolean
write_sequence (Job *self, const gchar *pattern, GError **error)
{
  g_autoptr (GArray) earlier = sequence_list (pattern);
  guint n_strays = earlier->len;

  for (guint count = 1; self->output.frame; count++) {
    guint number = self->numbered_in ? FRAME_NUMBER (self->output.frame) : count;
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
  const Source *input = self->filter.input;
  FileType stacks = input->demuxer && !input->is_animation ? 0 : FILE_TIFF | FILE_WEBP;

  if (!(self->request.type & FILE_VIDEO) && input->demuxer && input->demuxer->file->nb_streams > 1)
    g_message ("Sound and other tracks are not kept: pictures have none.");
  if (self->numbered_out)
    return write_sequence (self, name, error);
  /* Of animations, FFmpeg reads only APNG. */
  if (self->request.type == FILE_PNG && input->is_animation && input->demuxer)
    self->request.type = FILE_APNG;
  self->output.takes_all = self->request.type & (FILE_VIDEO | FILE_APNG | stacks);
  if (!write_file (self, name, error))
    return FALSE;
  if (self->output.frame)
    g_message ("'%s' holds only the first frame. A name such as frame-%%04d.png takes all.", name);
  return TRUE;
}

static GstStructure *
run (const Options *options, gboolean converts_sound, GError **error)
{
  g_auto (Job) self = { options, sequence_is_pattern (options->input),
    sequence_is_pattern (options->output), options->request };
  g_autoptr (GstStructure) stats = NULL;

  progress.frames = 0;
  self.request.converts_sound = converts_sound;
  if (!open_filter (&self, &self.filter, error) || !write_output (&self, options->output, error))
    return NULL;
  GPtrArray *elements = self.filter.lanes[LANE_MAIN];
  g_object_get (elements->pdata[elements->len - 1], "stats", &stats, NULL);
  if (self.request.conceals &&
      g_strcmp0 (gst_structure_get_string (stats, "path"), "passthrough") == 0)
    return fail_null (error, "The regions cover none of the picture, so nothing is hidden.");
  return staging_commit (error) ? g_steal_pointer (&stats) : NULL;
}

GstStructure *
job_run (const Options *options, GError **error)
{
  GPtrArray *settings = options->step.settings;

  staging_protect (options->input);
  for (guint i = 0; i < settings->len; i++) {
    if (matches (settings->pdata[i], "\\w+-location=.*"))
      staging_protect (strchr (settings->pdata[i], '=') + 1);
  }
  GstStructure *stats = run (options, FALSE, error);
  if (!g_error_matches (*error, COMMAND_ERROR, ERROR_MUST_CONVERT_SOUND))
    return stats;
  g_clear_error (error);
  return run (options, TRUE, error);
}
