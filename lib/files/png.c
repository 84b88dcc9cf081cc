/* PNG, through libpng. Samples are taken as stored: no gamma, no scaling of low depths. */
#include <png.h>

#include "lib/files/orientation.h"
#include "lib/files/reader.h"
#include "lib/files/samples.h"

/* All that must outlive libpng's longjmp(). */
typedef struct {
  GcfFile *file;
  png_structp png;
  png_infop info;
  guint8 *pixels;
  GPtrArray *slices;
  gchar *failure;
} Decoder;

static void
on_error (png_structp png, png_const_charp message)
{
  Decoder *decoder = png_get_error_ptr (png);

  decoder->failure = g_strdup (message);
  png_longjmp (png, 1);
}

static void
on_warning (png_structp png, png_const_charp message)
{
}

static void
on_read (png_structp png, png_bytep bytes, size_t size)
{
  if (fread (bytes, 1, size, png_get_io_ptr (png)) != size)
    png_error (png, "it is cut short");
}

static GcfExtent
get_extent (const Decoder *decoder)
{
  const gint colour_type = png_get_color_type (decoder->png, decoder->info);
  const gboolean alpha = colour_type & PNG_COLOR_MASK_ALPHA ||
      png_get_valid (decoder->png, decoder->info, PNG_INFO_tRNS);

  return (GcfExtent){
    .width = png_get_image_width (decoder->png, decoder->info),
    .height = png_get_image_height (decoder->png, decoder->info),
    .n_slices = 1,
    .n_planes = (colour_type & PNG_COLOR_MASK_COLOR ? 3 : 1) + alpha,
  };
}

static gboolean
decode (Decoder *decoder, GError **error)
{
  png_structp png = decoder->png;
  png_infop info = decoder->info;

  /* Our own limits give a better message. Profiles and text are not even unpacked. */
  png_set_user_limits (png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
  png_read_info (png, info);
  decoder->slices = gcf_slices_new (get_extent (decoder), error);
  if (!decoder->slices)
    return FALSE;

  /* Expanding gives a palette's colours, and makes transparency alpha. */
  const gboolean palette = png_get_color_type (png, info) == PNG_COLOR_TYPE_PALETTE;
  const gboolean expanded = palette || png_get_valid (png, info, PNG_INFO_tRNS);
  const gint depth = palette ? 8 : png_get_bit_depth (png, info);
  if (expanded)
    png_set_expand (png);
  decoder->file->white = (1 << depth) - 1;
  png_set_packing (png);
  gint n_passes = png_set_interlace_handling (png);
  png_read_update_info (png, info);
  if (png_get_channels (png, info) != ((GcfTaps *) decoder->slices->pdata[0])->n_planes)
    png_error (png, "its transparency is damaged");

  const GcfTaps *taps = decoder->slices->pdata[0];
  gsize stride = png_get_rowbytes (png, info);
  decoder->pixels = gcf_scratch_new (stride * taps->height, error);
  if (!decoder->pixels)
    return FALSE;
  for (gint i = 0; i < n_passes * taps->height; i++) {
    if (!gcf_may_continue (error))
      return FALSE;
    png_read_row (png, decoder->pixels + i % taps->height * stride, NULL);
  }
  png_read_end (png, info);

  png_uint_32 exif_size;
  png_bytep exif;
  if (png_get_eXIf_1 (png, info, &exif_size, &exif))
    decoder->file->orientation = gcf_exif_find_orientation (exif, exif_size);

  /* It also scales low depths up to a byte. */
  for (gsize i = 0; expanded && depth < 8 && i < stride * taps->height; i++)
    decoder->pixels[i] >>= 8 - depth;

  GcfStoredType type = { GCF_STORED_UNSIGNED, png_get_bit_depth (png, info) / 8, TRUE };
  return gcf_samples_convert_pixels (type, decoder->pixels, taps, error);
}

static gboolean
try_decode (Decoder *decoder, GError **error)
{
  if (setjmp (png_jmpbuf (decoder->png)) == 0)
    return decode (decoder, error);

  /* A size past the limits is the first thing wrong, whatever follows the header. */
  GcfExtent extent = get_extent (decoder);
  return (extent.width == 0 || gcf_extent_check (extent, error)) &&
      gcf_refuse_broken (error, "PNG", decoder->failure);
}

GPtrArray *
gcf_read_png (GcfFile *file, GError **error)
{
  Decoder decoder = { .file = file };

  decoder.png = png_create_read_struct (PNG_LIBPNG_VER_STRING, &decoder, on_error, on_warning);
  decoder.info = png_create_info_struct (decoder.png);
  png_set_read_fn (decoder.png, file->stream, on_read);
  if (!decoder.info)
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_MEMORY, "Out of memory to start libpng.");
  else if (!try_decode (&decoder, error))
    g_clear_pointer (&decoder.slices, g_ptr_array_unref);

  png_destroy_read_struct (&decoder.png, &decoder.info, NULL);
  g_free (decoder.pixels);
  g_free (decoder.failure);
  return decoder.slices;
}
