/* Turn CUDA's and cuFFT's results into errors. Each returns TRUE on success. */
#pragma once

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <glib.h>

G_BEGIN_DECLS

/* @doing completes "The GPU failed while ...". */
gboolean gcf_cuda_check (cudaError_t result, const gchar *doing, GError **error);
gboolean gcf_cufft_check (cufftResult result, const gchar *doing, GError **error);

/* For clean-up, which has nobody to tell: logs a failure for G_MESSAGES_DEBUG. */
void gcf_cuda_note (cudaError_t result, const gchar *doing);

G_END_DECLS
