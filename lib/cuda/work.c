#include "lib/cuda/work.h"

/* Kernels index words with 32 bits. */
static gboolean
planes_are_small (const GcfFormat *format, const GcfPlanes *planes)
{
  for (gint i = 0; i < format->n_planes; i++) {
    if (planes->stride[i] * (format->rows[i] + GCF_MAX_FIELDS) > G_MAXINT)
      return FALSE;
  }
  return TRUE;
}

static gfloat
border_code (const GcfLayout *layout, const GcfChannel *channel)
{
  const GcfComponent *codes = &layout->format.components[channel->component];

  return codes->black + channel->border * codes->range;
}

gboolean
gcf_cuda_has_words (const GcfLayout *layout)
{
  const gfloat border = border_code (layout, &layout->channels[0]);

  return (layout->format.type == GCF_SAMPLE_U8 || layout->format.type == GCF_SAMPLE_U16) &&
      gcf_layout_is_plain (layout) &&
      (layout->border != GCF_BORDER_CONSTANT || border == rintf (border));
}

void
gcf_cuda_work_init (GcfCudaWork *work, const GcfPixels *pixels, const GcfFloats *floats)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfFormat *format = &layout->format;
  const gboolean has_words = gcf_cuda_has_words (layout) &&
      planes_are_small (format, &pixels->source) && planes_are_small (format, &pixels->target);
  const gint bytes = has_words ? gcf_format_sample_bytes (format) : 0;

  *work = (GcfCudaWork){
    .pixels = *pixels,
    .to_floats = floats != NULL,
    .load_bytes = bytes,
    .store_bytes = !floats && pixels->levels.mix == 0 ? bytes : 0,
    .mask = (guint) format->max_code << format->shift,
    .middle = bytes == 2 ? (gfloat) ((format->max_code + 1) << format->shift) / 2 : 0,
    .max_code = (gfloat) format->max_code,
    .shift = format->shift,
  };
  if (floats)
    work->floats = *floats;
}

static GcfCudaWords
find_words (const GcfPixels *pixels, gint component, gint field)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *where = &layout->format.components[component];
  GcfCudaWords words = {
    .source = gcf_sample_address (layout, &pixels->source, component, field, 0, 0),
    .source_stride = (gint) pixels->source.stride[where->plane] * layout->n_fields,
    .target_stride = (gint) pixels->target.stride[where->plane] * layout->n_fields,
    .step = where->step,
  };

  if (pixels->target.data[0])
    words.target = gcf_sample_address (layout, &pixels->target, component, field, 0, 0);
  return words;
}

static GcfCudaLane *
add_lane (GcfCudaWork *work, gint index)
{
  const GcfLayout *layout = &work->pixels.layout;
  const GcfChannel *channel = &layout->channels[index];
  const GcfComponent *codes = &layout->format.components[channel->component];
  GcfCudaLane *lane = &work->lanes[work->n_lanes++];

  *lane = (GcfCudaLane){ .channel = index,
    .colour = channel->component,
    .width = channel->width,
    .height = channel->height,
    .word_scale = 1 };
  if (work->load_bytes) {
    lane->words = find_words (&work->pixels, channel->component, channel->field);
    if (gcf_layout_copies_extra (layout))
      lane->extra = find_words (&work->pixels, GCF_COMPONENT_EXTRA, channel->field);
    lane->border_word = (guint) border_code (layout, channel) << work->shift;
    lane->word_scale = ldexpf (codes->range, work->shift);
    lane->word_offset = ldexpf (codes->black, work->shift) - work->middle;
  }
  work->width = MAX (work->width, lane->width);
  work->height = MAX (work->height, lane->height);
  return lane;
}

static void
set_units (const GcfCudaWork *work, GcfCudaLane *lane, gdouble scale, gdouble offset)
{
  const GcfLayout *layout = &work->pixels.layout;
  const GcfLevels *levels = &work->pixels.levels;
  const gint component = layout->channels[lane->channel].component;
  const GcfComponent *codes = &layout->format.components[component];
  const gdouble bias = component > 0 && layout->format.model == GCF_MODEL_YUV ? 0 : levels->bias;

  lane->unit_scale = (gfloat) scale;
  lane->unit_offset = (gfloat) offset;
  if (work->store_bytes) {
    lane->code_scale = (gfloat) (levels->gain * scale * codes->range / work->max_code);
    lane->code_offset =
        (gfloat) ((codes->black + (levels->gain * offset + bias) * codes->range) / work->max_code);
  }
}

void
gcf_cuda_work_add_filtered (GcfCudaWork *work, gint channel, gdouble sum, gconstpointer prepared)
{
  GcfCudaLane *lane = add_lane (work, channel);

  lane->prepared = prepared;
  set_units (work, lane, 1.0 / lane->word_scale, -sum * lane->word_offset / lane->word_scale);
}

void
gcf_cuda_work_add_scaled (GcfCudaWork *work, gint channel, gdouble scale)
{
  set_units (work, add_lane (work, channel), scale, 0);
}
