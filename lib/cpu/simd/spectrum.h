/* Whole spectra, laid out as lib/device/transform.h says. These are the members of GcfBackendFuncs.
 */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

gboolean gcf_spectrum_forward (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image,
    gint channel, const GcfTransform *transform, gfloat *spectrum, GError **error)
    GCF_PER_ISA (gcf_spectrum_forward);

GcfBlock *gcf_spectrum_of_taps (GcfBackend *backend, const GcfTaps *taps,
    const GcfTransform *transform, GError **error) GCF_PER_ISA (gcf_spectrum_of_taps);

gboolean gcf_spectrum_multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error)
    GCF_PER_ISA (gcf_spectrum_multiply);

gboolean gcf_spectrum_inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
    gfloat *padded, GError **error) GCF_PER_ISA (gcf_spectrum_inverse);
