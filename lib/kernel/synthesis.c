/* The grid is up to 16 times the size of the taps, so it is never stored. Only rows that hold taps
 * are transformed, two real ones at a time; each column is then transformed, passed through the
 * response and transformed back while it is in the cache. */
#include "lib/kernel/synthesis.h"

#include "lib/error.h"

#include <string.h>

/* Columns that are stored together: a cache line of them, which suits passes in both directions. */
#define BLOCK 4

/* The spectra of some rows, from frequency 0 to half the grid's width. */
typedef struct {
  GcfComplex *bins;
  gsize n_rows;
} RowSpectra;

static gboolean
row_spectra_init (RowSpectra *spectra, gint grid_width, gint n_rows)
{
  const gsize n_blocks = grid_width / 2 / BLOCK + 1;

  spectra->n_rows = n_rows + n_rows % 2;
  spectra->bins = g_try_new0 (GcfComplex, n_blocks * spectra->n_rows * BLOCK);
  return spectra->bins != NULL;
}

static inline GcfComplex *
row_spectra_at (const RowSpectra *spectra, gsize row, gsize column)
{
  return spectra->bins + (column / BLOCK * spectra->n_rows + row) * BLOCK + column % BLOCK;
}

static inline gint
wrap (gint index, gint length)
{
  const gint rest = index % length;

  return rest < 0 ? rest + length : rest;
}

static gboolean
transform_rows (
    GcfFft *fft, const GcfTaps *taps, gint plane, const RowSpectra *spectra, GError **error)
{
  const gint length = fft->length;

  for (gint y = 0; y < taps->height; y += 2) {
    const gdouble *upper = gcf_taps_row (taps, plane, y);
    const gdouble *lower = y + 1 < taps->height ? upper + taps->width : NULL;

    if (!gcf_may_continue (error))
      return FALSE;
    memset (fft->data, 0, length * sizeof *fft->data);
    for (gint x = 0; x < taps->width; x++)
      fft->data[wrap (x - taps->anchor_x, length)] +=
          (GcfComplex){ upper[x], lower ? lower[x] : 0 };
    gcf_fft_run (fft);

    for (gint u = 0; u <= length / 2; u++) {
      const GcfComplex bin = fft->data[u];
      const GcfComplex mirror = gcf_complex_conjugate (fft->data[u ? length - u : 0]);

      *row_spectra_at (spectra, y, u) = (bin + mirror) * 0.5;
      *row_spectra_at (spectra, y + 1, u) = gcf_complex_times_i (mirror - bin) * 0.5;
    }
  }
  return TRUE;
}

static gboolean
invert_rows (GcfFft *fft, const RowSpectra *spectra, gdouble scale, GcfTaps *taps, gint plane,
    GError **error)
{
  const gint length = fft->length;

  for (gint y = 0; y < taps->height; y += 2) {
    gdouble *upper = gcf_taps_row (taps, plane, y);
    const gboolean paired = y + 1 < taps->height;

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint u = 0; u <= length / 2; u++) {
      const GcfComplex first = *row_spectra_at (spectra, y, u);
      const GcfComplex second =
          paired ? gcf_complex_times_i (*row_spectra_at (spectra, y + 1, u)) : (GcfComplex){ 0 };

      fft->data[u ? length - u : 0] = gcf_complex_conjugate (first - second);
      fft->data[u] = first + second;
    }
    gcf_fft_run (fft);

    for (gint x = 0; x < taps->width; x++) {
      const GcfComplex pair = fft->data[wrap (taps->anchor_x - x, length)] * scale;

      upper[x] = pair[0];
      if (paired)
        upper[taps->width + x] = pair[1];
    }
  }
  return TRUE;
}

static void
transform_column (GcfFft *fft, const GcfTaps *taps, const RowSpectra *spectra, gint u)
{
  memset (fft->data, 0, fft->length * sizeof *fft->data);
  for (gint y = 0; y < taps->height; y++)
    fft->data[wrap (y - taps->anchor_y, fft->length)] += *row_spectra_at (spectra, y, u);
  gcf_fft_run (fft);
}

static void
invert_column (GcfFft *fft, const GcfTaps *taps, const RowSpectra *spectra, gint u)
{
  gcf_fft_run (fft);
  for (gint y = 0; y < taps->height; y++)
    *row_spectra_at (spectra, y, u) = fft->data[wrap (taps->anchor_y - y, fft->length)];
}

/* The result takes the place of the first input, in both the spectra and the column. */
typedef struct {
  gint n_inputs;
  GcfFft *row, *columns[GCF_SYNTHESIS_MAX_INPUTS];
  RowSpectra spectra[GCF_SYNTHESIS_MAX_INPUTS];
} Workspace;

static void
workspace_clear (Workspace *work)
{
  g_clear_pointer (&work->row, gcf_fft_free);
  for (gint i = 0; i < GCF_SYNTHESIS_MAX_INPUTS; i++) {
    g_clear_pointer (&work->columns[i], gcf_fft_free);
    g_free (work->spectra[i].bins);
  }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Workspace, workspace_clear)

static gboolean
workspace_init (Workspace *work, const GcfSynthesis *synthesis, const GcfTaps *result)
{
  for (gint i = 0; i < GCF_SYNTHESIS_MAX_INPUTS; i++) {
    const GcfTaps *input = synthesis->inputs[i];
    const gint n_rows = MAX (input ? input->height : 0, i == 0 ? result->height : 0);

    if (i > 0 && !input)
      break;
    work->n_inputs += input != NULL;
    work->columns[i] = gcf_fft_new (synthesis->height);
    if (!work->columns[i] || !row_spectra_init (&work->spectra[i], synthesis->width, n_rows))
      return FALSE;
  }
  work->row = gcf_fft_new (synthesis->width);
  return work->row != NULL;
}

static void
apply_response (const Workspace *work, const GcfSynthesis *synthesis, gint u)
{
  const gint height = synthesis->height;
  GcfBin bin = { .fx = (gdouble) u / synthesis->width };

  for (gint v = 0; v < height; v++) {
    bin.fy = (gdouble) (2 * v <= height ? v : v - height) / height;
    for (gint i = 0; i < work->n_inputs; i++)
      bin.inputs[i] = work->columns[i]->data[v];
    work->columns[0]->data[v] = synthesis->response (&bin, synthesis->data);
  }
}

gboolean
gcf_synthesize (const GcfSynthesis *synthesis, GcfTaps *result, gdouble *at_zero, GError **error)
{
  g_auto (Workspace) work = { 0 };

  if (!workspace_init (&work, synthesis, result)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory while computing a kernel of %dx%d. Use a smaller one.", result->width,
        result->height);
    return FALSE;
  }

  for (gint i = 0; i < work.n_inputs; i++) {
    if (!transform_rows (work.row, synthesis->inputs[i], synthesis->plane, &work.spectra[i], error))
      return FALSE;
  }

  for (gint u = 0; u <= synthesis->width / 2; u++) {
    if (!gcf_may_continue (error))
      return FALSE;
    for (gint i = 0; i < work.n_inputs; i++)
      transform_column (work.columns[i], synthesis->inputs[i], &work.spectra[i], u);
    apply_response (&work, synthesis, u);
    if (u == 0 && at_zero)
      *at_zero = work.columns[0]->data[0][0];
    invert_column (work.columns[0], result, &work.spectra[0], u);
  }

  return invert_rows (work.row, &work.spectra[0], 1.0 / synthesis->width / synthesis->height,
      result, synthesis->plane, error);
}
