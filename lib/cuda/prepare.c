/* Taps in the forms that the routes read. */

#include "lib/cuda/private.h"
#include "lib/error.h"

GcfBlock *
gcf_cuda_upload_taps (GcfCuda *cuda, const GcfTaps *taps, GcfCudaTaps *device, GError **error)
{
  const gsize n_taps = gcf_taps_plane_size (taps);
  g_autofree gfloat *values = g_try_new (gfloat, n_taps);

  if (!values) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for a kernel of %dx%d. Use a smaller one.", taps->width, taps->height);
    return NULL;
  }
  for (gsize i = 0; i < n_taps; i++)
    values[i] = (gfloat) taps->values[i];

  GcfBlock *block = gcf_cuda_upload (cuda, values, n_taps * sizeof *values, error);
  *device = (GcfCudaTaps){ block ? block->data : NULL, taps->width, taps->height, taps->anchor_x,
    taps->anchor_y };
  return block;
}

static GcfBlock *
prepare_window (GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  GcfBlock *block = gcf_pool_take (cuda->arguments, sizeof (GcfCudaWindow), error);

  if (!block)
    return NULL;

  /* The widest loads need the output pixel in the middle of the window's row. */
  const gint size = route->size_x, before = gcf_taps_reach_x (taps).before;
  const gint left = MAX (before, taps->anchor_x) <= size / 2 ? size / 2 : before;
  const gint last_column = left + taps->anchor_x, last_row = taps->height - 1;
  GcfCudaWindow *window = block->data;

  *window = (GcfCudaWindow){ size, left, gcf_taps_reach_y (taps).before,
    route->path == GCF_PATH_SEPARABLE };
  if (window->separable) {
    g_autofree GcfFactors *factors = gcf_factors_find (taps);

    for (gint i = 0; i < taps->width; i++)
      window->weights[last_column - i] = (gfloat) factors->rows[0][i];
    for (gint j = 0; j < taps->height; j++)
      window->weights[size + last_row - j] = (gfloat) factors->columns[0][j];
    return block;
  }
  for (gint j = 0; j < taps->height; j++) {
    for (gint i = 0; i < taps->width; i++)
      window->weights[(last_row - j) * size + last_column - i] =
          (gfloat) gcf_taps_row (taps, 0, j)[i];
  }
  return block;
}

static GcfBlock *
prepare_spectrum (GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const gsize scratch_bytes =
      gcf_cuda_spectrum_bytes (route->size_x, taps->height) + 2 * sizeof (gfloat) * route->size_y;
  GcfCudaTaps device;
  g_autoptr (GcfBlock) uploaded = gcf_cuda_upload_taps (cuda, taps, &device, error);
  g_autoptr (GcfBlock) scratch =
      uploaded ? gcf_pool_take (cuda->scratch, gcf_cuda_round_size (scratch_bytes), error) : NULL;
  g_autoptr (GcfBlock) block = scratch
      ? gcf_pool_take (
            cuda->prepared, gcf_cuda_spectrum_bytes (route->size_x, route->size_y), error)
      : NULL;

  if (!block)
    return NULL;

  const cudaError_t result = route->path == GCF_PATH_TILES
      ? gcf_cuda_prepare_tiles (route->size_x, &device, scratch->data, block->data, cuda->compute)
      : gcf_cuda_prepare_passes (
            route->size_x, route->size_y, &device, scratch->data, block->data, cuda->compute);
  return gcf_cuda_check (result, "transforming a kernel", error) &&
          gcf_cuda_seal (cuda, block, error)
      ? g_steal_pointer (&block)
      : NULL;
}

GcfBlock *
gcf_cuda_prepare (GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const gboolean is_window = route->path == GCF_PATH_DIRECT || route->path == GCF_PATH_SEPARABLE;

  if (route->path == GCF_PATH_COARSE)
    return gcf_cuda_coarse_prepare (gcf_cuda (backend), route, taps, error);
  if (gcf_cuda_is_tensor (route))
    return gcf_cuda_tensor_prepare (gcf_cuda (backend), route, taps, error);
  return (is_window ? prepare_window : prepare_spectrum) (gcf_cuda (backend), route, taps, error);
}
