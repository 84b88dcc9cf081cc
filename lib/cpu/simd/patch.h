/* Rectangles of samples as floats: what unpacking makes and packing takes, on every path. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/pixel/image.h"
#include "lib/pixel/sample.h"

/* In a channel's or component's samples; rows count within a field. */
typedef GcfRect Rect;

/* Where a rectangle's samples are. It has room for whole vectors, whose spare lanes may hold
 * anything. Steps are in floats, so that a path can have samples put straight where it works. */
typedef struct {
  gfloat *data;
  gsize row_step, vector_step;
} Patch;

/* Channels that are unpacked and packed together: a field of a coupled layout, or else just one. */
typedef struct {
  gint first_channel, n_channels;
  Patch patches[GCF_MAX_COMPONENTS];
} Bundle;

VEC_INLINE gfloat *
patch_vector (Patch patch, gint vector, gint row)
{
  return patch.data + row * patch.row_step + vector * patch.vector_step;
}

VEC_INLINE gfloat *
patch_sample (Patch patch, gint x, gint row)
{
  return patch_vector (patch, x / LANES, row) + x % LANES;
}

/* The part of @patch from @x, a multiple of LANES, and @row on. */
VEC_INLINE Patch
patch_from (Patch patch, gint x, gint row)
{
  patch.data = patch_vector (patch, x / LANES, row);
  return patch;
}

VEC_INLINE Bundle
bundle_from (Bundle bundle, gint x, gint row)
{
  for (gint i = 0; i < bundle.n_channels; i++)
    bundle.patches[i] = patch_from (bundle.patches[i], x, row);
  return bundle;
}

VEC_INLINE gint
bundle_size (const GcfLayout *layout)
{
  return gcf_layout_is_coupled (layout) ? layout->n_channels / layout->n_fields : 1;
}

/* The bundle that has @channel, in patches like @first that are @step floats apart. */
VEC_INLINE Bundle
bundle_of (const GcfLayout *layout, gint channel, Patch first, gsize step)
{
  const gint size = bundle_size (layout);
  Bundle bundle = { .first_channel = channel - channel % size, .n_channels = size };

  for (gint i = 0; i < size; i++) {
    bundle.patches[i] = first;
    bundle.patches[i].data += i * step;
  }
  return bundle;
}
