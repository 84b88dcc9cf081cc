/* Turns signals into the passes that compute their values. Declared in signal.h. */

#include "lib/graph/signal-private.h"

/* What a successor wants of a signal. */
typedef struct {
  GcfJob *job;
  GcfForm *form;
  GcfReach ahead; /* of the kernels that are still to come */
} Demand;

static GcfValues compute (GcfSignal *signal, const Demand *demand);

/* The values that @signal has in the demanded layout, in whatever geometry; NULL if none serve. */
static const GcfValues *
find_values (const GcfSignal *signal, const Demand *demand)
{
  const GcfValues *values = &signal->values[demand->form->layout.to_rgb];

  return values->operand && gcf_job_can_read (demand->job, values->operand) &&
          (values->operand->form == demand->form ||
              gcf_layout_equal (&values->operand->form->layout, &demand->form->layout)) &&
          (!values->limited || gcf_reach_covers (&values->limit, &demand->ahead))
      ? values
      : NULL;
}

/* Gives a new reference. If only the caller holds @input, that is the only one, so that the next
 * pass can work in its memory. */
static GcfValues
take_input (GcfSignal *input, const Demand *demand) // NOLINT(misc-no-recursion): one level a stage
{
  const GcfValues values = compute (input, demand);
  GcfValues *kept = &input->values[demand->form->layout.to_rgb];

  if (g_atomic_int_get (&input->refs) == 1 && input->origin != GCF_ORIGIN_GIVEN)
    kept->operand = NULL;
  else
    gcf_operand_ref (values.operand);
  return values;
}

/* The form in which to take a term of a sum. A history keeps the padding that its frames were
 * transformed with as long as that is enough for them, since redoing them all would stall. */
static GcfForm *
choose_form (const GcfSignal *sum, const GcfSignal *input, const Demand *demand)
{
  const GcfValues *values = sum->n_terms > 1 ? find_values (input, demand) : NULL;
  GcfForm *had = values ? values->operand->form : NULL;
  GcfReach needed = input->reach;

  if (!had || gcf_geometry_equal (&had->geometry, &demand->form->geometry))
    return demand->form;
  gcf_reach_chain (&needed, &demand->ahead);
  return gcf_geometry_covers (&had->geometry, &had->layout, &needed) ? had : demand->form;
}

/* Terms of a sum that are in one geometry. */
typedef struct {
  GcfForm *form;
  GPtrArray *spectra, *kernels;
} Part;

static void
part_clear (gpointer data)
{
  g_ptr_array_unref (((Part *) data)->spectra);
  g_ptr_array_unref (((Part *) data)->kernels);
}

/* Takes over @spectrum. */
static void
add_term (GArray *parts, GcfOperand *spectrum, GcfKernel *kernel)
{
  guint i = 0;

  while (i < parts->len &&
      !gcf_geometry_equal (
          &g_array_index (parts, Part, i).form->geometry, &spectrum->form->geometry))
    i++;
  if (i == parts->len) {
    const Part part = { spectrum->form,
      g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_operand_unref), g_ptr_array_new () };

    g_array_append_val (parts, part);
  }
  g_ptr_array_add (g_array_index (parts, Part, i).spectra, spectrum);
  g_ptr_array_add (g_array_index (parts, Part, i).kernels, kernel);
}

static GcfOperand *
multiply_part (GcfJob *job, const Part *part)
{
  return gcf_job_multiply (job, (GcfOperand **) part->spectra->pdata,
      (GcfKernel **) part->kernels->pdata, part->spectra->len);
}

static GcfValues
compute_product (GcfSignal *signal, const Demand *demand) // NOLINT(misc-no-recursion)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (Part));
  GcfValues sum = { .limit = demand->ahead };
  GcfJob *job = demand->job;
  Demand inner = *demand;

  g_array_set_clear_func (parts, part_clear);
  gcf_reach_add (&inner.ahead, gcf_kernel_get_taps (signal->terms[0].kernel));
  for (const GcfTerm *term = signal->terms; term < signal->terms + signal->n_terms; term++) {
    const Demand own = { job, choose_form (signal, term->input, &inner), inner.ahead };
    const GcfValues values = take_input (term->input, &own);

    sum.limited |= values.limited;
    add_term (parts, values.operand, term->kernel);
  }

  /* A part in another geometry comes over by way of its padded image, as one more term. */
  for (guint i = parts->len; i-- > 0;) {
    const Part *part = &g_array_index (parts, Part, i);

    if (!gcf_geometry_equal (&part->form->geometry, &demand->form->geometry)) {
      GcfOperand *padded = gcf_job_invert (job, multiply_part (job, part));

      g_array_remove_index (parts, i);
      add_term (parts, gcf_operand_ref (gcf_job_transform (job, padded, demand->form)),
          signal->frame->engine->identity);
      sum.limited = TRUE;
    }
  }
  sum.operand = multiply_part (job, &g_array_index (parts, Part, 0));
  return sum;
}

