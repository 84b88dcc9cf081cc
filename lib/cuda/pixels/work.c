#include "lib/cuda/pixels/work.h"

/* Among a lane's weights. */
#define BYTE_FOR_255 4
#define BYTE_FOR_0 5

GcfCudaWord
gcf_cuda_word_of (const GcfFormat *format)
{
  if (format->type == GCF_SAMPLE_U8)
    return GCF_CUDA_BYTES;
  return format->type == GCF_SAMPLE_F32 ? GCF_CUDA_FLOATS : GCF_CUDA_SHORTS;
}

gboolean
gcf_cuda_loads_words (const GcfLayout *layout)
{
  return layout->format.type != GCF_SAMPLE_U16_SWAPPED && gcf_layout_is_plain (layout);
}

gboolean
gcf_cuda_loads_weighted (const GcfLayout *layout)
{
  const GcfFormat *format = &layout->format;

  return layout->premultiply && format->model == GCF_MODEL_RGB && format->type == GCF_SAMPLE_U8 &&
      format->components[0].step == 4 && format->components[0].black == 0 && !layout->linear &&
      layout->threshold == 0 && layout->boost == 0;
}

gboolean
gcf_cuda_stores_words (const GcfLayout *layout)
{
  return layout->format.type != GCF_SAMPLE_U16_SWAPPED && !gcf_layout_is_coupled (layout) &&
      !layout->linear && layout->boost == 0;
}

GcfCudaWords
gcf_cuda_find_words (const GcfLayout *layout, const GcfPlanes *planes, gint component, gint field)
{
  const GcfComponent *where = &layout->format.components[component];

  if (!planes->data[where->plane])
    return (GcfCudaWords){ NULL };
  return (GcfCudaWords){ gcf_sample_address (layout, planes, component, field, 0, 0),
    (gint) planes->stride[where->plane] * layout->n_fields, where->step };
}

static GcfCudaWords
raster_words (const GcfRaster *raster)
{
  return (GcfCudaWords){ (guint8 *) raster->data, raster->pitch * (gint) sizeof (gfloat),
    sizeof (gfloat) };
}

void
gcf_cuda_work_init (GcfCudaWork *work, const GcfConvolution *convolution)
{
  const GcfLayout *layout = &convolution->pixels.layout;
  const GcfFormat *format = &layout->format;
  const GcfCudaWord word = gcf_cuda_word_of (format);

  *work = (GcfCudaWork){
    .border = convolution->input ? convolution->input->border : layout->border,
    .loads =
        convolution->input ? GCF_CUDA_FLOATS : (layout->premultiply ? GCF_CUDA_WEIGHTED : word),
    .stores = convolution->output ? GCF_CUDA_FLOATS : word,
    .mixes = !convolution->output && convolution->pixels.levels.mix != 0,
    .mask = (guint) format->max_code << format->shift,
    .max_code = (gfloat) format->max_code,
    .shift = format->shift,
  };
  if (work->loads == GCF_CUDA_WEIGHTED)
    work->middle = 32768;
  else if (word == GCF_CUDA_SHORTS)
    work->middle = (gfloat) ((format->max_code + 1) << format->shift) / 2;
}

/* From a loaded word of a component to its level. */
typedef struct {
  gdouble scale, offset;
} Units;

static Units
units_of (const GcfCudaWork *work, const GcfComponent *codes)
{
  const gdouble per_code = work->loads == GCF_CUDA_WEIGHTED ? G_MAXUINT8 : 1 << work->shift;

  return (Units){ 1 / (per_code * codes->range),
    (work->middle / per_code - codes->black) / codes->range };
}

static Units
set_input (
    const GcfCudaWork *work, GcfCudaLane *lane, const GcfConvolution *convolution, gint index)
{
  const GcfLayout *layout = &convolution->pixels.layout;
  const GcfChannel *channel = &layout->channels[index];
  const GcfComponent *codes = &layout->format.components[channel->component];
  Units units = units_of (work, codes);
  gfloat outside = channel->border;

  if (convolution->input) {
    const GcfRaster *raster = &convolution->input->rasters[index];

    lane->in = raster_words (raster);
    units = (Units){ raster->scale, 0 };
    outside = raster->outside;
  } else {
    lane->in = gcf_cuda_find_words (
        layout, &convolution->pixels.source, channel->component, channel->field);
  }
  if (work->loads == GCF_CUDA_WEIGHTED) {
    const guint weight = channel->component == GCF_COMPONENT_EXTRA
        ? BYTE_FOR_255
        : layout->format.components[GCF_COMPONENT_EXTRA].offset;

    lane->in.data -= codes->offset;
    lane->weights = 0x1111 * BYTE_FOR_0 ^ (weight ^ BYTE_FOR_0) << 4 * codes->offset;
  }
  lane->in_scale = (gfloat) units.scale;
  lane->in_offset = (gfloat) units.offset;
  lane->outside = (gfloat) ((outside - units.offset) / units.scale);
  return units;
}

/* @result gives a result in channel units. */
static void
set_target (const GcfCudaWork *work, GcfCudaLane *lane, const GcfPixels *pixels,
    const GcfChannel *channel, Units result)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfLevels *levels = &pixels->levels;
  const GcfComponent *codes = &layout->format.components[channel->component];
  const Units original = units_of (work, codes);
  const gdouble top = work->stores == GCF_CUDA_FLOATS ? 1 : work->max_code;
  const gdouble offset = levels->gain * result.offset + levels->mix * original.offset +
      (gcf_layout_is_chroma (layout, channel->component) ? 0 : levels->bias);

  lane->out = gcf_cuda_find_words (layout, &pixels->target, channel->component, channel->field);
  lane->original =
      gcf_cuda_find_words (layout, &pixels->source, channel->component, channel->field);
  if (gcf_layout_copies_extra (layout)) {
    lane->extra_in =
        gcf_cuda_find_words (layout, &pixels->source, GCF_COMPONENT_EXTRA, channel->field);
    lane->extra_out =
        gcf_cuda_find_words (layout, &pixels->target, GCF_COMPONENT_EXTRA, channel->field);
  }
  lane->scale = (gfloat) (levels->gain * result.scale * codes->range / top);
  lane->mix = (gfloat) (levels->mix * original.scale * codes->range / top);
  lane->offset = (gfloat) ((codes->black + offset * codes->range) / top);
}

GcfCudaLane *
gcf_cuda_work_add (GcfCudaWork *work, const GcfConvolution *convolution, gint channel, gdouble sum)
{
  const GcfChannel *sized = &convolution->pixels.layout.channels[channel];
  GcfCudaLane *lane = &work->lanes[work->n_lanes++];
  Units result = set_input (work, lane, convolution, channel);

  lane->colour = sized->component;
  lane->width = sized->width;
  lane->height = sized->height;
  work->width = MAX (work->width, lane->width);
  work->height = MAX (work->height, lane->height);

  result.offset *= sum;
  if (convolution->output) {
    lane->out = raster_words (&convolution->output->rasters[channel]);
    lane->scale = (gfloat) result.scale;
    lane->offset = (gfloat) result.offset;
  } else {
    set_target (work, lane, &convolution->pixels, sized, result);
  }
  return lane;
}
