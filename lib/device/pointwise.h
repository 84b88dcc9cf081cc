/* Pointwise passes: a small function, run for every position of some rectangles.
 *
 * A function is written once, in a header of functions/ that C and CUDA both compile, and named in
 * the list below. The back ends make their loops and kernels from that list. Positions may be taken
 * in any order, so a function reads the neighbours of a position only in rasters that it does not
 * write. Rasters that it writes have a scale of 1. */
#pragma once

#include "lib/device/functions/conceal.h"
#include "lib/device/functions/defocus-map.h"
#include "lib/device/functions/defocus-stamps.h"
#include "lib/device/functions/defocus-tiles.h"
#include "lib/device/functions/defocus.h"
#include "lib/device/functions/fill.h"
#include "lib/device/functions/grid.h"
#include "lib/device/functions/match.h"
#include "lib/device/functions/move.h"
#include "lib/device/functions/region.h"
#include "lib/device/functions/richardson-lucy.h"
#include "lib/device/functions/solve.h"
#include "lib/device/functions/total-variation.h"
#include "lib/device/functions/view.h"

/* Its name, which makes gcf_NAME_at() and the member of GcfArguments; its constant; its type. */
#define GCF_FUNCTIONS(EACH) \
  EACH (luma_1, GCF_FUNCTION_LUMA_1, GcfLumaArguments) \
  EACH (luma_2, GCF_FUNCTION_LUMA_2, GcfLumaArguments) \
  EACH (luma_3, GCF_FUNCTION_LUMA_3, GcfLumaArguments) \
  EACH (luma_4, GCF_FUNCTION_LUMA_4, GcfLumaArguments) \
  EACH (luma_8, GCF_FUNCTION_LUMA_8, GcfLumaArguments) \
  EACH (float_luma, GCF_FUNCTION_FLOAT_LUMA, GcfFloatLumaArguments) \
  EACH (powers, GCF_FUNCTION_POWERS, GcfPowersArguments) \
  EACH (weighted_score, GCF_FUNCTION_WEIGHTED_SCORE, GcfWeightedScoreArguments) \
  EACH (to_grid, GCF_FUNCTION_TO_GRID, GcfGridArguments) \
  EACH (from_grid, GCF_FUNCTION_FROM_GRID, GcfGridArguments) \
  EACH (darken, GCF_FUNCTION_DARKEN, GcfDarkenArguments) \
  EACH (solve, GCF_FUNCTION_SOLVE, GcfSolveArguments) \
  EACH (tv_first, GCF_FUNCTION_TV_FIRST, GcfTvArguments) \
  EACH (tv_later, GCF_FUNCTION_TV_LATER, GcfTvArguments) \
  EACH (rl_start, GCF_FUNCTION_RL_START, GcfRlArguments) \
  EACH (rl_ratio, GCF_FUNCTION_RL_RATIO, GcfRlArguments) \
  EACH (rl_step, GCF_FUNCTION_RL_STEP, GcfRlArguments) \
  EACH (rl_guess, GCF_FUNCTION_RL_GUESS, GcfRlArguments) \
  EACH (pull_pixels, GCF_FUNCTION_PULL_PIXELS, GcfFillArguments) \
  EACH (pull, GCF_FUNCTION_PULL, GcfFillArguments) \
  EACH (push, GCF_FUNCTION_PUSH, GcfFillArguments) \
  EACH (push_pixels, GCF_FUNCTION_PUSH_PIXELS, GcfFillArguments) \
  EACH (outline, GCF_FUNCTION_OUTLINE, GcfPixels) \
  EACH (view, GCF_FUNCTION_VIEW, GcfViewArguments)

/* Likewise for the functions that work through a list, as team.h describes: gcf_NAME_item(). */
#define GCF_TEAM_FUNCTIONS(EACH) \
  EACH (place, GCF_FUNCTION_PLACE, GcfPlaceArguments) \
  EACH (begin, GCF_FUNCTION_BEGIN, GcfLayerArguments) \
  EACH (split, GCF_FUNCTION_SPLIT, GcfLayerArguments) \
  EACH (lay, GCF_FUNCTION_LAY, GcfLayerArguments) \
  EACH (lay_sharp, GCF_FUNCTION_LAY_SHARP, GcfLayerArguments) \
  EACH (layer_tile, GCF_FUNCTION_LAYER_TILE, GcfTileArguments) \
  EACH (move, GCF_FUNCTION_MOVE, GcfMoveArguments) \
  EACH (blend, GCF_FUNCTION_BLEND, GcfBlendArguments) \
  EACH (stencil, GCF_FUNCTION_STENCIL, GcfBlendArguments) \
  EACH (sum, GCF_FUNCTION_SUM, GcfConcealArguments) \
  EACH (mean, GCF_FUNCTION_MEAN, GcfConcealArguments) \
  EACH (paint, GCF_FUNCTION_PAINT, GcfConcealArguments)

/* And for those that work through a list on the CPU alone, in a way of their own. */
#define GCF_CPU_FUNCTIONS(EACH) EACH (stamp, GCF_FUNCTION_STAMP, GcfStampArguments)

#define GCF_FUNCTION_CONSTANT(name, constant, Arguments) constant,
#define GCF_FUNCTION_MEMBER(name, constant, Arguments) Arguments name;

typedef enum {
  GCF_FUNCTIONS (GCF_FUNCTION_CONSTANT)
  GCF_TEAM_FUNCTIONS (GCF_FUNCTION_CONSTANT) GCF_CPU_FUNCTIONS (GCF_FUNCTION_CONSTANT)
} GcfFunction;

typedef union {
  GCF_FUNCTIONS (GCF_FUNCTION_MEMBER)
  GCF_TEAM_FUNCTIONS (GCF_FUNCTION_MEMBER)
  GCF_CPU_FUNCTIONS (GCF_FUNCTION_MEMBER)
} GcfArguments;

/* Whether it reads round the ends of a row. Such a function covers its first raster's whole width.
 */
GCF_INLINE gboolean
gcf_function_wraps (GcfFunction function)
{
  return function == GCF_FUNCTION_TV_FIRST || function == GCF_FUNCTION_TV_LATER;
}

#define GCF_MAX_RASTERS 16

/* Plain values that own nothing. */
typedef struct GcfPointwise {
  GcfFunction function;
  GcfArguments arguments;
  GcfRaster rasters[GCF_MAX_RASTERS]; /* those of all its images, one image after another */
  const GcfRect *rects;               /* on the host */
  gint n_rects;
  gint n_items; /* for a team function, which has neither rasters nor rectangles; else 0 */
} GcfPointwise;
