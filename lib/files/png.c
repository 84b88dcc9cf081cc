/* PNG, through libpng. Samples are taken as stored: no gamma, no scaling of low depths. */
#include <png.h>

#include "lib/files/reader.h"
#include "lib/files/samples.h"

/* All that must outlive libpng's longjmp(). */
typedef struct {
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
  return (GcfExtent){
    .width = png_get_image_width (decoder->png, decoder->info),
    .height = png_get_image_height (decoder->png, decoder->info),
    .n_slices = 1,
    .n_planes = png_get_color_type (decoder->png, decoder->info) & PNG_COLOR_MASK_COLOR ? 3 : 1,
  };
}

/* A shape drawn in one colour on a transparent canvas would load as a box. */
static gboolean
check_alpha (const guint8 *pixels, gsize size, gsize pixel_size, gsize colour_size, GError **error)
{
  gboolean alpha_varies = FALSE;

  for (gsize i = pixel_size; i < size; i++) {
    if (pixels[i] == pixels[i - pixel_size])
      continue;
    if (i % pixel_size < colour_size)
      return TRUE;
    alpha_varies = TRUE;
  }
  return !alpha_varies ||
      gcf_refuse (error,
          "Its shape is in the alpha channel alone, which is not read. Flatten it to white on "
          "black.");
}

static gboolean
decode (Decoder *decoder, GError **error)
{
  png_structp png = decoder->png;
  png_infop info = decoder->info;

  /* Our own limits give a better message. Profiles and text are not even unpacked. */
  png_set_user_limits (png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info (png, info);
  decoder->slices = gcf_slices_new (get_extent (decoder), error);
  if (!decoder->slices)
    return FALSE;

  gint colour_type = png_get_color_type (png, info);
  if (colour_type == PNG_COLOR_TYPE_PALETTE)
    png_set_palette_to_rgb (png);
  png_set_packing (png);
  gint n_passes = png_set_interlace_handling (png);
  png_read_update_info (png, info);

  const GcfTaps *taps = decoder->slices->pdata[0];
  gsize stride = png_get_rowbytes (png, info);
  decoder->pixels = gcf_scratch_new (stride * taps->height, error);
  if (!decoder->pixels)
    return FALSE;
  for (gint pass = 0; pass < n_passes; pass++)
    for (gint y = 0; y < taps->height; y++)
      png_read_row (png, decoder->pixels + y * stride, NULL);
  png_read_end (png, NULL);

  GcfStoredType type = { GCF_STORED_UNSIGNED, png_get_bit_depth (png, info) / 8, TRUE };
  gsize pixel_size = stride / taps->width;
  for (gint plane = 0; plane < taps->n_planes; plane++)
    gcf_samples_convert (type, decoder->pixels + (gsize) plane * type.size, pixel_size,
        (gsize) taps->width * taps->height, gcf_taps_row (taps, plane, 0));
  return !(colour_type & PNG_COLOR_MASK_ALPHA) ||
      check_alpha (decoder->pixels, stride * taps->height, pixel_size,
          (gsize) taps->n_planes * type.size, error);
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
gcf_read_png (const GcfSource *source, GError **error)
{
  Decoder decoder = { 0 };

  decoder.png = png_create_read_struct (PNG_LIBPNG_VER_STRING, &decoder, on_error, on_warning);
  decoder.info = png_create_info_struct (decoder.png);
  png_set_read_fn (decoder.png, source->stream, on_read);
  if (!decoder.info)
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_MEMORY, "Out of memory to start libpng.");
  else if (!try_decode (&decoder, error))
    g_clear_pointer (&decoder.slices, g_ptr_array_unref);

  png_destroy_read_struct (&decoder.png, &decoder.info, NULL);
  g_free (decoder.pixels);
  g_free (decoder.failure);
  return decoder.slices;
}
