/* Taps from a function of frequency, which may read the spectra of other taps. */
#pragma once

#include "lib/kernel/fft.h"
#include "lib/kernel/taps.h"

#define GCF_SYNTHESIS_MAX_INPUTS 2

/* One frequency, in cycles per pixel from -0.5 to 0.5, and the inputs' spectra there. */
typedef struct {
  gdouble fx, fy;
  GcfComplex inputs[GCF_SYNTHESIS_MAX_INPUTS];
} GcfBin;

/* Real taps need a Hermitian response, so it is asked only where fx >= 0. */
typedef GcfComplex (*GcfResponseFunc) (const GcfBin *bin, gconstpointer data);

typedef struct {
  gint width, height; /* of the grid that the response is sampled on, from gcf_fft_length() */
  GcfResponseFunc response;
  gconstpointer data;
  gint plane;                                      /* of the inputs and of the result */
  const GcfTaps *inputs[GCF_SYNTHESIS_MAX_INPUTS]; /* NULL where unused; may exceed the grid */
} GcfSynthesis;

/* Fills a plane of @result with the inverse transform of the response, offset 0 at its anchor.
 * Gives the response at zero frequency in @at_zero, unless that is NULL.
 * Fails when memory runs out, or when cancelled. */
gboolean gcf_synthesize (
    const GcfSynthesis *synthesis, GcfTaps *result, gdouble *at_zero, GError **error);
