#include "lib/jobs/defocus/private.h"

#include "lib/kernel/reach.h"

#define MOST_REACH 24

/* Filling the windows and laying the sums take as long as so many taps. */
#define TAPS_BESIDES 200

/* Taps that differ by less count as equal. They sum to 1. */
#define TAP_ROUNDING 1e-10

/* A kernel of that reach has room for a window. */
G_STATIC_ASSERT (2 * MOST_REACH / GCF_QUAD < GCF_CELL_MOST_QUADS);
G_STATIC_ASSERT (MOST_REACH % GCF_QUAD == 0 && sizeof (GcfTapRow) == GCF_QUAD * sizeof (gfloat));
G_STATIC_ASSERT ((GCF_CELL_MOST_QUADS + 1) * GCF_QUAD * (2 * MOST_REACH + 1) +
        (GCF_CELL + (GCF_CELL_MOST_QUADS | 1) * GCF_QUAD) * (GCF_CELL + 2 * MOST_REACH) <=
    GCF_CELL_ROOM);

static gint
farthest_of (GcfSpan span)
{
  return MAX (span.before, span.after);
}

/* With its few layers, their planes and their smaller kernels, a sample takes about the products
 * that the whole kernel would. */
gdouble
gcf_price_cells (const GcfDefocusTerms *terms)
{
  const GcfTaps *whole = gcf_kernel_get_taps (terms->kernel);
  gdouble n_samples = 0;

  for (gint layer = gcf_defocus_kernel_count_layers (terms->kernel); layer > 0; layer--) {
    const GcfTaps *taps = gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (terms->kernel, layer));

    if (MAX (farthest_of (gcf_taps_reach_x (taps)), farthest_of (gcf_taps_reach_y (taps))) >
        MOST_REACH)
      return INFINITY;
  }
  for (const GcfBank *bank = terms->banks; bank < terms->banks + terms->n_banks; bank++)
    n_samples += (gdouble) bank->n_colours / (1 << (bank->halvings_x + bank->halvings_y));
  return n_samples * (whole->width * whole->height + TAPS_BESIDES) *
      gcf_engine_get_backend (terms->engine)->rates.product;
}

static gboolean
is_same_upside_down (const GcfTaps *taps)
{
  for (gint y = 0; y < taps->height / 2; y++) {
    const gdouble *row = gcf_taps_row (taps, 0, y);
    const gdouble *twin = gcf_taps_row (taps, 0, taps->height - 1 - y);

    for (gint x = 0; x < taps->width; x++) {
      if (fabs (row[x] - twin[x]) > TAP_ROUNDING)
        return FALSE;
    }
  }
  return TRUE;
}

/* An odd pitch puts neighbouring rows in different banks of shared memory. */
static GcfCellKernel
measure_windows (const GcfTaps *taps)
{
  const GcfSpan reach = gcf_taps_reach_x (taps);
  GcfCellKernel kernel = { .left = round_up (reach.before, GCF_QUAD),
    .top = gcf_taps_reach_y (taps).before,
    .height = GCF_CELL + taps->height - 1 };

  kernel.pitch = ((kernel.left + reach.after + GCF_CELL) / GCF_QUAD + 1) | 1;
  kernel.spacing = MAX (kernel.pitch * kernel.height, GCF_CELL_PARTS * GCF_CELL_SUMS / GCF_QUAD);
  return kernel;
}

/* Appends @taps to @floats, as GcfCellKernel describes. */
static GcfCellKernel
arrange_taps (const GcfTaps *taps, GArray *floats)
{
  GcfCellKernel kernel = measure_windows (taps);
  const gint last_column = kernel.left + gcf_taps_reach_x (taps).after;
  GcfTapRow rows[2 * MOST_REACH + 1];

  kernel.first = (gint) floats->len / GCF_QUAD;
  kernel.paired = is_same_upside_down (taps);
  for (gint y = 0; y < (kernel.paired ? (taps->height + 1) / 2 : taps->height); y++) {
    const gint twin = taps->height - 1 - y;
    const gdouble part = kernel.paired && twin == y ? 0.5 : 1;
    gfloat weights[GCF_CELL_MOST_QUADS][GCF_QUAD] = { { 0 } };
    gint start = GCF_CELL_MOST_QUADS, end = 0;

    for (gint x = 0; x < taps->width; x++) {
      const gint quad = (last_column - x) / GCF_QUAD;
      const gfloat weight = (gfloat) (part * gcf_taps_row (taps, 0, twin)[x]);

      weights[quad][(last_column - x) % GCF_QUAD] = weight;
      if (weight != 0) {
        start = quad;
        end = MAX (end, quad + 1);
      }
    }
    if (start < end) {
      rows[kernel.n_rows++] = (GcfTapRow){ kernel.n_quads, end - start, y * kernel.pitch + start,
        twin * kernel.pitch + start };
      g_array_append_vals (floats, weights + start, GCF_QUAD * (end - start));
      kernel.n_quads += end - start;
    }
  }
  g_array_append_vals (floats, rows, GCF_QUAD * kernel.n_rows);
  kernel.n_quads += kernel.n_rows;
  kernel.n_windows = (GCF_CELL_ROOM / GCF_QUAD - kernel.n_quads) / kernel.spacing;
  return kernel;
}

