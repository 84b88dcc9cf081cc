/* JPEG, through libjpeg. */
#include "lib/files/orientation.h"
#include "lib/files/reader.h"
#include "lib/files/samples.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

/* All that must outlive the longjmp() out of libjpeg. */
typedef struct {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr errors;
  jmp_buf escape;
  GcfFile *file;
  guint8 *pixels;
  GPtrArray *slices;
} Decoder;

static void
on_error (j_common_ptr jpeg)
{
  longjmp (((Decoder *) jpeg)->escape, 1);
}

/* libjpeg only warns of data that is lost, and makes up the pixels. Cameras do leave spare bytes.
 */
static void
on_message (j_common_ptr jpeg, int level)
{
  if (level < 0 && jpeg->err->msg_code != JWRN_EXTRANEOUS_DATA &&
      jpeg->err->msg_code != JWRN_JFIF_MAJOR)
    on_error (jpeg);
}

static gint
find_orientation (jpeg_saved_marker_ptr marker)
{
  static const gchar signature[] = "Exif\0";

  for (; marker; marker = marker->next) {
    if (marker->data_length > sizeof signature &&
        memcmp (marker->data, signature, sizeof signature) == 0)
      return gcf_exif_find_orientation (
          marker->data + sizeof signature, marker->data_length - sizeof signature);
  }
  return 0;
}

static gboolean
decode (Decoder *decoder, GError **error)
{
  j_decompress_ptr jpeg = &decoder->jpeg;

  jpeg_create_decompress (jpeg);
  jpeg_stdio_src (jpeg, decoder->file->stream);
  jpeg_save_markers (jpeg, JPEG_APP0 + 1, G_MAXUINT16);
  jpeg_read_header (jpeg, TRUE);
  if (jpeg->out_color_space != JCS_GRAYSCALE && jpeg->out_color_space != JCS_RGB)
    return gcf_refuse (error, "Its pixels are neither grey nor RGB. Convert it to one of those.");
  decoder->file->white = MAXJSAMPLE;
  decoder->file->orientation = find_orientation (jpeg->marker_list);

  const GcfExtent extent = { jpeg->image_width, jpeg->image_height, 1, jpeg->num_components };
  decoder->slices = gcf_slices_new (extent, error);
  decoder->pixels = decoder->slices ? gcf_scratch_new (gcf_extent_count (extent), error) : NULL;
  if (!decoder->pixels)
    return FALSE;

  jpeg_start_decompress (jpeg);
  while (jpeg->output_scanline < jpeg->output_height) {
    JSAMPROW row = decoder->pixels + jpeg->output_scanline * extent.width * extent.n_planes;

    if (!gcf_may_continue (error))
      return FALSE;
    jpeg_read_scanlines (jpeg, &row, 1);
  }
  return gcf_samples_convert_pixels (
      (GcfStoredType){ GCF_STORED_UNSIGNED, 1 }, decoder->pixels, decoder->slices->pdata[0], error);
}

static gboolean
try_decode (Decoder *decoder, GError **error)
{
  gchar reason[JMSG_LENGTH_MAX];

  if (setjmp (decoder->escape) == 0)
    return decode (decoder, error);
  decoder->errors.format_message ((j_common_ptr) &decoder->jpeg, reason);
  return gcf_refuse_broken (error, "JPEG", reason);
}

GPtrArray *
gcf_read_jpeg (GcfFile *file, GError **error)
{
  Decoder decoder = { .file = file };

  decoder.jpeg.err = jpeg_std_error (&decoder.errors);
  decoder.errors.error_exit = on_error;
  decoder.errors.emit_message = on_message;
  if (!try_decode (&decoder, error))
    g_clear_pointer (&decoder.slices, g_ptr_array_unref);
  jpeg_destroy_decompress (&decoder.jpeg);
  g_free (decoder.pixels);
  return decoder.slices;
}
