/* How a frame's samples lie in memory and what their codes mean. Plain values throughout. */
#pragma once

#include "lib/pixel/transfer.h"

G_BEGIN_DECLS

#define GCF_MAX_PLANES 4
#define GCF_MAX_COMPONENTS 4

/* Components are numbered Y, U, V or R, G, B, and then this one. */
#define GCF_COMPONENT_EXTRA 3

typedef enum {
  GCF_SAMPLE_U8,
  GCF_SAMPLE_U16,
  GCF_SAMPLE_U16_SWAPPED,
  GCF_SAMPLE_F32, /* never rounded or clamped */
} GcfSampleType;

typedef enum {
  GCF_MODEL_GRAY,
  GCF_MODEL_RGB,
  GCF_MODEL_YUV,
} GcfModel;

typedef enum {
  GCF_EXTRA_NONE,
  GCF_EXTRA_ALPHA,
  GCF_EXTRA_FILLER, /* the x of RGBx, which is copied */
} GcfExtra;

/* How stereo video holds its two views. */
typedef enum {
  GCF_PACKING_NONE,
  GCF_PACKING_SIDE_BY_SIDE,
  GCF_PACKING_TOP_BOTTOM,
  GCF_PACKING_INTERLEAVED, /* by rows, columns or pixels */
  GCF_PACKING_ALTERNATE,   /* each frame is one view */
} GcfPacking;

typedef struct {
  gint plane;
  gint offset, step; /* bytes to a row's first sample, and from one sample to the next */
  gint width, height;
  gint halvings_x, halvings_y; /* 1 on a subsampled axis, else 0 */
  gfloat black;                /* the code of black; for chroma, the midpoint */
  gfloat range;                /* codes from black to white; for chroma, the whole excursion */
} GcfComponent;

typedef struct {
  gint width, height;
  GcfModel model;
  GcfExtra extra;
  GcfSampleType type;
  gint max_code; /* 2^depth - 1 */
  gint shift;    /* a stored word is code << shift */
  GcfComponent components[GCF_MAX_COMPONENTS];

  gint n_planes;
  gint row_bytes[GCF_MAX_PLANES], rows[GCF_MAX_PLANES];

  gboolean interlaced;
  GcfPacking packing;
  gfloat kr, kb; /* the luma weights of red and blue */
  GcfTransfer transfer;
} GcfFormat;

/* Where one frame is, in host or device memory. Owns nothing. Rows need not be aligned, though on
 * the device each sample is aligned to its own size. */
typedef struct {
  guint8 *data[GCF_MAX_PLANES];
  gsize stride[GCF_MAX_PLANES];
} GcfPlanes;

typedef struct {
  gint x, y, width, height;
} GcfRect;

/* One plane of 8-bit grey in full range. */
GcfFormat gcf_format_grey (gint width, gint height);

/* Makes @format that of a picture of another size, and works out its planes from its components. */
void gcf_format_resize (GcfFormat *format, gint width, gint height);

/* The bytes from the start of @plane to the pixel at (@x, @y). Chroma starts with the sample that
 * covers that pixel. */
gsize gcf_format_get_offset (const GcfFormat *format, gint plane, gsize stride, gint x, gint y);

/* @planes, moved from their corner to that pixel. */
GcfPlanes gcf_planes_from (const GcfPlanes *planes, const GcfFormat *format, gint x, gint y);

/* One plane of floats, with white at 1. */
GcfFormat gcf_format_float (gint width, gint height);

GCF_INLINE gint
gcf_format_n_colours (const GcfFormat *format)
{
  return format->model == GCF_MODEL_GRAY ? 1 : 3;
}

/* Whether no code is less than about 10^-4 of white's light from the next: there are at most 10
 * bits, on a curve that is straight near black. */
GCF_INLINE gboolean
gcf_format_is_coarse (const GcfFormat *format)
{
  return format->type != GCF_SAMPLE_F32 && format->max_code < 1024 && format->transfer.knee > 0;
}

GCF_INLINE gint
gcf_format_sample_bytes (const GcfFormat *format)
{
  return format->type == GCF_SAMPLE_U8 ? 1 : (format->type == GCF_SAMPLE_F32 ? 4 : 2);
}

/* Its sides are 0 or less if they do not meet. */
GCF_INLINE GcfRect
gcf_rect_intersect (GcfRect a, GcfRect b)
{
  const gint x = MAX (a.x, b.x), y = MAX (a.y, b.y);
  const GcfRect both = { x, y, MIN (a.x + a.width, b.x + b.width) - x,
    MIN (a.y + a.height, b.y + b.height) - y };

  return both;
}

/* Where a row of a component starts. Rows count in the frame. */
GCF_INLINE guint8 *
gcf_component_row (const GcfComponent *component, const GcfPlanes *planes, gint y)
{
  return planes->data[component->plane] + (gsize) y * planes->stride[component->plane] +
      component->offset;
}

GCF_INLINE gint
gcf_format_n_components (const GcfFormat *format)
{
  return gcf_format_n_colours (format) + (format->extra != GCF_EXTRA_NONE);
}

G_END_DECLS
