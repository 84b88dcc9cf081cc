#include "lib/jobs/defocus-tiles.h"

#include "lib/jobs/defocus-kernel.h"
#include "lib/kernel/reach.h"

/* Past this, transforms are faster for a map with many layers. */
#define MOST_REACH 24

/* Taps that differ by less count as equal. They sum to 1. */
#define TAP_ROUNDING 1e-10

/* A kernel of that reach has room for a window. */
#define MOST_QUADS GCF_TILE_MOST_QUADS
G_STATIC_ASSERT (2 * MOST_REACH / GCF_QUAD < MOST_QUADS);
G_STATIC_ASSERT (MOST_REACH % GCF_QUAD == 0 && sizeof (GcfTapRow) == GCF_QUAD * sizeof (gfloat));
G_STATIC_ASSERT ((MOST_QUADS + 1) * GCF_QUAD * (2 * MOST_REACH + 1) +
        (GCF_TILE_SIDE + (MOST_QUADS | 1) * GCF_QUAD) * (GCF_TILE_SIDE + 2 * MOST_REACH) <=
    GCF_TILE_ROOM);

static gint
farthest_of (GcfSpan span)
{
  return MAX (span.before, span.after);
}

static gboolean
is_small (GcfKernel *kernel)
{
  for (gint layer = gcf_defocus_kernel_count_layers (kernel); layer > 0; layer--) {
    const GcfTaps *taps = gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (kernel, layer));

    if (MAX (farthest_of (gcf_taps_reach_x (taps)), farthest_of (gcf_taps_reach_y (taps))) >
        MOST_REACH)
      return FALSE;
  }
  return TRUE;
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
static GcfTileKernel
measure_windows (const GcfTaps *taps)
{
  const GcfSpan reach = gcf_taps_reach_x (taps);
  GcfTileKernel kernel = { .left = (reach.before + GCF_QUAD - 1) / GCF_QUAD * GCF_QUAD,
    .top = gcf_taps_reach_y (taps).before,
    .height = GCF_TILE_SIDE + taps->height - 1 };

  kernel.pitch = ((kernel.left + reach.after + GCF_TILE_SIDE) / GCF_QUAD + 1) | 1;
  kernel.spacing = MAX (kernel.pitch * kernel.height, GCF_TILE_PARTS * GCF_TILE_SUMS / GCF_QUAD);
  return kernel;
}

/* Appends @taps to @floats, as GcfTileKernel describes. */
static GcfTileKernel
arrange_taps (const GcfTaps *taps, GArray *floats)
{
  GcfTileKernel kernel = measure_windows (taps);
  const gint last_column = kernel.left + gcf_taps_reach_x (taps).after;
  GcfTapRow rows[2 * MOST_REACH + 1];

  kernel.first = (gint) floats->len / GCF_QUAD;
  kernel.paired = is_same_upside_down (taps);
  for (gint y = 0; y < (kernel.paired ? (taps->height + 1) / 2 : taps->height); y++) {
    const gint twin = taps->height - 1 - y;
    const gdouble part = kernel.paired && twin == y ? 0.5 : 1;
    gfloat weights[MOST_QUADS][GCF_QUAD] = { { 0 } };
    gint start = MOST_QUADS, end = 0;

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
  kernel.n_windows = (GCF_TILE_ROOM / GCF_QUAD - kernel.n_quads) / kernel.spacing;
  return kernel;
}

static void
find_banks (GcfTilePlan *plan, const GcfLayout *layout, gboolean coloured)
{
  GcfTileBank *bank = NULL;

  plan->arguments = (GcfTileArguments){ .n_fields = layout->n_fields };
  plan->n_items = 0;
  for (gint i = 0; i < layout->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[i];

    if (!bank || coloured || channel->field != bank->field ||
        channel->halvings_x != bank->halvings_x) {
      bank = &plan->arguments.banks[plan->arguments.n_banks++];
      *bank = (GcfTileBank){ i, 0, channel->halvings_x, channel->halvings_y, channel->field,
        .first_item = plan->n_items, .n_across = (channel->width - 1) / GCF_TILE_SIDE + 1 };
      plan->n_items += bank->n_across * ((channel->height + GCF_TILE_SIDE - 1) / GCF_TILE_SIDE);
    }
    bank->n_colours++;
  }
}

static gboolean
add_kernels (GcfTileBank *bank, GcfKernel *kernel, gint plane, GArray *kernels, GArray *floats,
    GError **error)
{
  bank->first_kernel = (gint) kernels->len;
  for (gint layer = 1; layer <= gcf_defocus_kernel_count_layers (kernel); layer++) {
    g_autoptr (GcfTaps) taps =
        gcf_taps_for_channel (gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (kernel, layer)),
            plane, bank->halvings_x, bank->halvings_y, error);

    if (!taps)
      return FALSE;

    const GcfTileKernel arranged = arrange_taps (taps, floats);
    g_array_append_val (kernels, arranged);
    bank->reach_x = MAX (bank->reach_x, farthest_of (gcf_taps_reach_x (taps)));
    bank->reach_y = MAX (bank->reach_y, farthest_of (gcf_taps_reach_y (taps)));
  }
  return TRUE;
}

