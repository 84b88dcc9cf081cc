#include <gexiv2/gexiv2.h>

#include "pictures/pictures.h"

#define TOOL "Xmp.xmp.CreatorTool"
/* XMP is padded to over 2 KB, after which FFmpeg would play only an APNG's first frame. */
#define TOOL_IN_APNG "Exif.Image.Software"
/* Tags that point at what came after the picture in its file. */
#define APPENDED "Xmp\\.(G?Camera\\.(Micro|Motion).*|(G?Container|hdrgm|GDepth|GImage|GAudio)\\..*)"
/* Tags that hold the unfiltered picture, or say how it was stored. */
#define STALE ".*(Thumbnail|Preview|Orientation|Pixel[XY]Dimension|HasExtendedXMP).*"
#define STALE_IN_TIFF \
  "Exif.(SubImage|Image\\d|Image.(ImageResources|0x935c|InterColor|XMLPacket)).*"
/* A maker's own notes may hold a preview under any name. */
#define MAKER_NOTES "Exif.(?!Image\\.|Photo|GPSInfo).*|.*(MakerNote|DNGPrivateData|RawFileData)"
/* The text of a tag that holds a JPEG or a PNG, in Base64 or as bytes. */
#define PICTURE "\\s*(data:image/|/9j/|iVBORw0KGgo|255 216 255 |137 80 78 71 ).*"

/* libvips writes these, in place of a JFIF header. */
static const gchar *const layout[] = { "Exif.Image.XResolution", "Exif.Image.YResolution",
  "Exif.Image.ResolutionUnit" };

/* With a field go the structures and arrays that it is in. GExiv2 clears only what has text. */
static void
clear_tag (GExiv2Metadata *metadata, gchar *tag)
{
  for (gchar *end = tag + strlen (tag); end > tag; end--) {
    if (strchr ("[/", *end)) {
      *end = '\0';
      if (gexiv2_metadata_is_xmp_tag (tag))
        gexiv2_metadata_try_set_tag_string (metadata, tag, "-", NULL);
      gexiv2_metadata_try_clear_tag (metadata, tag, NULL);
    }
  }
}

static GExiv2Metadata *
open_metadata (const gchar *path, GError **error)
{
  /* Exiv2 takes some other names for URLs. */
  g_autofree gchar *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (GExiv2Metadata) metadata = gexiv2_initialize () ? gexiv2_metadata_new () : NULL;

  return gexiv2_metadata_open_path (av_need (metadata), absolute, error)
      ? g_steal_pointer (&metadata)
      : NULL;
}

/* Returns whether anything is left that the output may have. */
static gboolean
clear_stale_tags (GExiv2Metadata *metadata, const Request *request)
{
  g_auto (GStrv) exif = gexiv2_metadata_get_exif_tags (metadata);
  g_auto (GStrv) xmp = gexiv2_metadata_get_xmp_tags (metadata);
  g_auto (GStrv) iptc = gexiv2_metadata_get_iptc_tags (metadata);
  gchar **lists[] = { exif, xmp, iptc };
  g_autofree gchar *comment = gexiv2_metadata_try_get_comment (metadata, NULL);

  if (!(*exif || *xmp || *iptc || comment) || !request_keeps (request, "tags"))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++) {
    for (gchar **tag = lists[i]; *tag; tag++) {
      g_autofree gchar *text = gexiv2_metadata_try_get_tag_string (metadata, *tag, NULL);

      if (matches (*tag, APPENDED))
        g_message ("A video, depth map or HDR gain map that came with the photograph is not kept.");
      if (g_str_equal (*tag, "Exif.Image.Orientation"))
        gexiv2_metadata_try_set_tag_string (metadata, *tag, "1", NULL);
      else if (matches (*tag, APPENDED "|" STALE "|" STALE_IN_TIFF) ||
          matches (text ?: "", PICTURE) || (request->conceals && matches (*tag, MAKER_NOTES)))
        clear_tag (metadata, *tag);
    }
  }
  return TRUE;
}

static gboolean
write_metadata (GExiv2Metadata *kept, const Output *output, GError **error)
{
  const gchar *tool = output->request->type == FILE_APNG ? TOOL_IN_APNG : TOOL;
  g_autoptr (GExiv2Metadata) own = open_metadata (output->path, error);

  if (own && !kept && output->request->conceals)
    gexiv2_metadata_clear (own);
  for (guint i = 0; own && kept && i < G_N_ELEMENTS (layout); i++) {
    g_autofree gchar *value = gexiv2_metadata_try_get_tag_string (own, layout[i], NULL);

    if (value && !gexiv2_metadata_try_set_tag_string (kept, layout[i], value, error))
      return FALSE;
  }
  return own &&
      gexiv2_metadata_try_set_tag_string (kept ?: own, tool, SIGNATURE " " VERSION, error) &&
      gexiv2_metadata_save_file (kept ?: own, output->path, error);
}

gboolean
metadata_copy (const Output *output, GError **error)
{
  const Request *request = output->request;
  const Source *source = output->source;
  VipsImage *header = source ? FRAME_HEADER (output->model) : NULL;
  const gchar *origin = header         ? tag_get (output->model->metadata, "file")
      : source && source->is_animation ? source->path
                                       : NULL;
  g_autoptr (GError) fault = NULL;

  /* Exiv2 would lose a stack's pages. */
  if (request->type & (FILE_VIDEO | FILE_EXR) ||
      (request->type == FILE_TIFF && output->n_frames > 1)) {
    if (HAS_FIELD (header, VIPS_META_EXIF_NAME) ||
        (HAS_FIELD (header, VIPS_META_XMP_NAME) && !picture_is_signed (origin)))
      g_message ("The pictures' Exif and XMP data are not kept in '%s'.", output->name);
    return TRUE;
  }

  g_autoptr (GExiv2Metadata) kept = origin ? open_metadata (origin, &fault) : NULL;
  if (fault)
    g_message ("Exif and XMP data, if there are any, are not kept: %s.", fault->message);
  if (kept && !clear_stale_tags (kept, request))
    g_clear_object (&kept);
  return write_metadata (kept, output, error) || blame (error, "write", output->name);
}

static gboolean
has_signature (GExiv2Metadata *metadata, const gchar *tag)
{
  g_autofree gchar *tool = gexiv2_metadata_try_get_tag_string (metadata, tag, NULL);

  return tool && g_str_has_prefix (tool, SIGNATURE);
}

gboolean
picture_is_signed (const gchar *path)
{
  g_autoptr (GExiv2Metadata) metadata = open_metadata (path, NULL);

  return metadata && (has_signature (metadata, TOOL) || has_signature (metadata, TOOL_IN_APNG));
}
