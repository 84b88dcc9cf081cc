/* Padding: how far kernels reach, and how each channel sits in its transform. Plain values. */
#pragma once

#include "lib/kernel/recipe.h"
#include "lib/pixel/layout.h"

G_BEGIN_DECLS

/* Samples before the first one and after the last one of an axis. */
typedef struct {
  gint before, after;
} GcfSpan;

/* How far past its edges a channel is read, by the channel's halvings. Each is kept because
 * halving rounds kernel by kernel. Zeros are the reach of no kernel. */
typedef struct {
  GcfSpan x[2], y[3];
} GcfReach;

/* Extends @reach by one more kernel in the chain. */
void gcf_reach_add (GcfReach *reach, const GcfTaps *taps);

/* Extends @reach to serve @other too. */
void gcf_reach_merge (GcfReach *reach, const GcfReach *other);

/* One channel's transform. The padded channel is circular: the frame starts at (0, 0), the
 * extension after it follows, and the extension before it fills the far end. */
typedef struct {
  GcfAxes axes;
  gint width, height;
  GcfSpan margin_x, margin_y; /* all of the padded size that is not frame */

  /* The unscaled DFT as rows of (real, imaginary) float32 pairs. It holds frequencies 0 to n / 2 of
   * x, or of y under GCF_AXES_COLUMNS, and all of the other axis in the usual order. */
  gint spectrum_width, spectrum_height;

  /* Bytes from the start of the frame's spectrum or padded data; multiples of 256. */
  gsize spectrum_offset, padded_offset;
} GcfTransform;

typedef struct {
  GcfAxes axes;
  gboolean circular; /* padding=none */
  gint n_channels;
  GcfTransform channels[GCF_MAX_CHANNELS];
  gsize spectrum_bytes, padded_bytes;
} GcfGeometry;

/* The smallest length of at least @least that a back end transforms quickly. */
typedef gint (*GcfFastLength) (gint least);

/* Fills in every byte of @geometry. Fails past GCF_MAX_PADDED_SAMPLES. */
gboolean gcf_geometry_init (GcfGeometry *geometry, const GcfLayout *layout, GcfAxes axes,
    gboolean circular, const GcfReach *reach, GcfFastLength fast_length, GError **error);

gboolean gcf_geometry_equal (const GcfGeometry *a, const GcfGeometry *b);

/* Whether kernels of @reach give the right result in @geometry. */
gboolean gcf_geometry_covers (
    const GcfGeometry *geometry, const GcfLayout *layout, const GcfReach *reach);

/* The frame position that stands at @index of a padded axis of @length. */
GCF_INLINE gint
gcf_padded_position (gint index, gint length, GcfSpan margin)
{
  return index < length - margin.before ? index : index - length;
}

/* The samples in one DFT, by which a round trip multiplies. */
GCF_INLINE gfloat
gcf_transform_gain (const GcfTransform *transform)
{
  return (gfloat) (transform->axes == GCF_AXES_COLUMNS ? 1 : transform->width) *
      (gfloat) (transform->axes == GCF_AXES_ROWS ? 1 : transform->height);
}

GCF_INLINE gsize
gcf_transform_bins (const GcfTransform *transform)
{
  return (gsize) transform->spectrum_width * transform->spectrum_height;
}

G_END_DECLS
