/* A picture as plain arrays of code values, and its way into and out of GStreamer's buffers. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

/* Components are Y, U, V or R, G, B or grey, and then this one: alpha, or the x of RGBx. */
#define FRAME_EXTRA 3

typedef struct {
  gint width, height;
  gint shift_x, shift_y;     /* 1 on a subsampled axis */
  gdouble black, range, top; /* a code is black + range * level, from 0 to top */
  gfloat *codes;             /* row by row; NULL if the format has no such component */
} Component;

typedef struct {
  GstCaps *caps;
  GstVideoInfo info; /* unset for float frames */
  gint width, height;
  gint n_colours; /* 1 or 3 */
  gboolean is_float, is_yuv, has_alpha, interlaced;
  Component components[4];
} Frame;

/* How a buffer's rows lie. All but the first come with a GstVideoMeta. Float frames ignore it. */
typedef enum {
  STRIDES_DEFAULT,
  STRIDES_ALIGNED,   /* multiples of 256 bytes, as a decoder's */
  STRIDES_UNALIGNED, /* rows and planes aligned to one sample and no more */
  STRIDES_TIGHT,     /* no padding at all */
  N_STRIDES
} Strides;

/* Every format that the elements take, with "FLOAT1" and "FLOAT3" for video/x-cufft-float.
 * Ends with NULL. */
extern const gchar *const frame_formats[];

/* A frame of zero codes. @format is one of frame_formats, and may go on with more caps fields, as
 * in "I420,interlace-mode=interleaved". */
Frame *frame_new (const gchar *format, gint width, gint height);
Frame *frame_new_for_caps (GstCaps *caps);

/* Noise over all of the format's codes, the same for the same @seed. */
Frame *frame_new_random (const gchar *format, gint width, gint height, guint32 seed);

/* Noise in the middle half of the levels, so that YUV is in gamut and little is clamped. */
Frame *frame_new_muted (const gchar *format, gint width, gint height, guint32 seed);

/* Raises each alpha of @frame to @least, as a fraction of opaque, and returns it. */
Frame *frame_raise_alpha (Frame *frame, gdouble least);

/* Each component at one code. */
Frame *frame_new_flat (const gchar *format, gint width, gint height, const gfloat codes[4]);

/* A frame of one component from @width * @height @codes. */
Frame *frame_new_grey (const gchar *format, gint width, gint height, const gfloat *codes);

/* Unpacks @sample, which stays the caller's. Fails the test and returns NULL if it cannot be read,
 * and just returns NULL for NULL. */
Frame *frame_new_from_sample (GstSample *sample);

void frame_free (Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Frame, frame_free)

/* A new buffer without timestamps. Its padding is not zeros. */
GstBuffer *frame_to_buffer (const Frame *frame, Strides strides);

static inline gfloat *
frame_at (const Frame *frame, gint component, gint x, gint y)
{
  const Component *plane = &frame->components[component];
  return &plane->codes[(gsize) y * plane->width + x];
}

/* Expects the same caps, and codes no further apart than @tolerance. @got may be NULL, and fails.
 */
gboolean expect_same_frame (const Frame *got, const Frame *wanted, gdouble tolerance);

G_END_DECLS