/* The result belongs to @signal. */
static GcfValues
compute (GcfSignal *signal, const Demand *demand) // NOLINT(misc-no-recursion)
{
  const GcfValues *found = find_values (signal, demand);
  GcfJob *job = demand->job;
  GcfValues values = { NULL };

  if (found && gcf_geometry_equal (&found->operand->form->geometry, &demand->form->geometry))
    return *found;

  /* Given values are always found, since their successors keep their form. */
  if (signal->origin == GCF_ORIGIN_PRODUCT) {
    values = compute_product (signal, demand);
  } else if (signal->origin == GCF_ORIGIN_INVERSE) {
    values = take_input (signal->terms[0].input, demand);

    g_autoptr (GcfOperand) spectrum = values.operand;
    values.operand = gcf_job_invert (job, spectrum);
  } else {
    values.operand =
        gcf_job_transform (job, gcf_job_unpack (job, signal->frame, demand->form), demand->form);
  }

  GcfValues *kept = &signal->values[demand->form->layout.to_rgb];
  g_clear_pointer (&kept->operand, gcf_operand_unref);
  *kept = values;
  gcf_operand_ref (kept->operand);
  return values;
}

GcfOperand *
gcf_signal_compute (GcfSignal *signal, GcfJob *job)
{
  return compute (signal, &(Demand){ job, signal->form }).operand;
}

/* Puts the kernels that lead to @signal before those in @kernels, as far back as a frame or a sum.
 * Returns that. */
static const GcfSignal *
trace (const GcfSignal *signal, GPtrArray *kernels)
{
  for (; signal->n_terms == 1; signal = signal->terms[0].input) {
    if (signal->terms[0].kernel)
      g_ptr_array_insert (kernels, 0, signal->terms[0].kernel);
  }
  return signal;
}

/* Whether @sum is a blend of frames under one chain of kernels. If so it adds the frames to
 * @shares, and puts that chain before @kernels. */
static gboolean
trace_sum (const GcfSignal *sum, GArray *shares, GPtrArray *kernels)
{
  g_autoptr (GPtrArray) first = g_ptr_array_new (), own = g_ptr_array_new ();
  GcfKernel *picture = NULL;

  trace (sum->terms[0].input, first);
  for (const GcfTerm *term = sum->terms; term < sum->terms + sum->n_terms; term++) {
    GcfWeightedFrame share = { term->input->frame };

    g_ptr_array_set_size (own, 0);
    picture = gcf_kernel_get_picture (term->kernel, &share.weight);
    if (!picture || trace (term->input, own)->n_terms > 0 || own->len != first->len ||
        (own->len > 0 && memcmp (own->pdata, first->pdata, own->len * sizeof (gpointer)) != 0))
      return FALSE;
    if (share.weight != 0)
      g_array_append_val (shares, share);
  }
  g_ptr_array_insert (kernels, 0, picture);
  for (guint i = 0; i < first->len; i++)
    g_ptr_array_insert (kernels, (gint) i, first->pdata[i]);
  return TRUE;
}

static GcfOperand *
filter_blend (GcfJob *job, GArray *shares, GcfForm *form, GcfChain chain)
{
  const GcfTaps *taps = gcf_kernel_get_taps (chain.kernels[0]);
  const gboolean is_one_tap = chain.length == 1 && gcf_taps_plane_size (taps) * taps->n_planes == 1;

  for (guint i = 0; is_one_tap && i < shares->len; i++)
    g_array_index (shares, GcfWeightedFrame, i).weight *= taps->values[0];

  GcfOperand *blend = gcf_job_blend (job, (GcfWeightedFrame *) shares->data, shares->len, form);
  return is_one_tap ? blend : gcf_job_convolve (job, blend, chain);
}

GcfOperand *
gcf_signal_filter (GcfSignal *padded, GcfJob *job)
{
  if (padded->edited || find_values (padded, &(Demand){ job, padded->form }))
    return gcf_signal_compute (padded, job);

  g_autoptr (GPtrArray) kernels = g_ptr_array_new ();
  const GcfSignal *root = trace (padded, kernels);
  if (root->n_terms == 0) {
    return gcf_job_convolve (job, gcf_job_unpack (job, padded->frame, padded->form),
        (GcfChain){ (GcfKernel **) kernels->pdata, kernels->len });
  }

  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (GcfWeightedFrame));
  if (!trace_sum (root, shares, kernels))
    return gcf_signal_compute (padded, job);
  return filter_blend (
      job, shares, padded->form, (GcfChain){ (GcfKernel **) kernels->pdata, kernels->len });
}
