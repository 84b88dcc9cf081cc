/* GCF_PATH_COARSE, in four launches: shrink, filter the rows, filter the columns, and enlarge.
 *
 * A warp shrinks a block of cells by itself. The three last points of each row and column lack what
 * the next block adds, so they are kept apart as parts, which the second launch adds up. */
#pragma once

#include "lib/cuda/kernels.h"

G_BEGIN_DECLS

#define GCF_CUDA_OVERLAP (GCF_SPLINE_POINTS - 1)

/* The overlap across, as a whole vector of points. */
#define GCF_CUDA_LEAD 4

/* The samples of a row that a warp shrinks. */
#define GCF_CUDA_WARP_SAMPLES 128

/* Floats on the device: for each channel, @height rows that are @pitch apart. */
typedef struct {
  gfloat *data;
  gint pitch, height;
} GcfCudaPoints;

typedef struct {
  GcfCoarseGrid grid;
  GcfCudaLimits limits;

  /* What is shrunk starts before the frame by the reach, and by the lead or the overlap. */
  gint n_cells_x, n_cells_y;
  gint n_bands;                       /* which share the cells down */
  gint block_cells[GCF_MAX_CHANNELS]; /* across; a power of 2 */

  GcfCudaPoints parts, shrunk, blurred;
  const gfloat *taps[GCF_MAX_CHANNELS];
  gdouble sums[GCF_MAX_CHANNELS]; /* of the kernel's own taps */

  /* The weights of a cell's points, by its step plus a sample's phase. */
  gfloat spline[2 * GCF_MOST_STEP][GCF_SPLINE_POINTS] __attribute__ ((aligned (16)));
} GcfCudaCoarse;

GCF_INLINE gfloat *
gcf_cuda_points_row (const GcfCudaPoints *points, gint channel, gint row)
{
  return points->data + (gsize) (channel * points->height + row) * points->pitch;
}

/* The points that a thread filters along a row or down a column. */
#define GCF_CUDA_RUN_POINTS 8

/* shrink.cu, blur.cu and enlarge.cu */

/* Sets the bands and the blocks, for so many cells. */
void gcf_cuda_divide_cells (const GcfPixels *pixels, GcfCudaCoarse *coarse);

cudaError_t gcf_cuda_launch_shrink (
    const GcfPixels *pixels, const GcfCudaCoarse *coarse, cudaStream_t stream);
cudaError_t gcf_cuda_launch_coarse_blur (
    const GcfCudaCoarse *coarse, gint n_channels, cudaStream_t stream);
cudaError_t gcf_cuda_launch_enlarge (
    const GcfPixels *pixels, const GcfCudaCoarse *coarse, cudaStream_t stream);

G_END_DECLS
