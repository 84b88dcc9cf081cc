#include <errno.h>
#include <math.h>
#include <png.h>
#include <string.h>

#include "picture.h"
#include "report.h"

#define INCHES_PER_METRE 39.3701
#define CHUNK_NAME_SIZE 5

static const gchar colour_chunks[] = "gAMA\0cHRM\0sRGB\0cICP\0mDCV\0cLLI";
static const gchar descriptive_chunks[] = "tEXt\0zTXt\0iTXt\0tIME";

static void
on_warning (png_structp png, png_const_charp text)
{
  GST_INFO ("%s", text);
}

G_NORETURN static void
on_read_error (png_structp png, png_const_charp text)
{
  fail ("'%s' is damaged: %s.", (const gchar *) png_get_error_ptr (png), text);
}

static void
read_bytes (png_structp png, png_bytep bytes, size_t size)
{
  Box *rest = png_get_io_ptr (png);

  if (size > rest->size)
    png_error (png, "it is cut short");
  memcpy (bytes, rest->data, size);
  *rest = box_skip (*rest, size);
}

static int
keep_chunk (png_structp png, png_unknown_chunkp chunk)
{
  Note note = { .is_descriptive = TRUE };

  memcpy (note.chunk, chunk->name, CHUNK_NAME_SIZE);
  for (gsize i = 0; i < sizeof colour_chunks; i += CHUNK_NAME_SIZE)
    note.is_descriptive &= !g_str_equal (note.chunk, colour_chunks + i);

  if (g_str_equal (note.chunk, "acTL")) {
    report_warning ("Only the first frame of the animated '%s' is read.",
        (const gchar *) png_get_error_ptr (png));
  } else if (!note.is_descriptive || g_str_equal (note.chunk, "tIME") ||
      g_ascii_islower (note.chunk[3])) {
    /* A last letter in lower case marks a chunk as safe to copy to other pixels. */
    picture_add_note (png_get_user_chunk_ptr (png), note, chunk->data, chunk->size);
  }
  return g_ascii_islower (note.chunk[0]);
}

static GstVideoFormat
choose_format (png_structp png, png_infop info, Picture *picture)
{
  gboolean deep = png_get_bit_depth (png, info) == 16;
  gint type = png_get_color_type (png, info);

  picture->is_grey = !(type & PNG_COLOR_MASK_COLOR);
  picture->has_alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid (png, info, PNG_INFO_tRNS);

  png_set_expand (png);
  if (picture->is_grey && !picture->has_alpha)
    return deep ? GST_VIDEO_FORMAT_GRAY16_BE : GST_VIDEO_FORMAT_GRAY8;
  png_set_gray_to_rgb (png);
  if (!deep)
    return picture->has_alpha ? GST_VIDEO_FORMAT_RGBA : GST_VIDEO_FORMAT_RGB;
  png_set_add_alpha (png, G_MAXUINT16, PNG_FILLER_AFTER);
  return GST_VIDEO_FORMAT_RGBA64_BE;
}

static void
read_metadata (png_structp png, png_infop info, Picture *picture)
{
  png_uint_32 size, across, down;
  png_bytep data;
  png_charp name;
  gint kind;

  if (png_get_iCCP (png, info, &name, &kind, &data, &size))
    picture->profile = g_bytes_new (data, size);
  if (png_get_eXIf_1 (png, info, &size, &data))
    picture->exif = g_byte_array_append (g_byte_array_new (), data, size);
  if (png_get_pHYs (png, info, &across, &down, &kind)) {
    picture->per_inch = kind == PNG_RESOLUTION_METER;
    picture->density[0] = picture->per_inch ? lround (across / INCHES_PER_METRE) : across;
    picture->density[1] = picture->per_inch ? lround (down / INCHES_PER_METRE) : down;
  }
}

Picture *
png_load (const Input *input)
{
  png_structp png = png_create_read_struct (
      PNG_LIBPNG_VER_STRING, (gpointer) input->path, on_read_error, on_warning);
  png_infop info = png_create_info_struct (png);
  Picture *picture = picture_new ();
  Box rest = input->file;
  GstVideoFrame frame;
  gint passes;

  png_set_read_fn (png, &rest, read_bytes);
  png_set_read_user_chunk_fn (png, picture, keep_chunk);
  png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) colour_chunks,
      sizeof colour_chunks / CHUNK_NAME_SIZE);
  png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) descriptive_chunks,
      sizeof descriptive_chunks / CHUNK_NAME_SIZE);
  png_read_info (png, info);

  picture_allocate (picture, input->path, choose_format (png, info, picture),
      png_get_image_width (png, info), png_get_image_height (png, info), &frame);
  passes = png_set_interlace_handling (png);
  png_read_update_info (png, info);
  for (gint y = 0; y < passes * frame.info.height; y++)
    png_read_row (png, frame_row (&frame, y % frame.info.height), NULL);
  gst_video_frame_unmap (&frame);

  png_read_end (png, info);
  read_metadata (png, info, picture);
  png_destroy_read_struct (&png, &info, NULL);
  return picture;
}

