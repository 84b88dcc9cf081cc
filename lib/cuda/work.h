/* The argument of every kernel that touches pixels: the channels to read and write, with what can
 * be worked out once for a frame. Plain values that point to device memory. */
#pragma once

#include "lib/pixel/sample.h"
#include "lib/plan/geometry.h"

G_BEGIN_DECLS

/* One component's samples in one field, on the way in and on the way out. */
typedef struct {
  const guint8 *source;
  guint8 *target;
  gint source_stride, target_stride, step; /* bytes */
} GcfCudaWords;

/* One channel. Where its samples can be read as words, kernels filter those as they are,
 * and all offsets and scales fold into one multiply-add at the end. */
typedef struct {
  gint channel, colour;
  gint width, height;
  GcfCudaWords words;
  GcfCudaWords extra; /* to be copied, unless its source is NULL */

  gfloat word_scale, word_offset; /* from channel units to what is filtered */
  guint border_word;              /* the constant border as a stored word */
  gfloat unit_scale, unit_offset; /* from a result to channel units */
  gfloat code_scale, code_offset; /* from a result, levels applied, to a fraction of the top code */

  gconstpointer prepared;
} GcfCudaLane;

typedef struct {
  GcfPixels pixels;
  gboolean to_floats;
  GcfFloats floats;

  /* The size of the words that are read and written directly; 0 where it takes sample.h. */
  gint load_bytes, store_bytes;
  guint mask;    /* the bits of a word that hold the code */
  gfloat middle; /* taken off 16-bit words, which halves the rounding errors */
  gfloat max_code;
  gint shift;

  /* Whether the first kernel may start early (launch.cuh), and later ones that wait at once. */
  gboolean first_early, later_early;

  GcfSpan reach_x, reach_y; /* of the taps */
  gint width, height;       /* of the largest lane */
  gint n_lanes;
  GcfCudaLane lanes[GCF_MAX_CHANNELS];
} GcfCudaWork;

/* Whether every value to be filtered, the border's too, is just a native 8-bit or 16-bit word. */
gboolean gcf_cuda_has_words (const GcfLayout *layout);

/* Work with no lanes yet. Its results go to @floats, or if that is NULL to pixels->target. */
void gcf_cuda_work_init (GcfCudaWork *work, const GcfPixels *pixels, const GcfFloats *floats);

/* Adds a lane whose results are what it loads, filtered by taps that add up to @sum. */
void gcf_cuda_work_add_filtered (
    GcfCudaWork *work, gint channel, gdouble sum, gconstpointer prepared);

/* Adds a lane whose results, times @scale, are in channel units. */
void gcf_cuda_work_add_scaled (GcfCudaWork *work, gint channel, gdouble scale);

G_END_DECLS
