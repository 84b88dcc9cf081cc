#include "lib/jobs/defocus-layers.h"

#include "lib/jobs/defocus-stamps.h"

/* The channels that go through the layers together: those of one field, or under a colour kernel
 * one of them. */
typedef struct {
  GcfJob *job;
  const GcfDefocusPlan *plan;
  GHashTable *stamps;
  GcfFastLength fast_length;
  gboolean coloured;
  GcfOperand *frame, *places, *result, *coverage;
  GcfArguments arguments;
} Sheet;

static const GcfLayout *
frame_layout (const Sheet *sheet)
{
  return &sheet->frame->form->layout;
}

static void
find_banks (Sheet *sheet, gint first, gint n_channels)
{
  const GcfLayout *layout = frame_layout (sheet);
  GcfLayerArguments *arguments = &sheet->arguments.split;
  GcfBank *bank = NULL;

  *arguments =
      (GcfLayerArguments){ .n_fields = layout->n_fields, .field = layout->channels[first].field };
  for (gint i = first; i < first + n_channels; i++) {
    const GcfChannel *channel = &layout->channels[i];

    if (!bank || channel->halvings_x != bank->halvings_x) {
      bank = &arguments->banks[arguments->n_banks++];
      *bank = (GcfBank){ 0, channel->halvings_x, channel->halvings_y, i };
    }
    bank->n_colours++;
  }
}

/* Floats that are only ever an image. The kernel's plane goes by a channel's component. */
static GcfLayout
empty_layout (const Sheet *sheet, gint width, gint height)
{
  GcfLayout layout = { gcf_format_float (width, height), frame_layout (sheet)->border,
    .n_fields = 1 };

  layout.format.model = sheet->coloured ? GCF_MODEL_RGB : GCF_MODEL_GRAY;
  layout.format.components[1] = layout.format.components[2] = layout.format.components[0];
  return layout;
}

/* Adds a channel like the frame's number @like, as large as the format of @layout makes it. */
static void
add_channel (const Sheet *sheet, GcfLayout *layout, gint like)
{
  const GcfLayout *frame = frame_layout (sheet);
  GcfChannel channel = frame->channels[like];
  const gint halvings_y = channel.halvings_y + 1 - frame->n_fields;
  const gint rows = ((layout->format.height - 1) >> halvings_y) + 1;

  channel.width = ((layout->format.width - 1) >> channel.halvings_x) + 1;
  channel.height = frame->n_fields == 1 ? rows : (rows + 1 - channel.field) / 2;
  channel.component = sheet->coloured ? channel.component : 0;
  channel.field = 0;
  layout->channels[layout->n_channels++] = channel;
}

/* Each bank's colours, if @with_colours, and then @n_weights of its weights. */
static GcfLayout
lay_out (Sheet *sheet, gint width, gint height, gboolean with_colours, gint n_weights)
{
  GcfLayerArguments *arguments = &sheet->arguments.split;
  GcfLayout layout = empty_layout (sheet, width, height);

  for (GcfBank *bank = arguments->banks; bank < arguments->banks + arguments->n_banks; bank++) {
    bank->first_in_layer = layout.n_channels;
    for (gint i = 0; i < (with_colours ? bank->n_colours : 0) + n_weights; i++)
      add_channel (sheet, &layout, bank->first);
  }
  return layout;
}

static void
add_step (Sheet *sheet, GcfFunction function, GcfList cells, GcfOperand *layer)
{
  sheet->arguments.split.cells = gcf_table_find (&sheet->plan->table, cells);
  gcf_job_for_items_of (sheet->job, function, &sheet->arguments,
      (GcfOperand *[]){ sheet->frame, sheet->places, sheet->result, sheet->coverage, layer, NULL },
      cells.length * GCF_LAYER_CELL_STRIPS);
}

/* Layers' images of every size take blocks of @room bytes, and so reuse each other's. */
static gboolean
add_blurred_layer (
    Sheet *sheet, const GcfLayerPlan *plan, GcfKernel *kernel, gsize room, GError **error)
{
  const GcfLayerArguments *arguments = &sheet->arguments.split;
  const gint n_weights = arguments->is_farthest || arguments->is_nearest ? 1 : 2;
  const GcfLayout layout = lay_out (sheet, plan->width, plan->height, TRUE, n_weights);
  GcfReach reach = { 0 };

  gcf_reach_add (&reach, gcf_kernel_get_taps (kernel));
  g_autoptr (GcfForm) form =
      gcf_form_new (&layout, GCF_AXES_BOTH, FALSE, &reach, sheet->fast_length, error);
  if (!form)
    return FALSE;
  form->room = room;

  GcfOperand *layer = gcf_job_new_image (sheet->job, form);
  add_step (sheet, GCF_FUNCTION_SPLIT, plan->split, layer);
  add_step (sheet, GCF_FUNCTION_LAY, plan->lay,
      gcf_job_convolve (sheet->job, layer, (GcfChain){ &kernel, 1 }));
  return TRUE;
}

