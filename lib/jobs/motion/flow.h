/* The motion at one level of two pyramids, for windows that overlap by half. Each starts from the
 * coarser level's, or from a neighbour's there if that matches better, and takes Lucas-Kanade
 * steps. An item is a run of windows, with a row of threads for each.
 *
 * Motion is stored in samples of the next finer level. */
#pragma once

#include "lib/device/workgroup.h"

#define GCF_FLOW_STEP 4
#define GCF_FLOW_WINDOW 8
#define GCF_FLOW_MOST_STEPS 3
#define GCF_FLOW_RUN 16

/* The columns of a window that a thread takes. */
#define GCF_FLOW_OWN (GCF_FLOW_WINDOW / GCF_WORKGROUP_COLUMNS)

/* Guesses closer than this, in samples, are not worth telling apart. */
#define GCF_FLOW_ALIKE 0.2f

/* The pull toward a guess, against the noise's variance; and the least that this is taken to be. */
#define GCF_FLOW_PULL 16
#define GCF_FLOW_LEAST_NOISE 1e-6f

typedef struct {
  GcfImage flow, now, before, noise, coarser;
  gboolean has_coarser;
  gfloat noise_share; /* of the picture's noise variance, at this level */
} GcfFlowArguments;

extern const GcfFunction gcf_flow_function;

typedef struct {
  gfloat x, y;
} GcfFlow;

/* This thread's part of a window in both pictures, which have one pitch. */
typedef struct {
  const gfloat *now, *before;
  gssize pitch;
  GcfFlow shift; /* whole samples */
} GcfWindowPair;

/* The window that is nearest to number @index, of those that lie a sample inside the picture when
 * moved by @shift. Rounds that, and shortens it if there is no such window. */
GCF_INLINE gint
gcf_flow_place (gint index, gfloat *shift, gint size)
{
  const gint room = size - GCF_FLOW_WINDOW - 1;
  const gint moved =
      (gint) (gcf_clamp (*shift, (gfloat) -room, (gfloat) room) + (gfloat) room + 0.5f) - room;

  *shift = (gfloat) moved;
  return CLAMP ((index - 1) * GCF_FLOW_STEP, MAX (0, 1 - moved), MIN (room + 1, room - moved));
}

GCF_INLINE GcfWindowPair
gcf_flow_pair (const GcfFlowArguments *arguments, gint i, gint j, GcfFlow shift)
{
  const GcfRaster *now = arguments->now.rasters;
  const gint x = gcf_flow_place (i, &shift.x, now->width) + GCF_LOCAL_ID % GCF_WORKGROUP_COLUMNS;
  const gint y = gcf_flow_place (j, &shift.y, now->height);
  const GcfWindowPair pair = { gcf_raster_row (now, y) + x,
    gcf_raster_row (arguments->before.rasters, y + (gint) shift.y) + x + (gint) shift.x, now->pitch,
    shift };

  return pair;
}

/* Sums are kept for each column of a window, so that the host can do a row at once. */
GCF_INLINE gfloat
gcf_flow_total (const gfloat *columns)
{
#ifdef __CUDA_ARCH__
  return gcf_sum_among (*columns, GCF_WORKGROUP_COLUMNS);
#else
  return ((columns[0] + columns[4]) + (columns[2] + columns[6])) +
      ((columns[1] + columns[5]) + (columns[3] + columns[7]));
#endif
}

GCF_INLINE gfloat
gcf_flow_mismatch (GcfWindowPair pair)
{
  gfloat squares[GCF_FLOW_OWN] = { 0 };

  GCF_UNROLLED
  for (gint row = 0; row < GCF_FLOW_WINDOW; row++) {
    const gfloat *now = pair.now + row * pair.pitch, *before = pair.before + row * pair.pitch;

    GCF_FOR_UP_TO (x, GCF_FLOW_OWN, GCF_FLOW_OWN)
      squares[x] += (now[x] - before[x]) * (now[x] - before[x]);
  }
  return gcf_flow_total (squares);
}

