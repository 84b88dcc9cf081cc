/* libvips must know a stack's height before it writes, so the frames wait in a raw file. */

#include <errno.h>
#include <glib/gstdio.h>

#include "pictures/pictures.h"

#define CHROMA "jpeg-chroma-subsample"
#define MAX_PLAIN_TIFF 0xF0000000
/* Pixels a millimetre. */
#define USUAL_DENSITY (72 / 25.4)
#define SIGNED_XMP \
  "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF " \
  "xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'><rdf:Description " \
  "xmlns:xmp='http://ns.adobe.com/xap/1.0/' xmp:CreatorTool='" SIGNATURE \
  "'/></rdf:RDF></x:xmpmeta>"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

/* Only these go from the input's header to the output's. */
static void *
copy_field (VipsImage *header, const char *name, GValue *value, void *data)
{
  gpointer *pair = data;
  const Request *request = ((Output *) pair[0])->request;
  gboolean is_text = matches (name, "png-comment-\\d+-(?!Raw profile).*|image-description");

  if (matches (name, "icc-profile-data|resolution-unit") ||
      (is_text && request_keeps (request, "tags")))
    vips_image_set (pair[1], name, value);
  if (is_text && !request->conceals && request->type != (*name == 'p' ? FILE_PNG : FILE_TIFF))
    g_message ("Comments are not kept from one kind of picture to another.");
  return NULL;
}

gint
picture_save (VipsImage *image, VipsImage *header, const Output *output)
{
  static const gint qualities[] = { 70, 85, 95, 100, 100 };
  const Request *request = output->request;
  gboolean lossless = IS_LOSSLESS (request) || HAS_FIELD (header, "lossless");
  VipsForeignSubsample halves = VIPS_FOREIGN_SUBSAMPLE_AUTO;
  const gchar *chroma;

  if (HAS_FIELD (header, CHROMA) && vips_image_get_string (header, CHROMA, &chroma) == 0)
    halves = strcmp (chroma, "4:2:0") ? VIPS_FOREIGN_SUBSAMPLE_OFF : VIPS_FOREIGN_SUBSAMPLE_ON;
  if (request->type == FILE_JPEG)
    return vips_jpegsave (image, output->path, "Q", qualities[request->quality], "optimize_coding",
        TRUE, "subsample_mode", halves, NULL);
  if (request->type == FILE_WEBP)
    return vips_webpsave (
        image, output->path, "Q", qualities[request->quality], "lossless", lossless, NULL);
  if (request->type == FILE_PNG)
    return vips_pngsave (image, output->path, "filter", VIPS_FOREIGN_PNG_FILTER_ALL, NULL);
  return vips_tiffsave (image, output->path, "compression", VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE,
      "predictor", VIPS_FOREIGN_TIFF_PREDICTOR_NONE, "bigtiff",
      VIPS_IMAGE_SIZEOF_IMAGE (image) > MAX_PLAIN_TIFF, NULL);
}

/* All the frames, with the bands and the type of number that the input had. */
static VipsImage *
read_back (const gchar *path, const AVFrame *model, guint n_frames, GError **error)
{
  static const VipsBandFormat types[] = { VIPS_FORMAT_UCHAR, VIPS_FORMAT_USHORT,
    VIPS_FORMAT_FLOAT };
  static const VipsInterpretation meanings[][3] = {
    { VIPS_INTERPRETATION_B_W, VIPS_INTERPRETATION_GREY16, VIPS_INTERPRETATION_B_W },
    { VIPS_INTERPRETATION_sRGB, VIPS_INTERPRETATION_RGB16, VIPS_INTERPRETATION_scRGB },
  };
  VipsImage *header = FRAME_HEADER (model);
  gint bands = av_pix_fmt_desc_get (model->format)->nb_components;
  gint size = FORMAT_DEPTH (model->format) / 16, height = model->height * n_frames;
  g_autoptr (VipsImage) image = NULL;
  gboolean ok =
      !vips_rawload (path, &image, model->width, height, bands, "format", types[size], NULL);

  if (ok && bands == 4 && header && header->Bands == 2)
    ok = APPLY (image, vips_extract_band, 2, "n", 2, NULL);
  if (ok && size == 2 && bands == 4)
    ok = APPLY (image, vips_unpremultiply, "max_alpha", 1.0, NULL);
  if (ok && size == 2 && header && vips_band_format_isint (header->BandFmt))
    ok = APPLY (image, vips_linear1, WHITE_OF (header->BandFmt), 0, NULL) &&
        APPLY (image, vips_rint, NULL) && APPLY (image, vips_cast, header->BandFmt, NULL);
  gboolean turned = header && vips_image_get_orientation_swap (header);
  ok = ok &&
      APPLY (image, vips_copy, "interpretation", meanings[image->Bands > 2][size],
          turned ? "yres" : "xres", header ? header->Xres : USUAL_DENSITY, turned ? "xres" : "yres",
          header ? header->Yres : USUAL_DENSITY, NULL);
  return vips_ok (!ok, error) ? g_steal_pointer (&image) : NULL;
}

