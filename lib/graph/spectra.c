/* The passes on whole spectra. Declared in pass.h. */

#include "lib/graph/pass.h"

gboolean
gcf_spectra_transform (GcfEngine *engine, const GcfPixels *pixels, const GcfImage *image,
    GcfOperand *spectrum, GError **error)
{
  GcfBackend *backend = engine->backend;
  const GcfGeometry *geometry = &spectrum->form->geometry;

  if (!gcf_operand_allocate (spectrum, backend, error))
    return FALSE;
  for (gint i = 0; i < geometry->n_channels; i++) {
    if (!backend->funcs->forward (backend, pixels, image, i, &geometry->channels[i],
            spectrum->image.rasters[i].data, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gcf_spectra_multiply (GcfEngine *engine, GcfOperand *const *spectra, GcfChain kernels,
    GcfOperand *sum, GError **error)
{
  GcfBackend *backend = engine->backend;
  const GcfGeometry *geometry = &sum->form->geometry;
  const gsize n_terms = kernels.length;

  /* For each channel, its spectra and then its kernels. */
  g_autofree const gfloat **factors = g_new (const gfloat *, 2 * n_terms * geometry->n_channels);

  for (gsize t = 0; t < n_terms; t++) {
    GcfBlock *const *kernel =
        gcf_cache_get_spectra (engine->cache, sum->form, kernels.kernels[t], error);

    if (!kernel)
      return FALSE;
    for (gint i = 0; i < geometry->n_channels; i++) {
      factors[2 * n_terms * i + t] = spectra[t]->image.rasters[i].data;
      factors[2 * n_terms * i + n_terms + t] = kernel[i]->data;
    }
  }

  if (gcf_operand_is_private (spectra[0]))
    gcf_operand_take_over (sum, spectra[0]);
  if (!gcf_operand_allocate (sum, backend, error))
    return FALSE;
  for (gint i = 0; i < geometry->n_channels; i++) {
    const gfloat **first = factors + 2 * n_terms * i;

    if (!backend->funcs->multiply (backend, sum->image.rasters[i].data, first, first + n_terms,
            (gint) n_terms, gcf_transform_bins (&geometry->channels[i]), error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gcf_spectra_invert (GcfEngine *engine, GcfOperand *spectrum, GcfOperand *padded, GError **error)
{
  GcfBackend *backend = engine->backend;
  const GcfGeometry *geometry = &padded->form->geometry;
  g_autoptr (GcfOperand) spoilt = gcf_operand_new (padded->form, GCF_EXTENT_SPECTRUM);

  if (gcf_operand_is_private (spectrum))
    gcf_operand_take_over (spoilt, spectrum);
  else if (!gcf_operand_allocate (spoilt, backend, error) ||
      !backend->funcs->copy (
          backend, spoilt->block->data, spectrum->block->data, geometry->spectrum_bytes, error))
    return FALSE;

  if (!gcf_operand_allocate (padded, backend, error))
    return FALSE;
  for (gint i = 0; i < geometry->n_channels; i++) {
    GcfRaster *raster = &padded->image.rasters[i];

    raster->scale = 1 / gcf_transform_gain (&geometry->channels[i]);
    if (!backend->funcs->inverse (
            backend, &geometry->channels[i], spoilt->image.rasters[i].data, raster->data, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gcf_spectra_convolve (GcfEngine *engine, const GcfPixels *pixels, const GcfImage *image,
    GcfChain chain, GcfOperand *result, GError **error)
{
  const GcfLayout *layout = &result->form->layout;
  g_autoptr (GcfOperand) spectrum = gcf_operand_new (result->form, GCF_EXTENT_SPECTRUM);
  g_autoptr (GcfOperand) padded = gcf_operand_new (result->form, GCF_EXTENT_PADDED);

  if (!gcf_spectra_transform (engine, pixels, image, spectrum, error))
    return FALSE;
  for (guint i = 0; i < chain.length; i++) {
    g_autoptr (GcfOperand) before = spectrum;

    spectrum = gcf_operand_new (result->form, GCF_EXTENT_SPECTRUM);
    if (!gcf_spectra_multiply (
            engine, &before, (GcfChain){ chain.kernels + i, 1 }, spectrum, error))
      return FALSE;
  }
  if (!gcf_spectra_invert (engine, spectrum, padded, error))
    return FALSE;

  /* The frame is the start of the padded image, so cropping moves nothing. */
  gcf_operand_take_over (result, padded);
  result->image.border = layout->border;
  for (gint i = 0; i < layout->n_channels; i++) {
    result->image.rasters[i].width = layout->channels[i].width;
    result->image.rasters[i].height = layout->channels[i].height;
    result->image.rasters[i].outside = layout->channels[i].border;
  }
  return TRUE;
}
