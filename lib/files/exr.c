/* OpenEXR, through OpenEXRCore: the data window of a flat picture, at its full resolution. */
#include <openexr.h>
#include <string.h>
#include <unistd.h>

#include "lib/files/reader.h"
#include "lib/files/samples.h"

typedef struct {
  GcfFile *file;
  exr_context_t context;
  exr_decode_pipeline_t pipeline;
  gchar *failure; /* the library's first error */
  const exr_attr_chlist_t *channels;
  gint plane_channel[4];
  exr_attr_box2i_t window, display;
  gboolean tiled;
  gint32 chunk_width, chunk_height;
} Decoder;

static void
on_error (exr_const_context_t context, exr_result_t code, const char *message)
{
  void *data = NULL;

  if (!context || exr_get_user_data (context, &data) != EXR_ERR_SUCCESS || !data)
    return;

  Decoder *decoder = data;
  if (!decoder->failure)
    decoder->failure = g_strdup (message);
}

static int64_t
on_read (exr_const_context_t context, void *data, void *buffer, uint64_t size, uint64_t offset,
    exr_stream_error_func_ptr_t report)
{
  const Decoder *decoder = data;

  return pread (fileno (decoder->file->stream), buffer, size, (off_t) offset);
}

static int64_t
on_query_size (exr_const_context_t context, void *data)
{
  const Decoder *decoder = data;

  return (int64_t) decoder->file->size;
}

static gboolean
check (const Decoder *decoder, exr_result_t result, GError **error)
{
  if (result == EXR_ERR_FEATURE_NOT_IMPLEMENTED)
    return gcf_refuse (error, "Its compression cannot be decoded here. Save it with ZIP or PIZ.");
  return result == EXR_ERR_SUCCESS ||
      gcf_refuse_broken (error, "OpenEXR",
          decoder->failure ? decoder->failure : exr_get_default_error_message (result));
}

/* Finds the channel "@name" or else the only "layer.@name". Returns -1 if there is neither. */
static gint
find_channel (const exr_attr_chlist_t *channels, const gchar *name)
{
  gint found = -1, n_found = 0;

  for (gint i = 0; i < channels->num_channels; i++) {
    const gchar *whole = channels->entries[i].name.str;
    const gchar *dot = strrchr (whole, '.');

    if (g_str_equal (whole, name))
      return i;
    if (dot && g_str_equal (dot + 1, name)) {
      found = i;
      n_found++;
    }
  }
  return n_found == 1 ? found : -1;
}

/* Returns the number of planes, alpha included, or 0 if the channels make no kernel. */
static gint
choose_channels (Decoder *decoder)
{
  const exr_attr_chlist_t *channels = decoder->channels;
  gint *chosen = decoder->plane_channel;

  for (gint i = 0; i < channels->num_channels; i++)
    if (channels->entries[i].x_sampling != 1 || channels->entries[i].y_sampling != 1)
      return 0;

  chosen[0] = find_channel (channels, "R");
  chosen[1] = find_channel (channels, "G");
  chosen[2] = find_channel (channels, "B");
  chosen[3] = find_channel (channels, "A");
  if (chosen[0] >= 0 && chosen[1] >= 0 && chosen[2] >= 0)
    return 3 + (chosen[3] >= 0);

  chosen[0] = channels->num_channels == 1 ? 0 : find_channel (channels, "Y");
  chosen[1] = channels->num_channels == 1 ? -1 : chosen[3];
  return chosen[0] >= 0 && find_channel (channels, "RY") < 0 ? 1 + (chosen[1] >= 0) : 0;
}

/* Given B44, OpenEXRCore 3.1 returns wrong values for channels that are not half, and no error. */
static gboolean
check_compression (const Decoder *decoder, GError **error)
{
  exr_compression_t compression;
  exr_result_t result = exr_get_compression (decoder->context, 0, &compression);

  for (gint i = 0; result == EXR_ERR_SUCCESS && i < decoder->channels->num_channels; i++)
    if ((compression == EXR_COMPRESSION_B44 || compression == EXR_COMPRESSION_B44A) &&
        decoder->channels->entries[i].pixel_type != EXR_PIXEL_HALF)
      result = EXR_ERR_FEATURE_NOT_IMPLEMENTED;
  return check (decoder, result, error);
}

static gboolean
read_header (Decoder *decoder, GcfExtent *extent, GError **error)
{
  exr_context_t context = decoder->context;
  exr_attr_box2i_t *window = &decoder->window;
  exr_storage_t storage;
  gint n_parts;

  if (!check (decoder, exr_get_count (context, &n_parts), error) ||
      !check (decoder, exr_get_storage (context, 0, &storage), error) ||
      !check (decoder, exr_get_data_window (context, 0, window), error) ||
      !check (decoder, exr_get_display_window (context, 0, &decoder->display), error) ||
      !check (decoder, exr_get_channels (context, 0, &decoder->channels), error))
    return FALSE;

  decoder->tiled = storage == EXR_STORAGE_TILED;
  if (n_parts != 1 || (!decoder->tiled && storage != EXR_STORAGE_SCANLINE))
    return gcf_refuse (error, "It is deep or has several parts. Save it as one flat picture.");

  *extent = (GcfExtent){
    .width = (gint64) window->max.x - window->min.x + 1,
    .height = (gint64) window->max.y - window->min.y + 1,
    .n_slices = 1,
    .n_planes = choose_channels (decoder),
  };
  if (extent->n_planes == 0)
    return gcf_refuse (error,
        "Its channels are not one set of R, G and B, or Y, at full resolution. Save just those.");
  if (!gcf_extent_check (*extent, error) || !check_compression (decoder, error))
    return FALSE;

  decoder->chunk_width = (gint32) extent->width;
  return check (decoder,
      decoder->tiled
          ? exr_get_tile_sizes (context, 0, 0, 0, &decoder->chunk_width, &decoder->chunk_height)
          : exr_get_scanlines_per_chunk (context, 0, &decoder->chunk_height),
      error);
}

