#include "lib/graph/signal-private.h"

#include "lib/error.h"

GcfSignal *
gcf_signal_new (const GcfSignal *like, GcfOrigin origin, GcfForm *form, guint n_terms)
{
  GcfSignal *signal = g_malloc (sizeof *signal + n_terms * sizeof (GcfTerm));

  *signal = (GcfSignal){
    .refs = 1,
    .origin = origin,
    .frame = gcf_frame_ref (like->frame),
    .params = like->params,
    .form = gcf_form_ref (form),
    .reach = like->reach,
    .padded = like->padded,
    .edited = like->edited,
    .n_terms = n_terms,
  };
  memset (signal->terms, 0, n_terms * sizeof (GcfTerm));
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
  for (gsize i = 0; i < G_N_ELEMENTS (signal->values); i++)
    g_clear_pointer (&signal->values[i].operand, gcf_operand_unref);
  gcf_form_unref (signal->form);
  gcf_frame_unref (signal->frame);
  g_free (signal);
}

/* Takes over a signal that is just made, and computes it now if it is not to be fused. */
static GcfSignal *
settle (GcfSignal *signal, const gchar *label, GError **error)
{
  if (signal->params.fuse)
    return signal;

  GcfJob *job = gcf_job_new (signal->frame->engine, label, signal->frame->timed);
  gcf_signal_compute (signal, job);
  if (!gcf_job_run (job, error))
    g_clear_pointer (&signal, gcf_signal_unref);
  return signal;
}

static GcfForm *
form_new (const GcfSignal *signal, const GcfLayout *layout, const GcfReach *reach, GError **error)
{
  return gcf_form_new (layout, signal->params.axes, signal->params.circular, reach,
      signal->frame->engine->backend->funcs->fast_length, error);
}

GcfSignal *
gcf_signal_forward (GcfFrame *frame, const GcfForwardParams *params, GError **error)
{
  GcfSignal root = { .frame = frame, .params = *params };
  GcfLayout layout;

  /* So that a fused path, which does pad, gives the circular result. */
  if (params->circular)
    root.params.unpacking.border = GCF_BORDER_WRAP;
  gcf_layout_init (&layout, &frame->format, &root.params.unpacking, FALSE);

  g_autoptr (GcfForm) form = form_new (&root, &layout, &params->reach, error);
  return form ? settle (gcf_signal_new (&root, GCF_ORIGIN_FORWARD, form, 0), "forward", error)
              : NULL;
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

/* The form of @product, which so far has that of its centre. The form of its @newest input is kept
 * if it serves, as it nearly always does. */
static GcfForm *
choose_form (const GcfSignal *product, GcfForm *newest, gboolean colour_kernel, GError **error)
{
  const GcfLayout *layout = &product->form->layout;
  GcfLayout as_rgb;

  if (colour_kernel && !layout->to_rgb) {
    gcf_layout_init (&as_rgb, &product->frame->format, &product->params.unpacking, TRUE);
    layout = &as_rgb;
  }
  if ((layout == &newest->layout || gcf_layout_equal (layout, &newest->layout)) &&
      (product->edited || gcf_geometry_covers (&newest->geometry, layout, &product->reach)))
    return gcf_form_ref (newest);

  GcfReach reach = product->params.reach;
  gcf_reach_merge (&reach, &product->reach);
  return form_new (product, layout, &reach, error);
}

static gboolean
check_edits_survive (const GcfSignal *input, const GcfForm *form, GError **error)
{
  if (!input->edited ||
      (gcf_layout_equal (&input->form->layout, &form->layout) &&
          gcf_geometry_equal (&input->form->geometry, &form->geometry)))
    return TRUE;
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "This kernel needs the frame transformed again, as RGB or with other padding, which "
      "would lose what the application wrote to its spectrum. Write to the spectrum after "
      "this element, or feed RGB frames and keep the kernels' sizes fixed.");
  return FALSE;
}

/* The product of @spectra and @kernels, not yet computed. */
static GcfSignal *
product_new (GcfSignal *const *spectra, GcfKernel *const *kernels, guint n_terms, guint centre,
    GError **error)
{
  g_autoptr (GcfSignal) product =
      gcf_signal_new (spectra[centre], GCF_ORIGIN_PRODUCT, spectra[centre]->form, n_terms);
  const GcfTaps *taps = gcf_kernel_get_taps (kernels[0]);
  gboolean colour_kernel = FALSE;

  for (guint i = 0; i < n_terms; i++) {
    product->terms[i] = (GcfTerm){ gcf_signal_ref (spectra[i]), g_object_ref (kernels[i]) };
    product->edited |= spectra[i]->edited;
    colour_kernel |= gcf_kernel_get_taps (kernels[i])->n_planes > 1;
    if (i != centre)
      gcf_reach_merge (&product->reach, &spectra[i]->reach);
  }
  gcf_reach_add (&product->reach, taps);

  GcfForm *form = gcf_axes_allow (product->params.axes, taps, error)
      ? choose_form (product, spectra[0]->form, colour_kernel, error)
      : NULL;
  if (!form)
    return NULL;
  gcf_form_unref (product->form);
  product->form = form;
  for (guint i = 0; i < n_terms; i++) {
    if (!check_edits_survive (spectra[i], form, error))
      return NULL;
  }
  return g_steal_pointer (&product);
}

GcfSignal *
gcf_signal_modulate (GcfSignal *spectrum, GcfKernel *kernel, GError **error)
{
  GcfSignal *product = product_new (&spectrum, &kernel, 1, 0, error);

  gcf_signal_unref (spectrum);
  return product ? settle (product, "modulate", error) : NULL;
}

GcfSignal *
gcf_signal_sum (GcfSignal *const *spectra, GcfKernel *const *kernels, guint n_terms, guint centre,
    GError **error)
{
  GcfSignal *product = product_new (spectra, kernels, n_terms, centre, error);

  return product ? settle (product, "sum", error) : NULL;
}

GcfSignal *
gcf_signal_inverse (GcfSignal *spectrum, GError **error)
{
  GcfSignal *inverse = gcf_signal_new (spectrum, GCF_ORIGIN_INVERSE, spectrum->form, 1);

  inverse->padded = TRUE;
  inverse->terms[0].input = spectrum;
  return settle (inverse, "inverse", error);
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

GcfForm *
gcf_signal_get_form (const GcfSignal *signal)
{
  return signal->form;
}

const GcfLayout *
gcf_signal_get_layout (const GcfSignal *signal)
{
  return &signal->form->layout;
}

const GcfGeometry *
gcf_signal_get_geometry (const GcfSignal *signal)
{
  return &signal->form->geometry;
}

gboolean
gcf_signal_is_padded (const GcfSignal *signal)
{
  return signal->padded;
}

gsize
gcf_signal_get_size (const GcfSignal *signal)
{
  return signal->padded ? signal->form->geometry.padded_bytes
                        : signal->form->geometry.spectrum_bytes;
}
