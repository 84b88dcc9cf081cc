/* A PNG or a JPEG, with what its file says besides the pixels.
 *
 * These use libpng and libjpeg directly. GStreamer's elements write no 16-bit colour, halve a
 * JPEG's chroma, lose colour profiles, and take half a file for a whole one. */
#pragma once

#include <gst/video/video.h>
#include <stdio.h>

#include "input.h"

/* As the filter's. */
#define PICTURE_MAX_SIDE 16384

/* The formats that a PNG is read as and written from. JPEG has the first two. */
#define PICTURE_JPEG_FORMATS "GRAY8, RGB"
#define PICTURE_PNG_FORMATS PICTURE_JPEG_FORMATS ", GRAY16_BE, RGBA, RGBA64_BE"

/* A PNG chunk or a JPEG marker that is copied as it is. */
typedef struct {
  gchar chunk[5];
  gint marker;
  GBytes *data;
  gboolean is_descriptive; /* text and the like, which has no say in how the pixels look */
} Note;

typedef struct {
  GstSample *pixels;
  guint number; /* in its sequence */
  /* What the file has, where the pixels' format has more. */
  gboolean has_alpha, is_grey;

  GBytes *profile;     /* ICC, or NULL */
  GByteArray *exif;    /* from its TIFF header on, or NULL */
  GArray *notes;       /* of Note */
  guint density[2];    /* pixels across and down; 0 if unknown */
  gboolean per_inch;   /* or else the density is only a ratio */
  gint subsampling[2]; /* of a JPEG's chroma; 0 for other pictures */
} Picture;

Picture *picture_new (void);
void picture_free (Picture *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Picture, picture_free)

/* Gives the picture its pixels, mapped for writing. Fails on a size past the limit. */
void picture_allocate (Picture *self, const gchar *path, GstVideoFormat format, guint width,
    guint height, GstVideoFrame *frame);

void picture_add_note (Picture *self, Note note, const guint8 *data, gsize size);

/* Turns the pixels as the Exif data say, and takes from those the turn and the thumbnail, which
 * would show the picture unfiltered. */
void picture_settle_exif (Picture *self);

/* These fail on what they cannot read or write. @frame has the pixels that go with @about, and
 * @path is for messages. */
Picture *png_load (const Input *input);
Picture *jpeg_load (const Input *input);
void png_save (FILE *file, const gchar *path, const GstVideoFrame *frame, const Picture *about);
void jpeg_save (
    FILE *file, const gchar *path, const GstVideoFrame *frame, const Picture *about, gint quality);

static inline guint8 *
frame_row (const GstVideoFrame *frame, gsize y)
{
  return (guint8 *) frame->data[0] + y * frame->info.stride[0];
}

static inline gboolean
orientation_swaps_sides (GstVideoOrientationMethod method)
{
  return method == GST_VIDEO_ORIENTATION_90R || method == GST_VIDEO_ORIENTATION_90L ||
      method == GST_VIDEO_ORIENTATION_UL_LR || method == GST_VIDEO_ORIENTATION_UR_LL;
}
