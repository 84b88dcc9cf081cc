#include "lib/graph/signal-private.h"

#include "lib/error.h"

/* A successor of @like, on the same frame and in the same geometry. */
static GcfSignal *
signal_new (const GcfSignal *like, GcfStep step, guint n_terms)
{
  GcfSignal *signal = g_new (GcfSignal, 1);

  *signal = (GcfSignal){
    .refs = 1,
    .step = step,
    .n_terms = n_terms,
    .terms = g_new0 (GcfTerm, n_terms),
    .frame = gcf_frame_ref (like->frame),
    .params = like->params,
    .layout = like->layout,
    .geometry = like->geometry,
    .reach = like->reach,
    .padded = like->padded,
    .edited = like->edited,
  };
  return signal;
}

GcfSignal *
gcf_signal_ref (GcfSignal *signal)
{
  g_atomic_int_inc (&signal->refs);
  return signal;
}

void
gcf_signal_unref (GcfSignal *signal)
{
  if (!g_atomic_int_dec_and_test (&signal->refs))
    return;

  for (guint i = 0; i < signal->n_terms; i++) {
    gcf_signal_unref (signal->terms[i].input);
    g_clear_object (&signal->terms[i].kernel);
  }
  g_free (signal->terms);
  g_clear_pointer (&signal->data, gcf_block_unref);
  gcf_frame_unref (signal->frame);
  g_free (signal);
}

/* Takes over a signal that is just made, and computes it now if it is not to be fused. */
static GcfSignal *
settle (GcfSignal *signal, const gchar *stage, GError **error)
{
  g_autoptr (GcfSignal) owned = signal;
  GcfEngine *engine = signal->frame->engine;

  if (signal->params.fuse)
    return g_steal_pointer (&owned);
  if (!gcf_engine_begin (engine, stage, signal->frame->timed, error))
    return NULL;
  const gboolean ok = gcf_stages_compute (signal, error);
  gcf_engine_end (engine);
  return ok ? g_steal_pointer (&owned) : NULL;
}

static gboolean
choose_geometry (GcfSignal *signal, const GcfReach *reach, GError **error)
{
  return gcf_geometry_init (&signal->geometry, &signal->layout, signal->params.axes,
      signal->params.circular, reach, signal->frame->engine->backend->funcs->fast_length, error);
}

GcfSignal *
gcf_signal_forward (GcfFrame *frame, const GcfForwardParams *params, GError **error)
{
  GcfSignal root = { .frame = frame, .params = *params };

  /* So that a fused path, which does pad, gives the circular result. */
  if (params->circular)
    root.params.unpacking.border = GCF_BORDER_WRAP;
  gcf_layout_init (&root.layout, &frame->format, &root.params.unpacking, FALSE);
  if (!choose_geometry (&root, &params->reach, error))
    return NULL;
  return settle (signal_new (&root, GCF_STEP_FORWARD, 0), "forward", error);
}

static gboolean
is_shaped_like (const GcfSignal *signal, const GcfSignal *model)
{
  return gcf_layout_equal (&signal->layout, &model->layout) &&
      gcf_geometry_equal (&signal->geometry, &model->geometry);
}

/* The same steps from the same frames, in @model's layout and geometry. Computes nothing yet.
 * @copies holds what is already made, so that inputs which were shared still are. */
static GcfSignal *
reshape (GcfSignal *signal, const GcfSignal *model, GHashTable *copies)
{
  GcfSignal *copy = g_hash_table_lookup (copies, signal);

  if (copy)
    return gcf_signal_ref (copy);
  copy = signal_new (signal, signal->step, signal->n_terms);
  g_hash_table_insert (copies, gcf_signal_ref (signal), gcf_signal_ref (copy));

  copy->layout = model->layout;
  copy->geometry = model->geometry;
  for (guint i = 0; i < signal->n_terms; i++) {
    copy->terms[i].input = reshape (signal->terms[i].input, model, copies);
    g_set_object (&copy->terms[i].kernel, signal->terms[i].kernel);
  }
  return copy;
}

gboolean
gcf_axes_allow (GcfAxes axes, const GcfTaps *taps, GError **error)
{
  const gboolean rows = axes == GCF_AXES_ROWS;

  if (axes == GCF_AXES_BOTH || (rows ? taps->height : taps->width) == 1)
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "The kernel is %dx%d, but with axes=%s it must be a single %s. Set axes=both on "
      "cufftforward, or use such a kernel.",
      taps->width, taps->height, rows ? "rows" : "columns", rows ? "row" : "column");
  return FALSE;
}

/* Settles the layout and geometry of @product, which starts with those of one of its inputs.
 * The first input's geometry is preferred: in a history it is the newest. */