gboolean
gcf_tile_plan_make (GcfTilePlan *plan, GcfEngine *engine, const GcfLayout *layout,
    GcfKernel *kernel, GError **error)
{
  const gboolean coloured =
      gcf_kernel_get_taps (kernel)->n_planes > 1 && layout->format.model != GCF_MODEL_GRAY;
  GcfTileArguments *arguments = &plan->arguments;

  plan->fits = is_small (kernel);
  if (!plan->fits)
    return TRUE;

  g_autoptr (GArray) kernels = g_array_new (FALSE, FALSE, sizeof (GcfTileKernel));
  g_autoptr (GArray) floats = g_array_new (FALSE, TRUE, sizeof (gfloat));

  find_banks (plan, layout, coloured);
  for (GcfTileBank *bank = arguments->banks; bank < arguments->banks + arguments->n_banks; bank++) {
    if (!add_kernels (bank, kernel, coloured ? layout->channels[bank->first].component : 1, kernels,
            floats, error))
      return FALSE;
  }

  gcf_table_start (&plan->table);
  const GcfList kernel_list = gcf_table_add (&plan->table, kernels);
  const GcfList float_list = gcf_table_add (&plan->table, floats);
  if (!gcf_table_send (&plan->table, engine, 0, error))
    return FALSE;
  arguments->kernels = gcf_table_find (&plan->table, kernel_list);
  arguments->taps = gcf_table_find (&plan->table, float_list);
  return TRUE;
}

void
gcf_tile_plan_clear (GcfTilePlan *plan)
{
  gcf_table_clear (&plan->table);
}

gint
gcf_tile_choose_ground (const GcfLens *lens)
{
  const gfloat end = lens->nearest > -lens->farthest ? lens->nearest : lens->farthest;

  return end == rintf (end) && end - floorf (lens->farthest) < GCF_LAST_LAYER_BIT ? (gint) end : 0;
}

void
gcf_job_lay_tiles (GcfJob *job, const GcfTilePlan *plan, const GcfLens *lens, gint ground,
    GcfOperand *frame, GcfOperand *places, GcfOperand *tiles, GcfOperand *result)
{
  GcfArguments arguments = { .layer_tile = plan->arguments };
  GcfTileArguments *own = &arguments.layer_tile;

  own->first_layer = (gint) floorf (lens->farthest);
  own->last_layer = (gint) ceilf (lens->nearest);
  own->ground = ground != 0 ? (GcfLayerSet) 1 << (ground - own->first_layer) : 0;
  gcf_job_name_path (job, GCF_PATH_DIRECT);
  gcf_job_for_items_of (job, GCF_FUNCTION_LAYER_TILE, &arguments,
      (GcfOperand *[]){ frame, places, tiles, result, NULL }, plan->n_items);
}
