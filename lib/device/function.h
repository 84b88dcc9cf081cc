/* Functions: code that a job brings along, as values that any back end can run. There are two
 * common kinds, which are written once, in a header that C and CUDA both compile.
 *
 * A pointwise function, gcf_NAME_at(), is run for every position of some rectangles, in any order.
 * So it reads the neighbours of a position only in rasters that it does not write. Rasters that it
 * writes have a scale of 1.
 *
 * A workgroup function, gcf_NAME_item(), works through a list, as workgroup.h describes.
 *
 * lib/graph/define.h makes the value gcf_NAME_function of either. */
#pragma once

#include "lib/pixel/image.h"

G_BEGIN_DECLS

#define GCF_MAX_RASTERS 16

typedef struct GcfBackend GcfBackend;

/* What a function is run on. It owns nothing. */
typedef struct {
  gconstpointer arguments;
  GcfRaster rasters[GCF_MAX_RASTERS]; /* those of all its images, one image after another */
  const GcfRect *rects;               /* on the host */
  gint n_rects;
  gint n_items; /* for a workgroup function, which has neither rasters nor rectangles; else 0 */
} GcfCall;

/* Behaves as the members of GcfBackendFuncs do. */
typedef gboolean GcfCode (GcfBackend *backend, const GcfCall *call, GError **error);

/* Its code for each instruction set, or NULL. */
typedef struct {
  gsize arguments_size;
  GcfCode *baseline, *avx2, *avx512, *cuda;
} GcfFunction;

/* What the loops should know of a pointwise function. */
enum {
  GCF_WRAPS = 1 << 0,      /* it reads round the ends of its first raster's rows, and covers them */
  GCF_LOADS_MUCH = 1 << 1, /* so a device does better with more threads */
};

G_END_DECLS
