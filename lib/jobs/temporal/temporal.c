#include "lib/jobs/temporal/temporal.h"

#include "lib/error.h"

struct GcfHistory {
  guint length, anchor;
  GcfKernel **kernels;
  GcfSignal **spectra; /* newest first; NULL where no result needs one */
  guint n_unused;      /* how many of the newest have had no result */
};

GcfHistory *
gcf_history_new (const GPtrArray *slices, guint anchor_t)
{
  GcfHistory *history = g_new0 (GcfHistory, 1);

  history->length = slices->len;
  history->anchor = anchor_t;
  history->kernels = g_new (GcfKernel *, slices->len);
  history->spectra = g_new0 (GcfSignal *, slices->len);
  gcf_kernels_new_slices (slices, history->kernels);
  return history;
}

void
gcf_history_clear (GcfHistory *history)
{
  for (guint i = 0; i < history->length; i++)
    g_clear_pointer (&history->spectra[i], gcf_signal_unref);
  history->n_unused = 0;
}

void
gcf_history_free (GcfHistory *history)
{
  gcf_history_clear (history);
  for (guint i = 0; i < history->length; i++)
    g_object_unref (history->kernels[i]);
  g_free (history->kernels);
  g_free (history->spectra);
  g_free (history);
}

gboolean
gcf_history_accepts (const GcfHistory *history, const GcfSignal *spectrum)
{
  if (!history->spectra[0])
    return TRUE;

  const GcfFrame *last = gcf_signal_get_frame (history->spectra[0]);
  const GcfFrame *next = gcf_signal_get_frame (spectrum);
  GcfFormat format = next->format;

  /* Fields may come and go within a clip. */
  format.interlaced = last->format.interlaced;
  return next->engine == last->engine &&
      memcmp ((const guint8 *) &format, (const guint8 *) &last->format, sizeof format) == 0;
}

/* Each slice takes a frame, that frame's spectrum and its own. */
static gboolean
check_memory (const GcfHistory *history, const GcfSignal *spectrum, GError **error)
{
  const GcfFormat *format = &gcf_signal_get_layout (spectrum)->format;
  guint64 slice_bytes = 2 * (guint64) gcf_signal_get_size (spectrum);
  const GcfBackend *backend = gcf_engine_get_backend (gcf_signal_get_engine (spectrum));
  const guint64 available = backend->funcs->get_capacity (backend);

  for (gint i = 0; i < format->n_planes; i++)
    slice_bytes += (guint64) format->rows[i] * format->row_bytes[i];
  if (slice_bytes * history->length <= available)
    return TRUE;

  g_autofree gchar *needed = g_format_size (slice_bytes * history->length);
  g_autofree gchar *capacity = g_format_size (available);
  g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
      "A kernel of %u slices needs %s of memory for its history of %dx%d frames, but the %s back "
      "end has %s. Use fewer slices or smaller frames.",
      history->length, needed, format->width, format->height, backend->funcs->name, capacity);
  return FALSE;
}

static void
shift_in (GcfHistory *history, GcfSignal *spectrum)
{
  g_clear_pointer (&history->spectra[history->length - 1], gcf_signal_unref);
  for (guint i = history->length - 1; i > 0; i--)
    history->spectra[i] = history->spectra[i - 1];
  history->spectra[0] = gcf_signal_ref (spectrum);
  history->n_unused++;
}

gboolean
gcf_history_push (GcfHistory *history, GcfSignal *spectrum, GError **error)
{
  const gboolean is_first = !history->spectra[0];

  if (history->length > 1 &&
      gcf_signal_get_frame (spectrum)->format.packing == GCF_PACKING_ALTERNATE) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_FRAME,
        "The frames of this stereo video show its views in turn, so a kernel across frames would "
        "mix them. Repack them side by side or top and bottom, with glviewconvert for example.");
    return FALSE;
  }
  if (history->length > 1 &&
      ((is_first && !check_memory (history, spectrum, error)) ||
          !gcf_frame_leave_source (gcf_signal_get_frame (spectrum), error)))
    return FALSE;
  for (guint i = 0; is_first && i + 1 < history->length; i++)
    history->spectra[i] = gcf_signal_ref (spectrum);
  shift_in (history, spectrum);
  return TRUE;
}

GcfSignal *
gcf_history_pull (GcfHistory *history, GError **error)
{
  while (history->n_unused <= history->anchor)
    shift_in (history, history->spectra[0]);

  GcfSignal *sum =
      gcf_signal_sum (history->spectra, history->kernels, history->length, history->anchor, error);
  history->n_unused--;
  g_clear_pointer (&history->spectra[history->length - 1], gcf_signal_unref);
  return sum;
}
