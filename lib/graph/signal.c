#include "lib/graph/signal-private.h"

#include "lib/error.h"
#include "lib/graph/fill.h"
#include "lib/graph/stereo.h"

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
    .spreads = like->spreads,
    .keeps_alpha = like->keeps_alpha,
    .translucent = like->translucent,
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
  for (gsize i = 0; i < G_N_ELEMENTS (signal->views); i++)
    g_clear_pointer (&signal->views[i], gcf_signal_unref);
  gcf_form_unref (signal->form);
  gcf_frame_unref (signal->frame);
  g_free (signal);
}

/* Takes over a signal that is just made, and computes it now if it is not to be fused. Stereo
 * frames leave that to their views. */
static GcfSignal *
settle (GcfSignal *signal, const gchar *label, GError **error)
{
  if (signal->params.fuse || gcf_format_is_stereo (&signal->frame->format))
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

/* Whether what becomes of the alpha of @signal goes by its kernels. */
static gboolean
adapts_to_kernels (const GcfSignal *signal)
{
  return signal->params.unpacking.fills && signal->frame->format.extra == GCF_EXTRA_ALPHA &&
      !signal->edited;
}

static gboolean
survey_alpha (GcfSignal *product, GcfKernel *const *kernels, GError **error)
{
  product->keeps_alpha |= !gcf_kernels_are_blur (kernels, product->n_terms);
  for (guint i = 0; i < product->n_terms; i++) {
    const GcfSignal *input = product->terms[i].input;
    GcfOpacity opacity = GCF_OPAQUE;

    product->keeps_alpha |= input->keeps_alpha;
    if (product->spreads && !product->keeps_alpha &&
        !gcf_frame_get_opacity (input->frame, &opacity, error))
      return FALSE;
    product->translucent |= input->translucent || opacity != GCF_OPAQUE;
  }
  return TRUE;
}

/* The form of @product, which so far has that of its centre. The form of its @newest input is kept
 * if it serves, as it nearly always does. */
static GcfForm *
choose_form (const GcfSignal *product, GcfForm *newest, gboolean colour_kernel, GError **error)
{
  const GcfLayout *layout = &product->form->layout;
  const gboolean premultiply = adapts_to_kernels (product)
      ? product->translucent && !product->keeps_alpha
      : layout->premultiply;
  GcfLayout other;

  if ((colour_kernel && !layout->to_rgb) || premultiply != layout->premultiply) {
    GcfUnpacking unpacking = product->params.unpacking;

    unpacking.premultiply = premultiply;
    gcf_layout_init (&other, &product->frame->format, &unpacking, colour_kernel || layout->to_rgb);
    layout = &other;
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
    product->spreads |= spectra[i]->spreads || i > 0 || gcf_taps_plane_size (taps) > 1;
    colour_kernel |= gcf_kernel_get_taps (kernels[i])->n_planes > 1;
    if (i != centre)
      gcf_reach_merge (&product->reach, &spectra[i]->reach);
  }
  gcf_reach_add (&product->reach, taps);
  product->centre = centre;
  if (adapts_to_kernels (product) && !survey_alpha (product, kernels, error))
    return NULL;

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

/* Where no pixel reaches another, those under an alpha of 0 can come back as they were. */
static GcfForm *
choose_last_form (const GcfSignal *spectrum, GError **error)
{
  if (spectrum->spreads || !adapts_to_kernels (spectrum))
    return gcf_form_ref (spectrum->form);

  GcfLayout layout = spectrum->form->layout;
  layout.fills = FALSE;
  return form_new (spectrum, &layout, &spectrum->params.reach, error);
}

GcfSignal *
gcf_signal_inverse (GcfSignal *spectrum, GError **error)
{
  g_autoptr (GcfForm) form = choose_last_form (spectrum, error);

  if (!form) {
    gcf_signal_unref (spectrum);
    return NULL;
  }

  GcfSignal *inverse = gcf_signal_new (spectrum, GCF_ORIGIN_INVERSE, form, 1);
  inverse->padded = TRUE;
  inverse->terms[0].input = spectrum;
  return settle (inverse, "inverse", error);
}

gboolean
gcf_signal_separates_views (const GcfSignal *signal)
{
  return gcf_format_is_stereo (&signal->frame->format) && signal->spreads && !signal->edited;
}

GcfSignal *
gcf_signal_get_view (GcfSignal *signal, gint index, GError **error) // NOLINT(misc-no-recursion)
{
  GcfFrame *frame = signal->frame;
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&frame->engine->lock);
  GcfSignal **view = &signal->views[index];

  if (*view)
    return *view;

  g_autofree GcfSignal **inputs = g_new (GcfSignal *, signal->n_terms);
  g_autofree GcfKernel **kernels = g_new (GcfKernel *, signal->n_terms);
  for (guint i = 0; i < signal->n_terms; i++) {
    inputs[i] = gcf_signal_get_view (signal->terms[i].input, index, error);
    kernels[i] = signal->terms[i].kernel;
    if (!inputs[i])
      return NULL;
  }

  if (signal->n_terms == 0)
    *view = gcf_signal_forward (
        gcf_frame_get_view (frame, frame->format.packing, index), &signal->params, error);
  else if (signal->origin == GCF_ORIGIN_INVERSE)
    *view = gcf_signal_inverse (gcf_signal_ref (inputs[0]), error);
  else
    *view = gcf_signal_sum (inputs, kernels, signal->n_terms, signal->centre, error);
  return *view;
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
