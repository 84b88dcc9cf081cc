#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "picture.h"
#include "report.h"

/* After stdio.h, which it needs. */
#include <jpeglib.h>

/* After jpeglib.h, whose version decides how the messages are numbered. */
#include <jerror.h>

#define MARKER_EXIF (JPEG_APP0 + 1)    /* and XMP */
#define MARKER_PROFILE (JPEG_APP0 + 2) /* and further pictures */
#define MARKER_CAPTION (JPEG_APP0 + 13)
#define MAX_MARKER_SIZE 65533
#define FULL_CHROMA_QUALITY 98

enum {
  UNIT_NONE,
  UNIT_INCH,
  UNIT_CENTIMETRE
};

static const gchar exif_prefix[] = "Exif\0";

G_NORETURN static void
on_error (j_common_ptr jpeg)
{
  const gchar *path = jpeg->client_data;
  gchar text[JMSG_LENGTH_MAX];
  gint cause = errno;

  jpeg->err->format_message (jpeg, text);
  fail ("Cannot %s '%s': %s.", jpeg->is_decompressor ? "read" : "write", path,
      jpeg->err->msg_code == JERR_FILE_WRITE ? g_strerror (cause) : text);
}

/* libjpeg fills what it cannot read with grey, and only warns. */
static void
on_message (j_common_ptr jpeg, int level)
{
  gint code = jpeg->err->msg_code;
  gchar text[JMSG_LENGTH_MAX];

  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    jpeg->err->format_message (jpeg, text);
    report_damage ("'%s' is damaged: %s.", (const gchar *) jpeg->client_data, text);
  }
}

static struct jpeg_error_mgr *
handle_errors (struct jpeg_error_mgr *errors)
{
  jpeg_std_error (errors);
  errors->error_exit = on_error;
  errors->emit_message = on_message;
  return errors;
}

static gboolean
starts_with (jpeg_saved_marker_ptr marker, const gchar *prefix, gsize size)
{
  return marker->data_length >= size && memcmp (marker->data, prefix, size) == 0;
}

static void
read_metadata (j_decompress_ptr jpeg, Picture *picture)
{
  gdouble scale = jpeg->density_unit == UNIT_CENTIMETRE ? 2.54 : 1;
  JOCTET *profile;
  guint size;

  if (jpeg_read_icc_profile (jpeg, &profile, &size))
    picture->profile = g_bytes_new_with_free_func (profile, size, free, profile);
  picture->per_inch = jpeg->density_unit != UNIT_NONE;
  picture->density[0] = lround (jpeg->X_density * scale);
  picture->density[1] = lround (jpeg->Y_density * scale);
  picture->subsampling[0] =
      MIN (jpeg->max_h_samp_factor / jpeg->comp_info[jpeg->num_components - 1].h_samp_factor, 2);
  picture->subsampling[1] =
      MIN (jpeg->max_v_samp_factor / jpeg->comp_info[jpeg->num_components - 1].v_samp_factor, 2);

  for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
    if (starts_with (marker, exif_prefix, sizeof exif_prefix)) {
      if (!picture->exif)
        picture->exif = g_byte_array_append (g_byte_array_new (), marker->data + sizeof exif_prefix,
            marker->data_length - sizeof exif_prefix);
    } else if (marker->marker != MARKER_PROFILE) {
      picture_add_note (picture, (Note){ .marker = marker->marker, .is_descriptive = TRUE },
          marker->data, marker->data_length);
    } else if (starts_with (marker, "MPF", 4)) {
      report_warning (
          "Further pictures in the JPEG, such as a preview or an HDR gain map, are not kept.");
    }
  }
}

