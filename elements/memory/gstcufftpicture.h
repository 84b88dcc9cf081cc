/* The part of a buffer that is the picture: what its GstVideoCropMeta shows, or else all of it. */
#pragma once

#include "elements/memory/gstcufftframe.h"

typedef struct {
  const GstCufftFrameInfo *info; /* of the caps */
  GcfFormat format;              /* of the picture's size */
  gint x, y;                     /* its corner in the buffer */

  /* Its place in a frame of the caps' size, which the buffer may exceed. */
  GstVideoRectangle box;
} GstCufftPicture;

/* Borrows @info. Fails for a crop that leaves @buffer. */
gboolean gst_cufft_picture_find (
    GstCufftPicture *picture, const GstCufftFrameInfo *info, GstBuffer *buffer, GError **error);

/* The picture at @box, or all if that is NULL, in a buffer of just the size of @info. */
void gst_cufft_picture_init (
    GstCufftPicture *picture, const GstCufftFrameInfo *info, const GstVideoRectangle *box);

/* Whether it is as large as the caps say. */
gboolean gst_cufft_picture_fills_frame (const GstCufftPicture *picture);

/* Gives the writable @buffer, of the caps' size, the crop meta of @picture's box if it needs one,
 * and no other. */
void gst_cufft_picture_mark (const GstCufftPicture *picture, GstBuffer *buffer);