static gboolean
finish (Output *output, const gchar *raw_path, GArray *delays, GError **error)
{
  const AVFrame *model = output->model;
  const AVFrameSideData *profile = av_frame_get_side_data (model, AV_FRAME_DATA_ICC_PROFILE);
  VipsImage *header = FRAME_HEADER (model);
  g_autoptr (VipsImage) image = read_back (raw_path, model, delays->len, error);

  if (!image)
    return FALSE;
  if (header)
    vips_image_map (header, copy_field, (gpointer[]){ output, image });
  if (profile)
    vips_image_set_blob_copy (image, VIPS_META_ICC_NAME, profile->data, profile->size);
  if (delays->len > 1) {
    vips_image_set_int (image, VIPS_META_PAGE_HEIGHT, model->height);
    vips_image_set_array_int (image, "delay", (gint *) delays->data, delays->len);
    vips_image_set_int (image, "loop", output->source->plays);
    vips_image_set_blob_copy (image, VIPS_META_XMP_NAME, SIGNED_XMP, strlen (SIGNED_XMP));
  }
  return vips_ok (picture_save (image, header, output), error) &&
      (output->request->type != FILE_PNG || png_write_colours (output->path, model, error));
}

static gboolean
append (FILE *raw, GArray *delays, const AVFrame *frame, GError **error)
{
  gint bands = av_pix_fmt_desc_get (frame->format)->nb_components;
  /* Times are rounded, and not delays, whose errors would add up. */
  gint delay = av_rescale (frame->pts + FRAME_DURATION (frame), 1, MILLISECOND) -
      av_rescale (frame->pts, 1, MILLISECOND);
  gsize size = (gsize) frame->width * bands * FORMAT_DEPTH (frame->format) / 8;
  g_autofree guint8 *floats =
      FORMAT_HAS (frame->format, FLOAT) ? floats_pack (frame, 0, bands) : NULL;
  const guint8 *row = floats ?: frame->data[0];
  gboolean ok = TRUE;

  g_array_append_val (delays, delay);
  for (gint y = 0; ok && y < frame->height; y++, row += floats ? (gint) size : frame->linesize[0])
    ok = fwrite (row, size, 1, raw) == 1;
  return av_ok (ok && fflush (raw) == 0 ? 0 : AVERROR (errno), error);
}

static AVFrame *
new_model (const AVFrame *first, FileType type)
{
  enum AVPixelFormat own = OWN_FORMAT (first);
  VipsImage *header = FRAME_HEADER (first);
  gboolean floats = type == FILE_TIFF && FORMAT_HAS (own, FLOAT);
  gboolean deep = type & (FILE_PNG | FILE_TIFF) && FORMAT_DEPTH (own) > 8;
  gboolean alpha = type != FILE_JPEG && FORMAT_HAS (own, ALPHA);
  gboolean grey = !alpha && (header ? header->Bands < 3 : FORMAT_IS_GREY (own));
  AVFrame *model = model_new (first, picture_formats[grey ? 1 : 3 + alpha][floats ? 2 : deep]);

  /* Only PNG has names for other colours, and viewers know only square pixels. */
  if (!floats && (type != FILE_PNG || FORMAT_HAS (own, FLOAT)))
    model_set_srgb (model, FALSE);
  if (!header) {
    model->color_range = AVCOL_RANGE_JPEG;
    model->width = frame_get_shown_width (first);
  }
  return model;
}

gboolean
picture_write (Output *output, GError **error)
{
  g_autoptr (GArray) delays = g_array_new (FALSE, FALSE, sizeof (gint)); /* in milliseconds */
  g_autofree gchar *raw_path = g_strconcat (output->path, ".raw", NULL);
  g_autoptr (FILE) raw = fopen (raw_path, "wbe");
  gboolean ok = raw || av_ok (AVERROR (errno), error);

  pictures_init ();
  output->model = new_model (output->frame, output->request->type);
  while (ok && output_read (output, error))
    ok = append (raw, delays, output->frame, error);
  if (!*error)
    ok = finish (output, raw_path, delays, error);
  g_unlink (raw_path);
  return ok ? !*error : blame (error, "write", output->name);
}
