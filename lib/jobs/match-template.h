/* From the picture that the user is looking for to the kernels that correlate with it. */
#pragma once

#include "lib/kernel/kernel.h"
#include "lib/pixel/format.h"

G_BEGIN_DECLS

/* Filtering with either kernel gives each window's result at its top left corner. */
typedef struct {
  /* The luma with zero mean and unit energy, both weighted, times the weights. */
  GcfKernel *pattern;

  /* They sum to 1. NULL if every pixel has a weight of 1. */
  GcfKernel *weights;
} GcfTemplate;

/* Takes the luma of @picture as in frames of @format. @alpha is NULL, or of the same size, from 0
 * to 1 and not all 0. Fails, leaving @template empty, if what shows of @picture is flat or not
 * finite, or if it is larger than the frames. */
gboolean gcf_template_init (GcfTemplate *template, const GcfTaps *picture, const GcfTaps *alpha,
    const GcfFormat *format, GError **error);
void gcf_template_clear (GcfTemplate *template);

G_END_DECLS
