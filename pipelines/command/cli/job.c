/* Joins a chain to the writer of each file, for each input. */

#include <errno.h>

#include "cli/job.h"
#include "pictures/pictures.h"

typedef struct {
  const gchar *input;
  gboolean numbered_in, numbered_out;
  Chain chain;
  Output output;
} Job;

static void
job_clear (Job *self)
{
  av_frame_free (&self->output.frame);
  av_frame_free (&self->output.model);
  graph_clear (&self->output.converter);
  chain_clear (&self->chain);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

/* Writes the present frame to the file @name, and those that follow if it takes them. */
static gboolean
write_file (Job *self, const gchar *name, GError **error)
{
  Output *output = &self->output;
  g_autofree gchar *origin = NULL;

  if (FRAME_HEADER (output->frame) || output->source->is_animation)
    origin = self->numbered_in ? sequence_get_name (self->input, FRAME_NUMBER (output->frame))
                               : g_strdup (self->input);
  av_frame_free (&output->model);
  output->n_frames = 0;
  output->name = name;
  output->path = staging_add (name, output->request, error);
  return output->path &&
      (output->request->type & FILE_BY_FFMPEG ? video_write : picture_write) (output, error) &&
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
  if (n_strays && self->chain.request.conceals)
    return fail (
        error, "%u files from before are named like '%s'. Remove them.", n_strays, pattern);
  if (n_strays)
    g_message ("%u files from before are named like '%s' too.", n_strays, pattern);
  return TRUE;
}

static gboolean
write_output (Job *self, const gchar *name, GError **error)
{
  const Source *input = self->chain.input;
  Request *request = &self->chain.request;
  FileType stacks = input->demuxer && !input->is_animation ? 0 : FILE_TIFF | FILE_WEBP;

  if (!(request->type & FILE_VIDEO) && input->demuxer && input->demuxer->file->nb_streams > 1)
    g_message ("Sound and other tracks are not kept: pictures have none.");
  if (self->numbered_out)
    return write_sequence (self, name, error);
  /* Of animations, FFmpeg reads only APNG. */
  if (request->type == FILE_PNG && input->is_animation && input->demuxer)
    request->type = FILE_APNG;
  self->output.takes_all = request->type & (FILE_VIDEO | FILE_APNG | stacks);
  if (!write_file (self, name, error))
    return FALSE;
  if (self->output.frame)
    g_message ("'%s' holds only the first frame. A name such as frame-%%04d.png takes all.", name);
  return TRUE;
}

static GstStructure *
write_chain (const Options *options, const Request *request, const gchar *input, const gchar *name,
    GError **error)
{
  gboolean numbered = sequence_is_pattern (input);
  g_auto (Job) self = { input, numbered, options->is_batch ? numbered : sequence_is_pattern (name),
    { options->steps, *request } };

  staging_reset ();
  if (!chain_open (&self.chain, input, self.numbered_in && self.numbered_out, error))
    return NULL;
  self.output = (Output){ &self.chain.request, self.chain.filter, self.chain.input };
  self.output.frame = filter_read (self.chain.filter, &self.output.format, error);
  return !*error && write_output (&self, name, error)
      ? chain_finish (&self.chain, self.output.end, error)
      : NULL;
}

static gboolean
choose_type (Request *request, const gchar *name, gboolean is_batch, GError **error)
{
  request->type = file_type_of (name);
  if (!request->type && is_batch)
    return fail (error, "Its kind cannot be written. Filter it by itself, to " SUFFIXES ".");
  if (!request->type)
    return fail (error, "Cannot write '%s': end its name in " SUFFIXES ".", name);
  if (request->quality == QUALITY_LOSSLESS && request->type == FILE_JPEG)
    return fail_usage (error, "JPEG cannot be lossless. Write a .png.");
  return encoder_check_request (request, error);
}

static GstStructure *
run (const Options *options, const gchar *input, const gchar *name, GError **error)
{
  Request request = options->request;
  guint n_frames = progress.frames;

  if (!choose_type (&request, name, options->is_batch, error))
    return NULL;
  g_autoptr (GstStructure) stats = options->is_sheet
      ? sheet_write (options, &request, error)
      : write_chain (options, &request, input, name, error);
  if (g_error_matches (*error, COMMAND_ERROR, ERROR_MUST_CONVERT_SOUND)) {
    g_clear_error (error);
    progress.frames = n_frames;
    request.converts_sound = TRUE;
    stats = write_chain (options, &request, input, name, error);
  }
  return stats && staging_commit (error) ? g_steal_pointer (&stats) : NULL;
}

/* Some disks do not tell capitals from small letters. */
static gboolean
prepare_batch (const Options *options, GError **error)
{
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (gchar **input = options->inputs; *input; input++) {
    g_autofree gchar *name = g_path_get_basename (*input), *key = g_ascii_strdown (name, -1);
    const gchar *other = g_hash_table_lookup (taken, key);

    if (other)
      return fail_usage (
          error, "'%s' and '%s' have one name. Filter them into two folders.", other, *input);
    g_hash_table_insert (taken, g_steal_pointer (&key), *input);
  }
  progress.n_files = g_hash_table_size (taken);
  return g_mkdir_with_parents (options->output, 0777) == 0 ||
      fail (error, "Cannot make the folder '%s': %s.", options->output, g_strerror (errno));
}

GstStructure *
job_run (const Options *options, GError **error)
{
  g_autoptr (GstStructure) stats = NULL;
  guint n_failed = 0;

  for (gchar **input = options->inputs; *input; input++)
    staging_protect (*input);
  if (!options->is_batch)
    return run (options, *options->inputs, options->output, error);
  if (!prepare_batch (options, error))
    return NULL;
  for (gchar **input = options->inputs; *input; input++) {
    g_autofree gchar *base = g_path_get_basename (*input);
    g_autofree gchar *name = g_build_filename (options->output, base, NULL);
    g_autoptr (GError) fault = NULL;

    progress.name = *input;
    progress.fraction = 0;
    progress.n_done = input - options->inputs;
    gst_clear_structure (&stats);
    if (!(stats = run (options, *input, name, &fault))) {
      report_error (fault);
      n_failed++;
    }
  }
  progress.name = NULL;
  return n_failed ? fail_null (error, "%u of %u files failed, and %u are written in '%s'.",
                        n_failed, progress.n_files, progress.n_files - n_failed, options->output)
                  : g_steal_pointer (&stats);
}
