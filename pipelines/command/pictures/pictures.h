/* Picture files. libvips reads and writes their pixels, and Exiv2 their Exif, IPTC and XMP data.
 * APNG, EXR and the formats that only FFmpeg knows go as videos do. */
#pragma once

#include <vips/vips.h>

#include "media/video.h"

#if VIPS_MAJOR_VERSION == 8 && VIPS_MINOR_VERSION < 16
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VipsImage, g_object_unref)
#endif

/* As video_open(), for a video or a picture, and for the latter also a numbered sequence. */
Source *file_open (const gchar *path, const Request *request, GError **error);
Source *source_open (const gchar *name, const Request *request, GError **error);

/* A name is a pattern if it has a %d or %04d, and is neither a video's nor that of a file. A frame
 * of such a sequence has its number as the tag "number". */
gboolean sequence_is_pattern (const gchar *name);
gchar *sequence_get_name (const gchar *pattern, guint number);
GArray *sequence_list (const gchar *pattern); /* of guint, rising */

/* For a name that is no pattern: whether it may be meant as one, like frame%dL.png. */
gboolean sequence_resembles_pattern (const gchar *name);
#define NOT_NUMBERED \
  "'%s' is not a numbered sequence, as a letter or digit follows its %%d. Write %%01d for one."

/* What libvips said of the file that @frame came from, or NULL. The tag "file" has its name. */
#define FRAME_HEADER(frame) ((frame)->opaque_ref ? (VipsImage *) (frame)->opaque_ref->data : NULL)

/* Writes a PNG, JPEG, TIFF or WebP. The last two take more than one frame. */
gboolean picture_write (Output *output, GError **error);

/* Its last step, which returns as libvips does. @header is the input's, or NULL. */
gint picture_save (VipsImage *image, VipsImage *header, const Output *output);

/* Signs the picture that has been written, and gives it what is still true of the metadata of
 * the file that it came from. For a video or a stack, it warns of their loss. A sheet has no
 * source. */
gboolean metadata_copy (const Output *output, GError **error);
gboolean picture_is_signed (const gchar *path);

/* The rest is for work with libvips. */

/* By the number of bands, for 8, 16 and 32 bits. */
extern const enum AVPixelFormat picture_formats[5][3];

/* Starts libvips, which takes too long to do for a video. */
void pictures_init (void);
gboolean vips_ok (gint result, GError **error);

#define HAS_FIELD(image, name) ((image) && vips_image_get_typeof (image, name))

/* Replace an image by @result, or by what an operation makes of it. It is NULL after a failure. */
gboolean replace_image (VipsImage **image, VipsImage *result);
#define APPLY(image, operation, ...) \
  ({ \
    VipsImage *out = NULL; \
    operation (image, &out, __VA_ARGS__) == 0 && replace_image (&(image), out); \
  })

/* The value that is white in samples of another type than 8-bit and 16-bit codes. */
#define WHITE_OF(type) (vips_band_format_isint (type) ? vips_image_get_format_max (type) : 1)

/* A source for a file that libvips's @loader reads. Takes @colours, which its frames will have. */
Source *picture_open (const gchar *path, const gchar *loader, AVFrame *colours,
    const Request *request, GError **error);

/* libvips passes over a PNG's chunks for colour. These read them, as a frame that is sRGB for any
 * other file, and write those of @frame. *@plays is how often an APNG plays, and otherwise -1. */
AVFrame *png_read_colours (const gchar *path, gint *plays);
gboolean png_write_colours (const gchar *path, const AVFrame *frame, GError **error);
