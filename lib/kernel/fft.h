/* A small complex FFT in double precision. It builds kernels and tables, and no frame passes
 * through it. */
#pragma once

#include <glib.h>

/* Real and imaginary part. As a vector it adds, and scales by a real, with the usual operators. */
typedef gdouble GcfComplex __attribute__ ((vector_size (16), aligned (8)));

static inline GcfComplex
gcf_complex_conjugate (GcfComplex z)
{
  return (GcfComplex){ z[0], -z[1] };
}

static inline GcfComplex
gcf_complex_times_i (GcfComplex z)
{
  return (GcfComplex){ -z[1], z[0] };
}

static inline GcfComplex
gcf_complex_multiply (GcfComplex a, GcfComplex b)
{
  return a * b[0] + gcf_complex_times_i (a) * b[1];
}

/* One length's tables and buffers. Serves one thread at a time. */
typedef struct {
  gint length;
  GcfComplex *data; /* the caller's to fill and read; each run may move it */
  GcfComplex *spare, *roots;
} GcfFft;

/* The smallest product of 2, 3 and 5 that is at least @least, and at least 1. */
gint gcf_fft_length (gint least);

/* @length comes from gcf_fft_length(). Returns NULL when memory runs out. */
GcfFft *gcf_fft_new (gint length);
void gcf_fft_free (GcfFft *fft);

/* Replaces fft->data by its unscaled forward DFT. Read at negated indices, that is the inverse. */
void gcf_fft_run (GcfFft *fft);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfFft, gcf_fft_free)