/* Where the slopes are weak against @pull, the result stays near @guess. */
GCF_INLINE GcfFlow
gcf_flow_improve (GcfWindowPair pair, GcfFlow guess, gfloat pull)
{
  const gfloat longest_step = 1.5f;
  gfloat sums[5][GCF_FLOW_OWN] = { { 0 } };

  GCF_UNROLLED
  for (gint row = 0; row < GCF_FLOW_WINDOW; row++) {
    const gfloat *now = pair.now + row * pair.pitch, *before = pair.before + row * pair.pitch;

    GCF_FOR_UP_TO (x, GCF_FLOW_OWN, GCF_FLOW_OWN) {
      const gfloat across = before[x + 1] - before[x - 1];
      const gfloat down = before[x + pair.pitch] - before[x - pair.pitch];
      const gfloat change = now[x] - before[x];

      sums[0][x] += across * across;
      sums[1][x] += across * down;
      sums[2][x] += down * down;
      sums[3][x] += across * change;
      sums[4][x] += down * change;
    }
  }

  const gfloat xx = gcf_flow_total (sums[0]) / 4 + pull, xy = gcf_flow_total (sums[1]) / 4;
  const gfloat yy = gcf_flow_total (sums[2]) / 4 + pull;
  const gfloat x = gcf_flow_total (sums[3]) / 2 + pull * (guess.x - pair.shift.x);
  const gfloat y = gcf_flow_total (sums[4]) / 2 + pull * (guess.y - pair.shift.y);
  const gfloat scale = gcf_divide (1, xx * yy - xy * xy);
  const GcfFlow better = {
    pair.shift.x + gcf_clamp ((yy * x - xy * y) * scale, -longest_step, longest_step),
    pair.shift.y + gcf_clamp ((xx * y - xy * x) * scale, -longest_step, longest_step),
  };

  return better;
}

GCF_INLINE GcfFlow
gcf_flow_coarser (const GcfFlowArguments *arguments, gint i, gint j)
{
  const GcfRaster *across = arguments->coarser.rasters;
  const gint right = across->width - 1, bottom = across->height - 1;
  const gint at = CLAMP (j, 0, bottom) * across->pitch + CLAMP (i, 0, right);
  const GcfFlow shift = { across->data[at], across[1].data[at] };

  return shift;
}

GCF_INLINE gfloat
gcf_flow_distance (GcfFlow a, GcfFlow b)
{
  return MAX (fabsf (a.x - b.x), fabsf (a.y - b.y));
}

/* At an object's outline the coarser level mixes two motions, and one from further off is right. */
GCF_INLINE GcfFlow
gcf_flow_guess (const GcfFlowArguments *arguments, gint i, gint j)
{
  GcfFlow mean = { 0, 0 };

  for (gint corner = 0; corner < 4; corner++) {
    const GcfFlow near = gcf_flow_coarser (arguments, (i + corner % 2) / 2, (j + corner / 2) / 2);

    mean.x += near.x / 4;
    mean.y += near.y / 4;
  }

  GcfFlow best = mean;
  gfloat least = -1;
  for (gint side = 0; side < 4; side++) {
    const gint reach = side % 2 ? -2 : 3;
    const GcfFlow other = side < 2 ? gcf_flow_coarser (arguments, (i + reach) / 2, j / 2)
                                   : gcf_flow_coarser (arguments, i / 2, (j + reach) / 2);

    if (gcf_flow_distance (other, mean) < GCF_FLOW_ALIKE)
      continue;
    if (least < 0)
      least = gcf_flow_mismatch (gcf_flow_pair (arguments, i, j, mean));

    const gfloat mismatch = gcf_flow_mismatch (gcf_flow_pair (arguments, i, j, other));
    if (mismatch < least) {
      least = mismatch;
      best = other;
    }
  }
  return best;
}

GCF_INLINE void
gcf_flow_find (const GcfFlowArguments *arguments, gint i, gint j)
{
  const GcfRaster *now = arguments->now.rasters;
  const gfloat deviation = arguments->noise.rasters->data[0];
  const gfloat pull =
      GCF_FLOW_PULL * (deviation * deviation * arguments->noise_share + GCF_FLOW_LEAST_NOISE);
  GcfFlow shift = { 0, 0 };

  if (MIN (now->width, now->height) >= GCF_FLOW_WINDOW + 2) {
    const GcfFlow guess = arguments->has_coarser ? gcf_flow_guess (arguments, i, j) : shift;

    shift = guess;
    for (gint step = 0; step < GCF_FLOW_MOST_STEPS; step++) {
      const GcfWindowPair pair = gcf_flow_pair (arguments, i, j, shift);

      shift = gcf_flow_improve (pair, guess, pull);
      if (gcf_flow_distance (shift, pair.shift) <= 0.5f)
        break;
    }
  }
  if (GCF_LOCAL_ID % GCF_WORKGROUP_COLUMNS == 0) {
    gcf_raster_row (&arguments->flow.rasters[0], j)[i] = 2 * shift.x;
    gcf_raster_row (&arguments->flow.rasters[1], j)[i] = 2 * shift.y;
  }
}

GCF_INLINE void
gcf_flow_item (const GcfFlowArguments *arguments, gint item)
{
  const gint width = arguments->flow.rasters->width, n_runs = divide_up (width, GCF_FLOW_RUN);
  const gint first = item % n_runs * GCF_FLOW_RUN;

  GCF_FOR_OWN_ROWS (i, first, MIN (first + GCF_FLOW_RUN, width))
    gcf_flow_find (arguments, i, item / n_runs);
}