static const GcfStamp *
get_stamp (const Sheet *sheet, gint layer, GcfKernel *kernel, const GcfBank *bank, GError **error)
{
  const gint plane = sheet->coloured ? frame_layout (sheet)->channels[bank->first].component : 1;
  gpointer key = GINT_TO_POINTER (ABS (layer) * GCF_MAX_CHANNELS + bank->first);
  GcfStamp *stamp = g_hash_table_lookup (sheet->stamps, key);

  if (!stamp && (stamp = gcf_stamp_new (gcf_kernel_get_taps (kernel), plane, bank, error)))
    g_hash_table_insert (sheet->stamps, key, stamp);
  return stamp;
}

static gboolean
add_stamped_layer (Sheet *sheet, const GcfLayerPlan *plan, GcfKernel *kernel, GError **error)
{
  GcfArguments arguments = { .stamp.layer = sheet->arguments.split };
  GcfStampArguments *own = &arguments.stamp;

  for (gint b = 0; b < own->layer.n_banks; b++) {
    own->stamps[b] = get_stamp (sheet, plan->layer, kernel, &own->layer.banks[b], error);
    if (!own->stamps[b])
      return FALSE;
  }
  own->layer.cells = gcf_table_find (&sheet->plan->table, plan->lay);
  gcf_job_name_path (sheet->job, GCF_PATH_DIRECT);
  gcf_job_for_items_of (sheet->job, GCF_FUNCTION_STAMP, &arguments,
      (GcfOperand *[]){ sheet->frame, sheet->places, sheet->result, sheet->coverage, NULL },
      plan->lay.length);
  return TRUE;
}

static gsize
measure_room (Sheet *sheet, GcfKernel *kernel)
{
  const GcfLayout *frame = frame_layout (sheet);
  const GcfTaps *taps = gcf_kernel_get_taps (kernel);
  const gint n_halos = frame->border == GCF_BORDER_CONSTANT ? 2 : 0;
  const GcfLayout layout = lay_out (sheet, frame->format.width + n_halos * (taps->width + 1),
      frame->format.height + n_halos * (taps->height + 3), TRUE, 2);
  gsize room = 0;

  for (const GcfChannel *channel = layout.channels; channel < layout.channels + layout.n_channels;
       channel++)
    room += sizeof (gfloat) * (channel->width + GCF_PITCH_MULTIPLE) * channel->height;
  return room;
}

static gboolean
add_sheet (Sheet *sheet, GcfKernel *kernel, GError **error)
{
  const GcfFormat *format = &frame_layout (sheet)->format;
  const GcfDefocusPlan *plan = sheet->plan;
  const gsize room = measure_room (sheet, kernel);
  const GcfLayout weights = lay_out (sheet, format->width, format->height, FALSE, 1);
  g_autoptr (GcfForm) form =
      gcf_form_new (&weights, GCF_AXES_BOTH, TRUE, &(GcfReach){ 0 }, NULL, NULL);
  GcfLayerArguments *arguments = &sheet->arguments.split;

  sheet->coverage = gcf_job_new_image (sheet->job, form);
  add_step (sheet, GCF_FUNCTION_BEGIN, plan->begin, NULL);
  for (gint i = 0; i < plan->n_layers; i++) {
    const GcfLayerPlan *layer = &plan->layers[i];

    arguments->place = (gfloat) layer->layer;
    arguments->is_farthest = i == 0;
    arguments->is_nearest = i == plan->n_layers - 1;
    if (layer->layer == 0) {
      add_step (sheet, GCF_FUNCTION_LAY_SHARP, layer->lay, NULL);
      continue;
    }

    GcfKernel *blur = gcf_defocus_kernel_for_layer (kernel, layer->layer);
    if (layer->stamped ? !add_stamped_layer (sheet, layer, blur, error)
                       : !add_blurred_layer (sheet, layer, blur, room, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gcf_job_lay_layers (GcfJob *job, const GcfDefocusPlan *plan, GcfKernel *kernel, GHashTable *stamps,
    GcfOperand *frame, GcfOperand *places, GcfOperand *result, GcfFastLength fast_length,
    GError **error)
{
  const GcfLayout *layout = &frame->form->layout;
  const gboolean coloured =
      gcf_kernel_get_taps (kernel)->n_planes > 1 && layout->format.model != GCF_MODEL_GRAY;
  const gint n_together = coloured ? 1 : layout->n_channels / layout->n_fields;
  Sheet sheet = { job, plan, stamps, fast_length, coloured, frame, places, result };

  for (gint first = 0; first < layout->n_channels; first += n_together) {
    find_banks (&sheet, first, n_together);
    if (!add_sheet (&sheet, kernel, error))
      return FALSE;
  }
  return TRUE;
}