Picture *
jpeg_load (const Input *input)
{
  static const gint markers[] = { MARKER_EXIF, MARKER_PROFILE, MARKER_CAPTION, JPEG_COM };
  struct jpeg_error_mgr errors;
  struct jpeg_decompress_struct jpeg = { .err = handle_errors (&errors),
    .client_data = (gpointer) input->path };
  Picture *picture = picture_new ();
  GstVideoFrame frame;

  jpeg_create_decompress (&jpeg);
  jpeg_mem_src (&jpeg, input->file.data, input->file.size);
  for (guint i = 0; i < G_N_ELEMENTS (markers); i++)
    jpeg_save_markers (&jpeg, markers[i], G_MAXUINT16);
  jpeg_read_header (&jpeg, TRUE);
  if (jpeg.out_color_space != JCS_RGB && jpeg.out_color_space != JCS_GRAYSCALE)
    fail ("'%s' is in CMYK or the like. Save it in RGB.", input->path);

  read_metadata (&jpeg, picture);
  picture->is_grey = jpeg.out_color_space == JCS_GRAYSCALE;
  picture_allocate (picture, input->path,
      picture->is_grey ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_RGB, jpeg.image_width,
      jpeg.image_height, &frame);
  jpeg_start_decompress (&jpeg);
  while (jpeg.output_scanline < jpeg.output_height)
    jpeg_read_scanlines (&jpeg, &(JSAMPROW){ frame_row (&frame, jpeg.output_scanline) }, 1);
  gst_video_frame_unmap (&frame);
  jpeg_finish_decompress (&jpeg);
  jpeg_destroy_decompress (&jpeg);
  return picture;
}

static void
write_metadata (j_compress_ptr jpeg, const Picture *about)
{
  if (about->exif && about->exif->len + sizeof exif_prefix > MAX_MARKER_SIZE) {
    report_warning ("The Exif data are not kept: they are too long for a JPEG.");
  } else if (about->exif) {
    g_autoptr (GByteArray) marker = g_byte_array_new ();

    g_byte_array_append (marker, (const guint8 *) exif_prefix, sizeof exif_prefix);
    g_byte_array_append (marker, about->exif->data, about->exif->len);
    jpeg_write_marker (jpeg, MARKER_EXIF, marker->data, marker->len);
  }
  if (about->profile)
    jpeg_write_icc_profile (
        jpeg, g_bytes_get_data (about->profile, NULL), g_bytes_get_size (about->profile));

  for (guint i = 0; i < about->notes->len; i++) {
    const Note *note = &g_array_index (about->notes, Note, i);

    if (note->marker)
      jpeg_write_marker (
          jpeg, note->marker, g_bytes_get_data (note->data, NULL), g_bytes_get_size (note->data));
  }
}

void
jpeg_save (
    FILE *file, const gchar *path, const GstVideoFrame *frame, const Picture *about, gint quality)
{
  struct jpeg_error_mgr errors;
  struct jpeg_compress_struct jpeg = { .err = handle_errors (&errors),
    .client_data = (gpointer) path };

  jpeg_create_compress (&jpeg);
  jpeg_stdio_dest (&jpeg, file);
  jpeg.image_width = frame->info.width;
  jpeg.image_height = frame->info.height;
  jpeg.input_components = GST_VIDEO_FRAME_N_COMPONENTS (frame);
  jpeg.in_color_space = jpeg.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults (&jpeg);
  jpeg_set_quality (&jpeg, quality, TRUE);
  jpeg.optimize_coding = TRUE;

  if (quality >= FULL_CHROMA_QUALITY) {
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  } else if (about->subsampling[0]) {
    jpeg.comp_info[0].h_samp_factor = about->subsampling[0];
    jpeg.comp_info[0].v_samp_factor = about->subsampling[1];
  }
  if (about->density[0] && about->density[1]) {
    jpeg.density_unit = about->per_inch ? UNIT_INCH : UNIT_NONE;
    jpeg.X_density = MIN (about->density[0], G_MAXUINT16);
    jpeg.Y_density = MIN (about->density[1], G_MAXUINT16);
  }

  jpeg_start_compress (&jpeg, TRUE);
  write_metadata (&jpeg, about);
  while (jpeg.next_scanline < jpeg.image_height)
    jpeg_write_scanlines (&jpeg, &(JSAMPROW){ frame_row (frame, jpeg.next_scanline) }, 1);
  jpeg_finish_compress (&jpeg);
  jpeg_destroy_compress (&jpeg);
}