/* Leaves the chunk at @x, @y in the pipeline's unpacked_buffer. */
static exr_result_t
decompress_chunk (Decoder *decoder, gint x, gint y)
{
  exr_context_t context = decoder->context;
  exr_decode_pipeline_t *pipeline = &decoder->pipeline;
  exr_chunk_info_t chunk;

  exr_result_t result = decoder->tiled
      ? exr_read_tile_chunk_info (
            context, 0, x / decoder->chunk_width, y / decoder->chunk_height, 0, 0, &chunk)
      : exr_read_scanline_chunk_info (context, 0, decoder->window.min.y + y, &chunk);
  if (result == EXR_ERR_SUCCESS)
    result = exr_decoding_initialize (context, 0, &chunk, pipeline);
  if (result == EXR_ERR_SUCCESS)
    result = exr_decoding_choose_default_routines (context, 0, pipeline);
  if (result != EXR_ERR_SUCCESS)
    return result;

  /* The library's own last step would narrow 32-bit integers to float. */
  pipeline->unpack_and_convert_fn = NULL;
  if (chunk.packed_size == 0 ||
      (chunk.compression == EXR_COMPRESSION_NONE && chunk.packed_size != chunk.unpacked_size))
    return EXR_ERR_CORRUPT_CHUNK;
  return exr_decoding_run (context, 0, pipeline);
}

/* A chunk holds row after row, and each row channel after channel. */
static exr_result_t
convert_chunk (const Decoder *decoder, gint x, gint y, const GcfTaps *taps)
{
  const exr_decode_pipeline_t *pipeline = &decoder->pipeline;
  const guint8 *samples = pipeline->unpacked_buffer;
  gint width = MIN (decoder->chunk_width, taps->width - x);
  gint height = MIN (decoder->chunk_height, taps->height - y);
  guint64 left = pipeline->chunk.unpacked_size;

  for (gint row = y; row < y + height; row++) {
    for (gint i = 0; i < decoder->channels->num_channels; i++) {
      exr_pixel_type_t stored = decoder->channels->entries[i].pixel_type;
      GcfStoredType type = { stored == EXR_PIXEL_UINT ? GCF_STORED_UNSIGNED : GCF_STORED_FLOAT,
        stored == EXR_PIXEL_HALF ? 2 : 4 };
      gsize size = (gsize) width * type.size;

      if (size > left)
        return EXR_ERR_CORRUPT_CHUNK;
      for (gint plane = 0; plane < taps->n_planes; plane++)
        if (decoder->plane_channel[plane] == i)
          gcf_samples_convert (
              type, samples, type.size, width, gcf_taps_row (taps, plane, row) + x);
      samples += size;
      left -= size;
    }
  }
  return left == 0 ? EXR_ERR_SUCCESS : EXR_ERR_CORRUPT_CHUNK;
}

static GPtrArray *
read_picture (Decoder *decoder, GError **error)
{
  GcfExtent extent = { 0 };
  g_autoptr (GPtrArray) slices =
      read_header (decoder, &extent, error) ? gcf_slices_new (extent, error) : NULL;
  if (!slices)
    return NULL;

  /* Programs crop the data to what is not black, and leave the display window as the canvas. */
  GcfTaps *taps = slices->pdata[0];
  const exr_attr_box2i_t data = decoder->window, display = decoder->display;
  taps->middle_shift_x = ((gdouble) display.min.x + display.max.x - data.min.x - data.max.x) / 2;
  taps->middle_shift_y = ((gdouble) display.min.y + display.max.y - data.min.y - data.max.y) / 2;
  if (decoder->channels->entries[decoder->plane_channel[0]].pixel_type == EXR_PIXEL_UINT)
    decoder->file->white = G_MAXUINT32;
  decoder->file->premultiplied = TRUE;

  for (gint y = 0; y < taps->height; y += decoder->chunk_height) {
    for (gint x = 0; x < taps->width; x += decoder->chunk_width) {
      decoder->pipeline = (exr_decode_pipeline_t) EXR_DECODE_PIPELINE_INITIALIZER;
      exr_result_t result = decompress_chunk (decoder, x, y);

      if (result == EXR_ERR_SUCCESS)
        result = convert_chunk (decoder, x, y, taps);
      exr_decoding_destroy (decoder->context, &decoder->pipeline);
      if (!check (decoder, result, error) || !gcf_may_continue (error))
        return NULL;
    }
  }
  return g_steal_pointer (&slices);
}

GPtrArray *
gcf_read_exr (GcfFile *file, GError **error)
{
  Decoder decoder = { .file = file };
  exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
  GPtrArray *slices = NULL;

  options.user_data = &decoder;
  options.error_handler_fn = on_error;
  options.read_fn = on_read;
  options.size_fn = on_query_size;
  if (check (&decoder, exr_start_read (&decoder.context, "kernel", &options), error))
    slices = read_picture (&decoder, error);
  exr_finish (&decoder.context);
  g_free (decoder.failure);
  return slices;
}