static gboolean
choose_shape (GcfSignal *product, const GcfSignal *first, gboolean colour_kernel, GError **error)
{
  if (colour_kernel && !product->layout.to_rgb)
    gcf_layout_init (&product->layout, &product->frame->format, &product->params.unpacking, TRUE);

  if (gcf_layout_equal (&product->layout, &first->layout) &&
      (product->edited ||
          gcf_geometry_covers (&first->geometry, &first->layout, &product->reach))) {
    product->geometry = first->geometry;
    return TRUE;
  }

  GcfReach reach = product->params.reach;
  gcf_reach_merge (&reach, &product->reach);
  return choose_geometry (product, &reach, error);
}

/* The product of @spectra and @kernels, not yet computed. */
static GcfSignal *
product_new (
    GcfSignal **spectra, GcfKernel *const *kernels, guint n_terms, guint centre, GError **error)
{
  GcfSignal model = { .frame = spectra[centre]->frame,
    .params = spectra[centre]->params,
    .layout = spectra[centre]->layout };
  gboolean colour_kernel = FALSE;

  for (guint i = 0; i < n_terms; i++) {
    gcf_reach_merge (&model.reach, &spectra[i]->reach);
    model.edited |= spectra[i]->edited;
    colour_kernel |= gcf_kernel_get_taps (kernels[i])->n_planes > 1;
  }
  gcf_reach_add (&model.reach, gcf_kernel_get_taps (kernels[0]));
  if (!gcf_axes_allow (model.params.axes, gcf_kernel_get_taps (kernels[0]), error) ||
      !choose_shape (&model, spectra[0], colour_kernel, error))
    return NULL;

  g_autoptr (GHashTable) copies = NULL;
  for (guint i = 0; i < n_terms; i++) {
    if (is_shaped_like (spectra[i], &model))
      continue;
    if (spectra[i]->edited) {
      g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
          "This kernel needs the frame transformed again, as RGB or with other padding, which "
          "would lose what the application wrote to its spectrum. Write to the spectrum after "
          "this element, or feed RGB frames and keep the kernels' sizes fixed.");
      return NULL;
    }

    g_autoptr (GcfSignal) replaced = spectra[i];
    if (!copies)
      copies = g_hash_table_new_full (
          NULL, NULL, (GDestroyNotify) gcf_signal_unref, (GDestroyNotify) gcf_signal_unref);
    spectra[i] = reshape (replaced, &model, copies);
  }

  GcfSignal *product = signal_new (&model, GCF_STEP_PRODUCT, n_terms);
  for (guint i = 0; i < n_terms; i++)
    product->terms[i] = (GcfTerm){ gcf_signal_ref (spectra[i]), g_object_ref (kernels[i]) };
  return product;
}

GcfSignal *
gcf_signal_modulate (GcfSignal *spectrum, GcfKernel *kernel, GError **error)
{
  GcfSignal *product = product_new (&spectrum, &kernel, 1, 0, error);

  gcf_signal_unref (spectrum);
  return product ? settle (product, "modulate", error) : NULL;
}

GcfSignal *
gcf_signal_sum (
    GcfSignal **spectra, GcfKernel *const *kernels, guint n_terms, guint centre, GError **error)
{
  GcfSignal *product = product_new (spectra, kernels, n_terms, centre, error);

  return product ? settle (product, "sum", error) : NULL;
}

GcfSignal *
gcf_signal_inverse (GcfSignal *spectrum, GError **error)
{
  GcfSignal *inverse = signal_new (spectrum, GCF_STEP_INVERSE, 1);

  inverse->padded = TRUE;
  inverse->terms[0].input = spectrum;
  return settle (inverse, "inverse", error);
}

GcfSignal *
gcf_signal_new_edited (GcfSignal *original, gconstpointer host, GError **error)
{
  g_autoptr (GcfSignal) signal = signal_new (original, GCF_STEP_GIVEN, 0);
  GcfEngine *engine = signal->frame->engine;
  GcfBackend *backend = engine->backend;
  const gsize size = gcf_signal_get_size (signal);

  signal->edited = TRUE;
  if (!gcf_engine_begin (engine, "write", FALSE, error))
    return NULL;
  signal->data = backend->funcs->alloc (backend, size, error);
  const gboolean ok =
      signal->data && backend->funcs->write (backend, signal->data->data, host, size, error);
  engine->stats.uploads += backend->funcs->bus != NULL;
  gcf_engine_end (engine);
  return ok ? g_steal_pointer (&signal) : NULL;
}

GcfEngine *
gcf_signal_get_engine (const GcfSignal *signal)
{
  return signal->frame->engine;
}

GcfFrame *
gcf_signal_get_frame (const GcfSignal *signal)
{
  return signal->frame;
}

const GcfLayout *
gcf_signal_get_layout (const GcfSignal *signal)
{
  return &signal->layout;
}

const GcfGeometry *
gcf_signal_get_geometry (const GcfSignal *signal)
{
  return &signal->geometry;
}

gboolean
gcf_signal_is_padded (const GcfSignal *signal)
{
  return signal->padded;
}

gsize
gcf_signal_get_size (const GcfSignal *signal)
{
  return signal->padded ? signal->geometry.padded_bytes : signal->geometry.spectrum_bytes;
}
