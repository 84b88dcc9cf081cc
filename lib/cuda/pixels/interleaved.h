/* Frames whose words are worked on as they lie, whichever components they belong to. That suits
 * whatever weighs whole rows of plain words, and reads and writes a packed format once. Plain
 * values that point to device memory. */
#pragma once

#include "lib/cuda/pixels/work.h"

G_BEGIN_DECLS

/* What a word is, by its place among those that repeat along a row. */
typedef struct {
  gint channel;     /* or -1, if it is only copied */
  gint first, step; /* words to its component's first sample, and from one to the next */
  gint width, halvings_x;
  gfloat outside; /* the constant border, as it would be loaded */

  /* What is stored is scale * result + mix * original + offset, as in GcfCudaLane. */
  gfloat scale, mix, offset;
} GcfCudaSlot;

/* One plane in one field. */
typedef struct {
  gint plane, field;
  gint width, height, halvings_y; /* the width is in words */
  gint gap;                       /* a word that is no sample, as where YUY2 has an odd width */
  gboolean mixes;
  gint period;
  GcfCudaSlot slots[GCF_MAX_COMPONENTS];
} GcfCudaRows;

typedef struct {
  GcfCudaWord word;
  guint mask; /* these four are as in GcfCudaWork, with nothing taken off */
  gfloat middle, max_code;
  gint shift;
  GcfBorder border;
  gint n_fields;
  gboolean dithers;
  gboolean is_aligned; /* for vectors */
  GcfPlanes source, target;

  gint width, height; /* the largest of the rows' */
  gint n_rows;
  GcfCudaRows rows[GCF_MAX_CHANNELS];
} GcfCudaInterleaved;

/* For @pixels whose layout gcf_cuda_loads_words(). A channel's results are words as they are
 * loaded, under weights that add up to its entry of @sums. */
void gcf_cuda_interleaved_init (
    GcfCudaInterleaved *frame, const GcfPixels *pixels, const gdouble *sums);

/* The bits of all their addresses and strides, for telling their alignment. */
guintptr gcf_cuda_unite_addresses (const GcfPlanes *planes);

G_END_DECLS
