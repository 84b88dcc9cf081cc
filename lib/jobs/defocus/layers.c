#include "lib/jobs/defocus/private.h"

#include "lib/jobs/defocus/stamp.h"

/* The channels that go through the layers together: those of one field, or under a colour kernel
 * one of them. */
typedef struct {
  GcfJob *job;
  const GcfDefocusPlan *plan;
  const GcfDefocusTerms *terms;
  GHashTable *stamps;
  GcfOperand *frame, *places, *result, *coverage;
  GcfLayerArguments arguments;
} Stack;

static const GcfLayout *
frame_layout (const Stack *stack)
{
  return &stack->frame->form->layout;
}

/* Floats that are only ever an image. The kernel's plane goes by a channel's component. */
static GcfLayout
empty_layout (const Stack *stack, gint width, gint height)
{
  GcfLayout layout = { gcf_format_float (width, height), frame_layout (stack)->border,
    .n_fields = 1 };

  layout.format.model = stack->terms->coloured ? GCF_MODEL_RGB : GCF_MODEL_GRAY;
  layout.format.components[1] = layout.format.components[2] = layout.format.components[0];
  return layout;
}

/* Adds a channel like the frame's number @like, as large as the format of @layout makes it. */
static void
add_channel (const Stack *stack, GcfLayout *layout, gint like)
{
  const GcfLayout *frame = frame_layout (stack);
  GcfChannel channel = frame->channels[like];
  const gint halvings_y = channel.halvings_y + 1 - frame->n_fields;
  const gint rows = ((layout->format.height - 1) >> halvings_y) + 1;

  channel.width = ((layout->format.width - 1) >> channel.halvings_x) + 1;
  channel.height = frame->n_fields == 1 ? rows : (rows + 1 - channel.field) / 2;
  channel.component = stack->terms->coloured ? channel.component : 0;
  channel.field = 0;
  layout->channels[layout->n_channels++] = channel;
}

/* Each bank's colours, if @with_colours, and then @n_weights of its weights. */
static GcfLayout
lay_out (Stack *stack, gint width, gint height, gboolean with_colours, gint n_weights)
{
  GcfLayerArguments *arguments = &stack->arguments;
  GcfLayout layout = empty_layout (stack, width, height);

  for (GcfBank *bank = arguments->banks; bank < arguments->banks + arguments->n_banks; bank++) {
    bank->first_in_layer = layout.n_channels;
    for (gint i = 0; i < (with_colours ? bank->n_colours : 0) + n_weights; i++)
      add_channel (stack, &layout, bank->first);
  }
  return layout;
}

static void
add_step (Stack *stack, const GcfFunction *function, GcfList pieces, GcfOperand *layer)
{
  stack->arguments.pieces = gcf_table_find (&stack->plan->table, pieces);
  gcf_job_for_items (stack->job, function, &stack->arguments,
      GCF_IMAGES (stack->frame, stack->places, stack->result, stack->coverage, layer),
      pieces.length * GCF_LAYER_PIECE_STRIPS);
}

/* Layers' images of every size take blocks of @room bytes, and so reuse each other's. */
static gboolean
add_blurred_layer (
    Stack *stack, const GcfLayerPlan *plan, GcfKernel *kernel, gsize room, GError **error)
{
  const GcfLayerArguments *arguments = &stack->arguments;
  const gint n_weights = arguments->is_farthest || arguments->is_nearest ? 1 : 2;
  const GcfLayout layout = lay_out (stack, plan->width, plan->height, TRUE, n_weights);
  g_autoptr (GcfForm) form = gcf_engine_new_form (stack->terms->engine, &layout, kernel, error);

  if (!form)
    return FALSE;
  form->room = room;

  GcfOperand *layer = gcf_job_new_image (stack->job, form);
  add_step (stack, &gcf_split_function, plan->split, layer);
  add_step (stack, &gcf_lay_function, plan->lay, gcf_job_filter (stack->job, layer, kernel));
  return TRUE;
}

static GcfStamp *
stamp_new (GcfTaps *taps, const GcfBank *bank, GError **error)
{
  g_autoptr (GcfTaps) own =
      gcf_taps_for_channel (taps, bank->plane, bank->halvings_x, bank->halvings_y, error);

  if (!own)
    return NULL;

  const gint pitch = own->width + GCF_STAMP_MARGIN;
  const gsize size = (gsize) pitch * own->height;
  GcfStamp *stamp = g_malloc0 (sizeof *stamp + (GCF_STAMP_MARGIN + 2 * size) * sizeof (gfloat));
  gfloat *weights = (gfloat *) (stamp + 1) + GCF_STAMP_MARGIN, *totals = weights + size;

  *stamp =
      (GcfStamp){ own->width, own->height, own->anchor_x, own->anchor_y, pitch, weights, totals };
  for (gint x = 0; x < own->width; x++) {
    gdouble total = 0;

    for (gint y = 0; y < own->height; y++) {
      total += weights[y * pitch + x] = (gfloat) gcf_taps_row (own, 0, y)[x];
      totals[y * pitch + x] = (gfloat) total;
    }
  }
  return stamp;
}

