#include "lib/cuda/pixels/interleaved.h"

#define VECTOR_BYTES 16

guintptr
gcf_cuda_unite_addresses (const GcfPlanes *planes)
{
  guintptr bits = 0;

  for (gint i = 0; i < GCF_MAX_PLANES; i++)
    bits |= (guintptr) planes->data[i] | planes->stride[i];
  return bits;
}

static GcfCudaSlot
describe_component (const GcfPixels *pixels, gint component, gint field, const gdouble *sums)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfFormat *format = &layout->format;
  const GcfComponent *codes = &format->components[component];
  const GcfLevels *levels = &pixels->levels;
  const gint bytes = gcf_format_sample_bytes (format), per_code = 1 << format->shift;
  const gdouble top = format->type == GCF_SAMPLE_F32 ? 1 : format->max_code;
  GcfCudaSlot slot = { -1, codes->offset / bytes, codes->step / bytes, codes->width,
    codes->halvings_x, .mix = (gfloat) (1 / (per_code * top)) };

  if (component == GCF_COMPONENT_EXTRA)
    return slot;

  const gfloat bias = gcf_layout_is_chroma (layout, component) ? 0 : levels->bias;
  slot.channel = field * gcf_format_n_colours (format) + component;
  slot.outside =
      (gfloat) per_code * (layout->channels[slot.channel].border * codes->range + codes->black);
  slot.scale = levels->gain * slot.mix;
  slot.mix *= levels->mix;
  slot.offset = (gfloat) ((codes->black * (1 - levels->gain * sums[slot.channel] - levels->mix) +
                              bias * codes->range) /
      top);
  return slot;
}

static void
add_component (GcfCudaRows *rows, const GcfLayout *layout, gint component, GcfCudaSlot slot)
{
  rows->width = MAX (rows->width, slot.first + (slot.width - 1) * slot.step + 1);
  if (rows->period == 0)
    rows->gap = slot.first + slot.width * slot.step;
  rows->height = gcf_layout_field_rows (layout, component, rows->field);
  rows->halvings_y = layout->format.components[component].halvings_y + layout->n_fields - 1;
  rows->mixes |= slot.mix != 0;
  rows->period = MAX (rows->period, slot.step);
  for (gint i = slot.first; i < GCF_MAX_COMPONENTS; i += slot.step)
    rows->slots[i] = slot;
}

void
gcf_cuda_interleaved_init (GcfCudaInterleaved *frame, const GcfPixels *pixels, const gdouble *sums)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfFormat *format = &layout->format;
  const guintptr addresses =
      gcf_cuda_unite_addresses (&pixels->source) | gcf_cuda_unite_addresses (&pixels->target);

  *frame = (GcfCudaInterleaved){
    .word = gcf_cuda_word_of (format),
    .mask = (guint) format->max_code << format->shift,
    .max_code = (gfloat) format->max_code,
    .shift = format->shift,
    .border = layout->border,
    .n_fields = layout->n_fields,
    .dithers = pixels->levels.dither,
    .is_aligned = addresses % VECTOR_BYTES == 0,
    .source = pixels->source,
    .target = pixels->target,
    .n_rows = layout->n_fields * format->n_planes,
  };
  for (gint field = 0; field < layout->n_fields; field++) {
    for (gint i = 0; i < gcf_format_n_components (format); i++) {
      GcfCudaRows *rows = &frame->rows[field * format->n_planes + format->components[i].plane];

      rows->plane = format->components[i].plane;
      rows->field = field;
      add_component (rows, layout, i, describe_component (pixels, i, field, sums));
      frame->width = MAX (frame->width, rows->width);
      frame->height = MAX (frame->height, rows->height);
    }
  }
}
