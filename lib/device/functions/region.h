/* The team function that blends a filtered picture into the original, by the distance to regions.
 */
#pragma once

#include "lib/device/functions/move.h"

/* Samples of a row that one member blends together. A team spans the 16 of a cell. */
#define GCF_BLEND_RUN (16 / GCF_TEAM_COLUMNS)

/* Both may leave the frame. */
typedef struct {
  GcfRect box; /* grown to whole chroma samples */
  GcfRect
      ellipse; /* the rectangle that it is inscribed in; empty if the region is all of its box */
} GcfRegion;

typedef enum {
  GCF_BLEND_ORIGINAL,
  GCF_BLEND_FILTERED,
  GCF_BLEND_BOTH, /* only one cell wide */
} GcfBlendKind;

typedef struct {
  GcfCorner at, in_filtered;
  gint16 width;
  guint8 height, kind;
  gint first, count; /* the entries of `nearby` that name the regions which may be nearest */
} GcfBlend;

/* The target may be the original, or the filtered picture. */
typedef struct {
  GcfFormat format;
  GcfPlanes original, filtered, target;
  gint grain_x, grain_y; /* the pixels that share chroma: 1, 2 or 4 */
  gfloat feather;
  gboolean invert;
  const GcfBlend *blends;
  const gint *nearby;
  const GcfRegion *regions;
} GcfBlendArguments;

GCF_INLINE gfloat
gcf_larger (gfloat a, gfloat b)
{
  return a > b ? a : b;
}

/* From the middle of a span to the nearest centre of a pixel in the grain at @pixel. */
GCF_INLINE gfloat
gcf_grain_offset (gint pixel, gint grain, gint start, gint length)
{
  const gint twice = 2 * ((pixel & -grain) - start) + grain - length;

  return 0.5f * gcf_larger (fabsf ((gfloat) twice) - (gfloat) (grain - 1), (gfloat) (~length & 1));
}

/* Refines @nearest, a guess at the point of an ellipse with the radii @a and @b that is nearest to
 * (@x, @y), by way of the circle of curvature there. It is in units of the radii. */
GCF_INLINE void
gcf_approach_ellipse (gfloat a, gfloat b, gfloat x, gfloat y, gfloat nearest[2])
{
  const gfloat u = nearest[0], v = nearest[1], focus = a * a - b * b;
  const gfloat centre_x = focus / a * u * u * u, centre_y = -focus / b * v * v * v;
  const gfloat radius_x = a * u - centre_x, radius_y = b * v - centre_y;
  const gfloat ray_x = x - centre_x, ray_y = y - centre_y;
  const gfloat along =
      sqrtf (gcf_divide (radius_x * radius_x + radius_y * radius_y, ray_x * ray_x + ray_y * ray_y));
  const gfloat new_u = gcf_clamp ((centre_x + along * ray_x) * (1 / a), 0, 1);
  const gfloat new_v = gcf_clamp ((centre_y + along * ray_y) * (1 / b), 0, 1);
  const gfloat shrink = gcf_divide (1, sqrtf (new_u * new_u + new_v * new_v));

  nearest[0] = new_u * shrink;
  nearest[1] = new_v * shrink;
}

/* Of a point outside it, measured from its centre. */
GCF_INLINE gfloat
gcf_squared_distance_to_ellipse (gfloat a, gfloat b, gfloat x, gfloat y)
{
  gfloat nearest[2] = { (gfloat) (G_SQRT2 / 2), (gfloat) (G_SQRT2 / 2) };

  gcf_approach_ellipse (a, b, x, y, nearest);
  gcf_approach_ellipse (a, b, x, y, nearest);
  gcf_approach_ellipse (a, b, x, y, nearest);
  return (x - a * nearest[0]) * (x - a * nearest[0]) + (y - b * nearest[1]) * (y - b * nearest[1]);
}

/* A run of samples, each @wide by @high pixels, from the pixel (@x, @y) on. */
typedef struct {
  gint x, y, wide, high;
} GcfRun;

/* Each of these two lowers @squares, the run's squared distances, to those from one region. */

GCF_INLINE void
gcf_measure_box (GcfRect box, GcfRun run, gfloat *squares)
{
  const gfloat y = (gfloat) (run.y - box.y) + 0.5f * (gfloat) run.high;
  const gfloat down = gcf_larger (gcf_larger (-y, y - (gfloat) box.height), 0);

  for (gint i = 0; i < GCF_BLEND_RUN; i++) {
    const gfloat x = (gfloat) (run.x + i * run.wide - box.x) + 0.5f * (gfloat) run.wide;
    const gfloat across = gcf_larger (gcf_larger (-x, x - (gfloat) box.width), 0);
    const gfloat square = across * across + down * down;

    squares[i] = square < squares[i] ? square : squares[i];
  }
}

GCF_INLINE void
gcf_measure_ellipse (const GcfBlendArguments *blend, GcfRect rect, GcfRun run, gfloat *squares)
{
  const gfloat a = 0.5f * (gfloat) rect.width, b = 0.5f * (gfloat) rect.height;
  const gfloat y = fabsf ((gfloat) (run.y - rect.y) + 0.5f * (gfloat) run.high - b);
  const gfloat v = gcf_grain_offset (run.y, blend->grain_y, rect.y, rect.height) / b;

  for (gint i = 0; i < GCF_BLEND_RUN; i++) {
    const gfloat u =
        gcf_grain_offset (run.x + i * run.wide, blend->grain_x, rect.x, rect.width) / a;

    squares[i] = u * u + v * v <= 1 ? 0 : squares[i];
  }
  if (blend->feather == 0)
    return;
  for (gint i = 0; i < GCF_BLEND_RUN; i++) {
    const gfloat x =
        fabsf ((gfloat) (run.x + i * run.wide - rect.x) + 0.5f * (gfloat) run.wide - a);
    const gfloat square = gcf_squared_distance_to_ellipse (a, b, x, y);

    squares[i] = square < squares[i] ? square : squares[i];
  }
}