static gboolean
add_kernels (GcfBank *bank, GcfKernel *kernel, GArray *kernels, GArray *floats, GError **error)
{
  bank->first_kernel = (gint) kernels->len;
  for (gint layer = 1; layer <= gcf_defocus_kernel_count_layers (kernel); layer++) {
    g_autoptr (GcfTaps) taps =
        gcf_taps_for_channel (gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (kernel, layer)),
            bank->plane, bank->halvings_x, bank->halvings_y, error);

    if (!taps)
      return FALSE;

    const GcfCellKernel arranged = arrange_taps (taps, floats);
    g_array_append_val (kernels, arranged);
    bank->reach_x = MAX (bank->reach_x, farthest_of (gcf_taps_reach_x (taps)));
    bank->reach_y = MAX (bank->reach_y, farthest_of (gcf_taps_reach_y (taps)));
  }
  return TRUE;
}

gboolean
gcf_cell_plan_make (GcfCellPlan *plan, const GcfDefocusTerms *terms, GError **error)
{
  g_autoptr (GArray) kernels = g_array_new (FALSE, FALSE, sizeof (GcfCellKernel));
  g_autoptr (GArray) floats = g_array_new (FALSE, TRUE, sizeof (gfloat));
  GcfCellArguments *arguments = &plan->arguments;

  *arguments = (GcfCellArguments){ .n_fields = terms->layout.n_fields, .n_banks = terms->n_banks };
  plan->n_items = 0;
  for (gint i = 0; i < terms->n_banks; i++) {
    const GcfChannel *channel = &terms->layout.channels[terms->banks[i].first];
    GcfBank *bank = &arguments->banks[i];

    *bank = terms->banks[i];
    bank->first_item = plan->n_items;
    bank->n_across = divide_up (channel->width, GCF_CELL);
    plan->n_items += bank->n_across * divide_up (channel->height, GCF_CELL);
    if (!add_kernels (bank, terms->kernel, kernels, floats, error))
      return FALSE;
  }

  gcf_table_start (&plan->table);
  const GcfList kernel_list = gcf_table_add (&plan->table, kernels);
  const GcfList float_list = gcf_table_add (&plan->table, floats);
  if (!gcf_table_send (&plan->table, terms->engine, error))
    return FALSE;
  arguments->kernels = gcf_table_find (&plan->table, kernel_list);
  arguments->taps = gcf_table_find (&plan->table, float_list);
  return TRUE;
}

gint
gcf_cell_choose_ground (const GcfLens *lens)
{
  const gfloat end = lens->nearest > -lens->farthest ? lens->nearest : lens->farthest;

  return end == rintf (end) && end - floorf (lens->farthest) < GCF_LAST_LAYER_BIT ? (gint) end : 0;
}

void
gcf_job_lay_cells (GcfJob *job, const GcfCellPlan *plan, const GcfLens *lens, gint ground,
    GcfOperand *frame, GcfOperand *places, GcfOperand *cells, GcfOperand *result)
{
  GcfCellArguments arguments = plan->arguments;

  arguments.first_layer = (gint) floorf (lens->farthest);
  arguments.last_layer = (gint) ceilf (lens->nearest);
  arguments.ground = ground != 0 ? (GcfLayerSet) 1 << (ground - arguments.first_layer) : 0;
  gcf_job_for_items (job, &gcf_layer_cell_function, &arguments,
      GCF_IMAGES (frame, places, cells, result), plan->n_items);
}