static const GcfStamp *
get_stamp (const Stack *stack, gint layer, GcfKernel *kernel, const GcfBank *bank, GError **error)
{
  gpointer key = GINT_TO_POINTER (ABS (layer) * GCF_MAX_CHANNELS + bank->first);
  GcfStamp *stamp = g_hash_table_lookup (stack->stamps, key);

  if (!stamp && (stamp = stamp_new (gcf_kernel_get_taps (kernel), bank, error)))
    g_hash_table_insert (stack->stamps, key, stamp);
  return stamp;
}

static gboolean
add_stamped_layer (Stack *stack, const GcfLayerPlan *plan, GcfKernel *kernel, GError **error)
{
  GcfStampArguments arguments = { stack->arguments };

  for (gint b = 0; b < arguments.layer.n_banks; b++) {
    arguments.stamps[b] = get_stamp (stack, plan->layer, kernel, &arguments.layer.banks[b], error);
    if (!arguments.stamps[b])
      return FALSE;
  }
  arguments.layer.pieces = gcf_table_find (&stack->plan->table, plan->lay);
  gcf_job_for_items (stack->job, &gcf_stamp_function, &arguments,
      GCF_IMAGES (stack->frame, stack->places, stack->result, stack->coverage), plan->lay.length);
  return TRUE;
}

static gsize
measure_room (Stack *stack, GcfKernel *kernel)
{
  const GcfLayout *frame = frame_layout (stack);
  const GcfTaps *taps = gcf_kernel_get_taps (kernel);
  const gint n_halos = frame->border == GCF_BORDER_CONSTANT ? 2 : 0;
  const GcfLayout layout = lay_out (stack, frame->format.width + n_halos * (taps->width + 1),
      frame->format.height + n_halos * (taps->height + 3), TRUE, 2);
  gsize room = 0;

  for (const GcfChannel *channel = layout.channels; channel < layout.channels + layout.n_channels;
       channel++)
    room += sizeof (gfloat) * (channel->width + GCF_PITCH_MULTIPLE) * channel->height;
  return room;
}

static gboolean
add_stack (Stack *stack, GcfKernel *kernel, GError **error)
{
  const GcfFormat *format = &frame_layout (stack)->format;
  const GcfDefocusPlan *plan = stack->plan;
  const gsize room = measure_room (stack, kernel);
  const GcfLayout weights = lay_out (stack, format->width, format->height, FALSE, 1);
  g_autoptr (GcfForm) form =
      gcf_form_new (&weights, GCF_AXES_BOTH, TRUE, &(GcfReach){ 0 }, NULL, NULL);
  GcfLayerArguments *arguments = &stack->arguments;

  stack->coverage = gcf_job_new_image (stack->job, form);
  add_step (stack, &gcf_begin_function, plan->begin, NULL);
  for (gint i = 0; i < plan->n_layers; i++) {
    const GcfLayerPlan *layer = &plan->layers[i];

    arguments->place = (gfloat) layer->layer;
    arguments->is_farthest = i == 0;
    arguments->is_nearest = i == plan->n_layers - 1;
    if (layer->layer == 0) {
      add_step (stack, &gcf_lay_sharp_function, layer->lay, NULL);
      continue;
    }

    GcfKernel *blur = gcf_defocus_kernel_for_layer (kernel, layer->layer);
    if (layer->stamped ? !add_stamped_layer (stack, layer, blur, error)
                       : !add_blurred_layer (stack, layer, blur, room, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gcf_job_lay_layers (GcfJob *job, const GcfDefocusPlan *plan, const GcfDefocusTerms *terms,
    GHashTable *stamps, GcfOperand *frame, GcfOperand *places, GcfOperand *result, GError **error)
{
  const gint n_fields = terms->layout.n_fields;
  const gint n_together = terms->coloured ? 1 : terms->n_banks / n_fields;
  Stack stack = { job, plan, terms, stamps, frame, places, result };

  for (gint first = 0; first < terms->n_banks; first += n_together) {
    stack.arguments = (GcfLayerArguments){ .n_fields = n_fields, .n_banks = n_together };
    memcpy (stack.arguments.banks, terms->banks + first, n_together * sizeof (GcfBank));
    if (!add_stack (&stack, terms->kernel, error))
      return FALSE;
  }
  return TRUE;
}
