/* What a chain of the elements is asked to do, as plain values that the reference reads too. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* One cufftmodulate with normalize=none. */
typedef struct {
  gint width, height;
  gint planes;             /* 1, or 3 for a colour kernel */
  gint anchor_x, anchor_y; /* -1 for size / 2 */
  gboolean correlate;
  gfloat *taps; /* row by row, with the planes interleaved */
} Kernel;

/* Copies @taps, or starts from zeros if that is NULL. */
Kernel *kernel_new (gint width, gint height, gint planes, const gfloat *taps);

/* What shape=box gives. */
Kernel *kernel_new_box (gint radius);

/* A few strong taps, the four corners among them, that sum to 1, and zeros between. It keeps a
 * frame's contrast at any size, and the reference can afford to check every sample. */
Kernel *kernel_new_sparse (gint width, gint height, gint planes, guint32 seed);

/* A sparse kernel with noise of either sign on every tap. The magnitudes sum to about 2. */
Kernel *kernel_new_random (gint width, gint height, gint planes, guint32 seed);

/* In each plane, the product of a random row and a random column. */
Kernel *kernel_new_separable (gint width, gint height, gint planes, guint32 seed);

void kernel_free (Kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Kernel, kernel_free)

static inline gfloat *
kernel_at (const Kernel *kernel, gint plane, gint x, gint y)
{
  return &kernel->taps[((gsize) y * kernel->width + x) * kernel->planes + plane];
}

/* A new sample of the taps, for the `kernel` property. */
GstSample *kernel_to_sample (const Kernel *kernel);

/* Sets taps, anchors, mode and normalize=none on a cufftmodulate or cufftconvolve in one call. */
void kernel_apply (const Kernel *kernel, GstElement *element);

typedef enum {
  BORDER_REPLICATE,
  BORDER_REFLECT,
  BORDER_MIRROR,
  BORDER_WRAP,
  BORDER_CONSTANT,
  N_BORDERS
} Border;

/* The values of `border-mode`, by Border. */
extern const gchar *const border_names[N_BORDERS];

#define FILTER_MAX_KERNELS 3

/* Borrows its kernels. The other fields are the properties of the same names. */
typedef struct {
  const Kernel *kernels[FILTER_MAX_KERNELS]; /* chained; the unused ones are NULL */
  Border border;
  gboolean circular; /* padding=none */
  gdouble border_value, threshold;
  gboolean premultiply, linear_light;
  const gchar *axes; /* NULL for both */
  gdouble gain, bias, mix;
  gdouble highlight_boost;
  gboolean glow; /* alpha-mode=glow, whatever premultiply says */
  gboolean dither;
} Filter;

/* The elements' defaults around @kernel, which may be NULL for none. */
Filter filter_of (const Kernel *kernel);

gint filter_count_kernels (const Filter *filter);

/* Sets all but the kernels on a cufftforward and a cufftcrop, or twice the same cufftconvolve. */
void filter_apply (const Filter *filter, GstElement *forward, GstElement *crop);

/* A new string, for messages. */
gchar *filter_to_string (const Filter *filter);

G_END_DECLS