/* The filtered picture's share of each sample. */
GCF_INLINE void
gcf_weigh_run (const GcfBlendArguments *blend, GcfBlend piece, GcfRun run, gfloat *weights)
{
  const gfloat far = 1e12f, slope = blend->feather > 1 / far ? 1 / blend->feather : far;

  for (gint i = 0; i < GCF_BLEND_RUN; i++)
    weights[i] = far;
  for (gint i = piece.first; i < piece.first + piece.count; i++) {
    const GcfRegion *region = &blend->regions[blend->nearby[i]];

    if (region->ellipse.width > 0)
      gcf_measure_ellipse (blend, region->ellipse, run, weights);
    else
      gcf_measure_box (region->box, run, weights);
  }
  for (gint i = 0; i < GCF_BLEND_RUN; i++) {
    const gfloat t = gcf_larger (1 - sqrtf (weights[i]) * slope, 0), inside = t * t * (3 - 2 * t);

    weights[i] = blend->invert ? 1 - inside : inside;
  }
}

/* Reads all before it writes any, since @to may be one of the others. */
GCF_INLINE void
gcf_mix_bytes (guint8 *to, const guint8 *original, const guint8 *filtered, gsize step, gint count,
    const gfloat *weights)
{
  guint8 mixed[GCF_BLEND_RUN] = { 0 };

  for (gint i = 0; i < GCF_BLEND_RUN; i++) {
    if (i < count) {
      const gfloat before = original[i * step], after = filtered[i * step];

      mixed[i] = (guint8) (gint) (before + weights[i] * (after - before) + 0.5f);
    }
  }
  for (gint i = 0; i < GCF_BLEND_RUN; i++) {
    if (i < count)
      to[i * step] = mixed[i];
  }
}

GCF_INLINE void
gcf_mix_sample (const GcfFormat *format, guint8 *to, const guint8 *original, const guint8 *filtered,
    gfloat weight)
{
  if (weight == 0 || weight == 1) {
    gcf_copy_sample (to, weight == 0 ? original : filtered, gcf_format_sample_bytes (format));
    return;
  }

  const gfloat before = gcf_code_read (format, original);
  gcf_code_write (format, to, before + weight * (gcf_code_read (format, filtered) - before));
}

/* Mixes the run at (@x, @y) of @piece, in the samples of @component. */
GCF_INLINE void
gcf_mix_run (const GcfBlendArguments *blend, GcfBlend piece, const GcfComponent *component, gint x,
    gint y, const gfloat *weights)
{
  const gint across = component->halvings_x, down = component->halvings_y;
  const gint count = gcf_count_samples (piece.width, across) - x;
  const gint row = (piece.at.y >> down) + y, column = (piece.at.x >> across) + x;
  const gsize step = component->step;
  guint8 *to = gcf_component_row (component, &blend->target, row) + column * step;
  const guint8 *original = gcf_component_row (component, &blend->original, row) + column * step;
  const guint8 *filtered =
      gcf_component_row (component, &blend->filtered, (piece.in_filtered.y >> down) + y) +
      ((piece.in_filtered.x >> across) + x) * step;

  /* Constants let the commonest case be vectorised. */
  if (step == 1 && count >= GCF_BLEND_RUN) {
    gcf_mix_bytes (to, original, filtered, 1, GCF_BLEND_RUN, weights);
  } else if (blend->format.type == GCF_SAMPLE_U8) {
    gcf_mix_bytes (to, original, filtered, step, count, weights);
  } else {
    for (gint i = 0; i < GCF_BLEND_RUN && i < count; i++) {
      gcf_mix_sample (
          &blend->format, to + i * step, original + i * step, filtered + i * step, weights[i]);
    }
  }
}

/* Blends the components that are subsampled as @first is, which share their weights. */
GCF_INLINE void
gcf_blend_components (const GcfBlendArguments *blend, GcfBlend piece, const GcfComponent *first)
{
  const gint across = first->halvings_x, down = first->halvings_y;
  const gint n_runs = (gcf_count_samples (piece.width, across) - 1) / GCF_BLEND_RUN + 1;

  GCF_FOR_OWN_ROWS (y, 0, gcf_count_samples (piece.height, down)) {
    GCF_FOR_OWN_COLUMNS (run, 0, n_runs) {
      const gint x = run * GCF_BLEND_RUN;
      const GcfRun place = { piece.at.x + (x << across), piece.at.y + (y << down), 1 << across,
        1 << down };
      gfloat weights[GCF_BLEND_RUN];

      gcf_weigh_run (blend, piece, place, weights);
      for (gint i = 0; i < gcf_format_n_components (&blend->format); i++) {
        if (blend->format.components[i].halvings_x == across)
          gcf_mix_run (blend, piece, &blend->format.components[i], x, y, weights);
      }
    }
  }
}

GCF_INLINE void
gcf_blend_item (const GcfBlendArguments *blend, gint item)
{
  const GcfComponent *components = blend->format.components;
  const GcfBlend piece = blend->blends[item];
  const gboolean filtered = piece.kind == GCF_BLEND_FILTERED;

  if (piece.kind != GCF_BLEND_BOTH) {
    gcf_copy_piece (&blend->format, piece.at, piece.width, piece.height, &blend->target, piece.at,
        filtered ? &blend->filtered : &blend->original, filtered ? piece.in_filtered : piece.at);
    return;
  }
  for (gint i = 0; i <= components[1].halvings_x; i++)
    gcf_blend_components (blend, piece, components + i);
}
