#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
#include <png.h>

#include "pictures/pictures.h"

/* A frame's tag for its PNG's chunks, in Base64. */
#define CHUNKS "png-chunks"
/* The signature and IHDR, with which every PNG starts. */
#define HEAD_SIZE 33

static void
append_chunk (GString *chunks, const void *name, const void *data, gsize size)
{
  guint32 word = GUINT32_TO_BE (size);

  g_string_append_len (chunks, (gchar *) &word, 4);
  g_string_append_len (g_string_append_len (chunks, name, 4), data, size);
  word = GUINT32_TO_BE (~av_crc (av_crc_get_table (AV_CRC_32_IEEE_LE), ~0u,
      (guint8 *) chunks->str + chunks->len - size - 4, size + 4));
  g_string_append_len (chunks, (gchar *) &word, 4);
}

static gint
describe (AVFrame *colours, png_unknown_chunk *found, gint n, gboolean has_profile)
{
  g_autoptr (GString) chunks = g_string_new (NULL);
  gboolean gamma_counts = !has_profile;
  guint gamma = 0;

  colours->color_primaries = AVCOL_PRI_BT709;
  colours->color_trc = AVCOL_TRC_IEC61966_2_1;
  colours->color_range = AVCOL_RANGE_JPEG;
  colours->sample_aspect_ratio = (AVRational){ 1, 1 };
  for (gint i = 0; i < n; i++) {
    const png_unknown_chunk *chunk = &found[i];
    const gchar *name = (const gchar *) chunk->name;

    if (g_str_equal (name, "acTL") && chunk->size == 8)
      return MIN (AV_RB32 (chunk->data + 4), G_MAXUINT16);
    if (g_str_equal (name, "gAMA") && chunk->size == 4)
      gamma = AV_RB32 (chunk->data);
    if (g_str_equal (name, "cICP") && chunk->size == 4) {
      colours->color_primaries = chunk->data[0];
      colours->color_trc = chunk->data[1];
      colours->color_range = chunk->data[3] ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    }
    gamma_counts &= !matches (name, "sRGB|cICP");
    append_chunk (chunks, name, chunk->data, chunk->size);
  }

  g_autofree gchar *ratio = g_strdup_printf ("%u/%u", gamma, PNG_FP_1);
  g_autofree gchar *text = g_base64_encode ((guint8 *) chunks->str, chunks->len);
  av_must (av_dict_set (&colours->metadata, CHUNKS, text, 0));
  av_must (av_dict_set (&colours->metadata, "gamma", gamma_counts && gamma ? ratio : NULL, 0));
  colours->color_trc = gamma_counts && gamma == PNG_FP_1 ? AVCOL_TRC_LINEAR : colours->color_trc;
  return -1;
}

static void
give_up (png_struct *png, const char *message)
{
  png_longjmp (png, 1);
}

static void
ignore (png_struct *png, const char *message)
{
}

/* What is wrong with the file is for its reader to say. */
AVFrame *
png_read_colours (const gchar *path, gint *plays)
{
  static const png_byte names[] = "acTL\0cHRM\0cICP\0cLLI\0gAMA\0mDCV\0sRGB";
  png_struct *png = av_need (png_create_read_struct (PNG_LIBPNG_VER_STRING, NULL, give_up, ignore));
  png_info *info = av_need (png_create_info_struct (png));
  FILE *file = fopen (path, "rbe");
  png_unknown_chunk *found = NULL;

  if (file && !setjmp (png_jmpbuf (png))) {
    png_init_io (png, file);
    png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_ALWAYS, names, sizeof names / 5);
    png_read_info (png, info);
  }
  AVFrame *colours = av_need (av_frame_alloc ());
  gint n = png_get_unknown_chunks (png, info, &found);
  *plays = describe (colours, found, n, png_get_valid (png, info, PNG_INFO_iCCP));
  png_destroy_read_struct (&png, &info, NULL);
  g_clear_pointer (&file, fclose);
  return colours;
}

gboolean
png_write_colours (const gchar *path, const AVFrame *frame, GError **error)
{
  gsize size = 0;
  g_autofree gchar *contents = (gchar *) g_base64_decode (tag_get (frame->metadata, CHUNKS), &size);
  g_autoptr (GString) chunks = g_string_new_len (contents, size);

  if (!size && !frame_is_srgb (frame))
    append_chunk (chunks, "cICP",
        (guint8[]){
            frame->color_primaries, frame->color_trc, 0, frame->color_range != AVCOL_RANGE_MPEG },
        4);
  g_clear_pointer (&contents, g_free);
  if (!chunks->len || !g_file_get_contents (path, &contents, &size, error))
    return !chunks->len;
  g_string_append_len (
      g_string_prepend_len (chunks, contents, HEAD_SIZE), contents + HEAD_SIZE, size - HEAD_SIZE);
  return g_file_set_contents_full (path, chunks->str, chunks->len, 0, 0666, error);
}
