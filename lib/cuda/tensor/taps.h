/* Taps as the tensor paths take them, and the error that half precision then makes. */
#pragma once

#include "lib/cuda/tensor/tensor.h"

/* For @taps on words that are @step apart, as @rank terms; that is 0 on GCF_PATH_TENSOR. */
GcfCudaTensorShape gcf_cuda_tensor_shape (const GcfTaps *taps, GcfPath path, gint step, gint rank);

/* What @shape leaves out of the tap at the anchor, because it is mixed in from the frame. */
gdouble gcf_cuda_tensor_spike (const GcfCudaTensorShape *shape, const GcfFactors *factors);

/* A new array of the weights for gcf_cuda_prepare_matrices(), to be freed with g_free(). @factors
 * are those of @taps, and are only read if the shape has a rank. */
gfloat *gcf_cuda_tensor_weights (const GcfCudaTensorShape *shape, const GcfTaps *taps,
    const GcfFactors *factors, GcfCudaTensorScales *scales, gsize *n_weights);

/* The most that a result can be off by, for samples from -1 to 1 that half precision holds exactly.
 */
typedef struct {
  gdouble whole, split;
  gdouble magnitude; /* the sum of |k| */
} GcfCudaTensorErrors;

GcfCudaTensorErrors gcf_cuda_tensor_errors (
    const GcfCudaTensorShape *shape, const GcfTaps *taps, const GcfFactors *factors);
