/* VkFFT's own convolution, in place on rows of width + 2 floats, on the NULL stream. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct VkfftFilter VkfftFilter;

/* Borrows the two device arrays. Returns NULL for a size that VkFFT cannot do. */
VkfftFilter *vkfft_filter_new (gint width, gint height, gfloat *frame, gfloat *kernel);
void vkfft_filter_free (VkfftFilter *filter);

/* Transforms the kernel, once; filters the frame. Both return VkFFT's result, 0 for success. */
gint vkfft_filter_prepare (VkfftFilter *filter);
gint vkfft_filter_run (VkfftFilter *filter);

G_END_DECLS