G_NORETURN static void
on_write_error (png_structp png, png_const_charp text)
{
  fail ("Cannot write '%s': %s.", (const gchar *) png_get_error_ptr (png),
      ferror (png_get_io_ptr (png)) ? g_strerror (errno) : text);
}

static gboolean
is_all_grey (const GstVideoFrame *frame)
{
  gsize sample = frame->info.finfo->bits / 8, pixel = GST_VIDEO_FRAME_COMP_PSTRIDE (frame, 0);

  for (gint y = 0; !GST_VIDEO_INFO_IS_GRAY (&frame->info) && y < frame->info.height; y++) {
    for (gint x = 0; x < frame->info.width; x++) {
      const guint8 *red = frame_row (frame, y) + x * pixel;

      if (memcmp (red, red + sample, 2 * sample) != 0)
        return FALSE;
    }
  }
  return TRUE;
}

static void
write_header (png_structp png, png_infop info, const Picture *about)
{
  gdouble scale = about->per_inch ? INCHES_PER_METRE : 1;

  /* So a profile that libpng dislikes is left out, and is no error. */
  png_set_benign_errors (png, TRUE);
  if (about->profile) {
    png_set_iCCP (png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
        g_bytes_get_data (about->profile, NULL), g_bytes_get_size (about->profile));
    if (!png_get_valid (png, info, PNG_INFO_iCCP))
      report_warning ("The colour profile is not kept: it does not fit these pixels.");
  }
  if (about->exif)
    png_set_eXIf_1 (png, info, about->exif->len, about->exif->data);
  if (about->density[0]) {
    png_set_pHYs (png, info, lround (about->density[0] * scale), lround (about->density[1] * scale),
        about->per_inch ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
  }
  png_write_info (png, info);

  for (guint i = 0; i < about->notes->len; i++) {
    const Note *note = &g_array_index (about->notes, Note, i);

    if (note->chunk[0])
      png_write_chunk (png, (png_const_bytep) note->chunk, g_bytes_get_data (note->data, NULL),
          g_bytes_get_size (note->data));
  }
}

void
png_save (FILE *file, const gchar *path, const GstVideoFrame *frame, const Picture *about)
{
  png_structp png =
      png_create_write_struct (PNG_LIBPNG_VER_STRING, (gpointer) path, on_write_error, on_warning);
  png_infop info = png_create_info_struct (png);
  gboolean grey = GST_VIDEO_INFO_IS_GRAY (&frame->info) || (about->is_grey && is_all_grey (frame));
  gboolean alpha = about->has_alpha && GST_VIDEO_INFO_HAS_ALPHA (&frame->info);
  gsize sample = frame->info.finfo->bits / 8, pixel = GST_VIDEO_FRAME_COMP_PSTRIDE (frame, 0);
  gsize colour = grey ? sample : 3 * sample, kept = colour + (alpha ? sample : 0);
  g_autofree guint8 *row = g_malloc_n (frame->info.width, kept);

  png_init_io (png, file);
  png_set_IHDR (png, info, frame->info.width, frame->info.height, 8 * sample,
      (grey ? 0 : PNG_COLOR_MASK_COLOR) | (alpha ? PNG_COLOR_MASK_ALPHA : 0), PNG_INTERLACE_NONE,
      PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  write_header (png, info, about);

  for (gint y = 0; y < frame->info.height; y++) {
    const guint8 *from = frame_row (frame, y);

    for (gint x = 0; kept != pixel && x < frame->info.width; x++) {
      memcpy (row + x * kept, from + x * pixel, colour);
      memcpy (row + x * kept + colour, from + x * pixel + 3 * sample, kept - colour);
    }
    png_write_row (png, kept == pixel ? from : row);
    report_activity ();
  }
  png_write_end (png, NULL);
  png_destroy_write_struct (&png, &info);
}
