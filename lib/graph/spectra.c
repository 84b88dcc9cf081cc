/* The unfused way to a signal's values: each step on whole spectra. */

#include "lib/error.h"
#include "lib/graph/signal-private.h"
#include "lib/plan/cache.h"

static gfloat *
floats_at (const GcfBlock *block, gsize offset)
{
  return (gfloat *) ((guint8 *) block->data + offset);
}

static gboolean
is_only_held_here (GcfSignal *input)
{
  return g_atomic_int_get (&input->refs) == 1;
}

static GcfBlock *
compute_forward (GcfSignal *signal, GcfBackend *backend, GError **error)
{
  const GcfPixels pixels = { .layout = signal->layout, .source = signal->frame->planes };
  g_autoptr (GcfBlock) spectrum =
      backend->funcs->alloc (backend, signal->geometry.spectrum_bytes, error);

  if (!spectrum)
    return NULL;
  for (gint i = 0; i < signal->geometry.n_channels; i++) {
    const GcfTransform *transform = &signal->geometry.channels[i];

    if (!backend->funcs->forward (backend, &pixels, i, transform,
            floats_at (spectrum, transform->spectrum_offset), error))
      return NULL;
  }
  return g_steal_pointer (&spectrum);
}

static GcfBlock *
compute_product (GcfSignal *signal, GcfBackend *backend, GError **error)
{
  const guint n_terms = signal->n_terms;
  g_autofree const GcfFilter **filters = g_new (const GcfFilter *, n_terms);
  g_autofree const gfloat **spectra = g_new (const gfloat *, n_terms);
  g_autofree const gfloat **kernels = g_new (const gfloat *, n_terms);
  GcfSignal *first = signal->terms[0].input;

  for (guint t = 0; t < n_terms; t++) {
    filters[t] = gcf_filter_get_spectra (
        signal->frame->engine, &signal->layout, &signal->geometry, signal->terms[t].kernel, error);
    if (!filters[t])
      return NULL;
  }

  const gboolean in_place = is_only_held_here (first);
  g_autoptr (GcfBlock) sum = in_place
      ? g_steal_pointer (&first->data)
      : backend->funcs->alloc (backend, signal->geometry.spectrum_bytes, error);
  if (!sum)
    return NULL;

  for (gint i = 0; i < signal->geometry.n_channels; i++) {
    const GcfTransform *transform = &signal->geometry.channels[i];

    for (guint t = 0; t < n_terms; t++) {
      spectra[t] = floats_at (
          t == 0 && in_place ? sum : signal->terms[t].input->data, transform->spectrum_offset);
      kernels[t] = filters[t]->spectra[i]->data;
    }
    if (!backend->funcs->multiply (backend, floats_at (sum, transform->spectrum_offset), spectra,
            kernels, (gint) n_terms, gcf_transform_bins (transform), error))
      return NULL;
  }
  return g_steal_pointer (&sum);
}

/* The inverse transform destroys its input, so a spectrum that others hold is copied. */
static GcfBlock *
take_or_copy (GcfSignal *input, GcfBackend *backend, GError **error)
{
  if (is_only_held_here (input))
    return g_steal_pointer (&input->data);

  const gsize size = input->geometry.spectrum_bytes;
  g_autoptr (GcfBlock) copy = backend->funcs->alloc (backend, size, error);

  if (!copy || !backend->funcs->copy (backend, copy->data, input->data->data, size, error))
    return NULL;
  return g_steal_pointer (&copy);
}

static GcfBlock *
compute_inverse (GcfSignal *signal, GcfBackend *backend, GError **error)
{
  g_autoptr (GcfBlock) padded =
      backend->funcs->alloc (backend, signal->geometry.padded_bytes, error);
  g_autoptr (GcfBlock) spectrum =
      padded ? take_or_copy (signal->terms[0].input, backend, error) : NULL;

  if (!spectrum)
    return NULL;
  for (gint i = 0; i < signal->geometry.n_channels; i++) {
    const GcfTransform *transform = &signal->geometry.channels[i];

    if (!backend->funcs->inverse (backend, transform,
            floats_at (spectrum, transform->spectrum_offset),
            floats_at (padded, transform->padded_offset), error))
      return NULL;
  }
  return g_steal_pointer (&padded);
}

gboolean
gcf_stages_compute (GcfSignal *signal, GError **error)
{
  GcfBackend *backend = signal->frame->engine->backend;

  if (signal->data)
    return TRUE;
  for (guint i = 0; i < signal->n_terms; i++) {
    if (!gcf_stages_compute (signal->terms[i].input, error))
      return FALSE;
  }

  switch (signal->step) {
    case GCF_STEP_FORWARD:
      signal->data = compute_forward (signal, backend, error);
      break;
    case GCF_STEP_PRODUCT:
      signal->data = compute_product (signal, backend, error);
      break;
    case GCF_STEP_INVERSE:
      signal->data = compute_inverse (signal, backend, error);
      break;
    case GCF_STEP_GIVEN:
      g_set_error_literal (error, GCF_ERROR, GCF_ERROR_FRAME,
          "The values written to this buffer were lost in an earlier failure.");
      break;
  }
  return signal->data != NULL;
}

gfloat
gcf_stages_scale (const GcfSignal *signal, gint channel)
{
  return signal->step == GCF_STEP_INVERSE
      ? 1 / gcf_transform_gain (&signal->geometry.channels[channel])
      : 1;
}
