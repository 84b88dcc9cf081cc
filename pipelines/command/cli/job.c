/* Joins a chain to the writer of each file, for each input. */

#include <errno.h>

#include "cli/job.h"
#include "pictures/pictures.h"

/* Writes the present frame to the file @name, and those that follow if it takes them. */
static gboolean
write_file (Output *output, const gchar *name, GError **error)
{
  av_frame_free (&output->model);
  output->n_frames = 0;
  output->name = name;
  output->path = staging_add (name, output->request, error);
  return output->path &&
      (output->request->type & FILE_BY_FFMPEG ? video_write : picture_write) (output, error) &&
      metadata_copy (output, error);
}

static gboolean
write_sequence (Output *output, const gchar *pattern, gboolean keeps_numbers, GError **error)
{
  g_autoptr (GArray) earlier = sequence_list (pattern);
  guint n_strays = earlier->len;

  for (guint count = 1; output->frame; count++) {
    guint own = g_ascii_strtoull (tag_get (output->frame->metadata, "number"), NULL, 10);
    g_autofree gchar *name = sequence_get_name (pattern, keeps_numbers ? own : count);

    n_strays -= g_file_test (name, G_FILE_TEST_EXISTS);
    if (!write_file (output, name, error))
      return FALSE;
  }
  if (n_strays && output->request->conceals)
    return fail (
        error, "%u files from before are named like '%s'. Remove them.", n_strays, pattern);
  if (n_strays)
    g_message ("%u files from before are named like '%s' too.", n_strays, pattern);
  return TRUE;
}

static gboolean
write_single (Output *output, const gchar *name, gboolean resembles_pattern, GError **error)
{
  Source *input = output->source;
  FileType stacks = input->demuxer && !input->is_animation ? 0 : FILE_TIFF | FILE_WEBP;

  /* Of animations, FFmpeg reads only APNG. */
  if (input->request.type == FILE_PNG && input->is_animation && input->demuxer)
    input->request.type = FILE_APNG;
  output->takes_all = input->request.type & (FILE_VIDEO | FILE_APNG | stacks);
  if (!write_file (output, name, error))
    return FALSE;
  if (resembles_pattern && (output->frame || output->n_frames > 1))
    return fail (error, NOT_NUMBERED, name);
  if (resembles_pattern)
    g_message (NOT_NUMBERED, name);
  if (output->frame)
    g_message ("'%s' holds only the first frame. A name such as frame-%%04d.png takes all.", name);
  return TRUE;
}

static gboolean
write_chain (const Options *options, const Request *request, const gchar *input, const gchar *name,
    GError **error)
{
  gboolean numbered_in = sequence_is_pattern (input);
  gboolean numbered_out = options->is_batch ? numbered_in : sequence_is_pattern (name);
  gboolean resembles_pattern = !options->is_batch && sequence_resembles_pattern (name);

  staging_reset ();
  Source *chain = chain_open (options->steps, input, *request, numbered_in && numbered_out, error);
  if (!chain)
    return FALSE;
  g_auto (Output) output = { &chain->request, chain, .frame = chain->read (chain, error) };
  if (*error)
    return FALSE;
  if (!(request->type & FILE_VIDEO) && chain->demuxer && chain->demuxer->file->nb_streams > 1)
    g_message ("Sound and other tracks are not kept: pictures have none.");
  return (numbered_out ? write_sequence (&output, name, numbered_in, error)
                       : write_single (&output, name, resembles_pattern, error)) &&
      chain_finish (options->steps, chain, output.end, error);
}

static gboolean
run (const Options *options, const gchar *input, const gchar *name, GError **error)
{
  Request request = options->request;
  guint n_frames = progress.frames;

  if (!(request.type = file_type_of (name)))
    return fail (error, "Cannot write '%s': end its name in " SUFFIXES ".", name);
  if (IS_LOSSLESS (&request) && request.type == FILE_JPEG)
    return fail_usage (error, "JPEG cannot be lossless. Write a .png.");
  if (!encoder_check_request (&request, error))
    return FALSE;
  if (options->is_sheet)
    sheet_write (options, &request, error);
  else
    write_chain (options, &request, input, name, error);
  if (g_error_matches (*error, COMMAND_ERROR, ERROR_MUST_CONVERT_SOUND)) {
    g_clear_error (error);
    progress.frames = n_frames;
    request.converts_sound = TRUE;
    write_chain (options, &request, input, name, error);
  }
  return !*error && staging_commit (error);
}

/* Its own name. A kind that is only read gets the suffix of the nearest that is written, after its
 * own, since phones and cameras give a photograph's several files one stem. */
static gchar *
name_in_batch (const gchar *input, const Request *request)
{
  g_autofree gchar *own = g_path_get_basename (input);
  const gchar *suffix = ".mkv";

  if (file_type_of (own))
    suffix = "";
  else if (matches (own, ".*\\.gif"))
    suffix = ".webp";
  else if (matches (own, ".*\\.(hei[cf]|hif|avif|jfif|jpe|mpo)"))
    suffix = IS_LOSSLESS (request) ? ".png" : ".jpg";
  else if (av_guess_format (NULL, own, NULL) == av_guess_format ("image2", NULL, NULL))
    suffix = ".png";
  return g_strconcat (own, suffix, NULL);
}

/* Some disks do not tell capitals from small letters. */
static gboolean
prepare_batch (const Options *options, GError **error)
{
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (gchar **input = options->inputs; *input; input++) {
    g_autofree gchar *name = name_in_batch (*input, &options->request),
                     *key = g_ascii_strdown (name, -1);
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

gboolean
job_run (const Options *options, GError **error)
{
  guint n_failed = 0;

  for (gchar **input = options->inputs; *input; input++)
    staging_protect (*input);
  if (!options->is_batch)
    return run (options, *options->inputs, options->output, error);
  if (!prepare_batch (options, error))
    return FALSE;
  for (gchar **input = options->inputs; *input; input++) {
    g_autofree gchar *base = name_in_batch (*input, &options->request);
    g_autofree gchar *name = g_build_filename (options->output, base, NULL);
    g_autoptr (GError) fault = NULL;

    progress.name = *input;
    progress.fraction = 0;
    progress.n_done = input - options->inputs;
    if (!run (options, *input, name, &fault)) {
      report_error (fault);
      n_failed++;
    }
  }
  progress.name = NULL;
  return !n_failed ||
      fail (error, "%u of %u files failed, and %u are written in '%s'.", n_failed, progress.n_files,
          progress.n_files - n_failed, options->output);
}
