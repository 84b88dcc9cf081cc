#include "lib/jobs/match/private.h"

/* Levels are made to be codes less the middle one, which halves the rounding errors. Y and grey are
 * taken by themselves. */
static GcfFormat
as_centred_codes (GcfFormat format)
{
  for (gint i = 0; i < gcf_format_n_colours (&format); i++) {
    format.components[i].black =
        format.type == GCF_SAMPLE_F32 ? 0 : (gfloat) (format.max_code + 1) / 2;
    format.components[i].range = 1;
  }
  if (format.model != GCF_MODEL_RGB) {
    format.model = GCF_MODEL_GRAY;
    format.n_planes = 1; /* so that chroma is not uploaded */
  }
  format.extra = GCF_EXTRA_NONE;
  return format;
}

/* Only the windows that leave the frame wrap around, so the forms need no padding. */
void
gcf_luma_init (GcfLuma *luma, const GcfFormat *format, GcfFastLength fast_length)
{
  const GcfFormat source = as_centred_codes (*format);

  luma->source = gcf_form_new_plain (&source, fast_length);
  if (source.model == GCF_MODEL_GRAY && source.type != GCF_SAMPLE_F32) {
    luma->form = gcf_form_ref (luma->source);
    return;
  }

  GcfFormat computed = gcf_format_grey (format->width, format->height);
  computed.max_code = G_MAXUINT16;
  computed = as_centred_codes (computed);
  luma->form = gcf_form_new_plain (&computed, fast_length);
}

void
gcf_luma_clear (GcfLuma *luma)
{
  g_clear_pointer (&luma->source, gcf_form_unref);
  g_clear_pointer (&luma->form, gcf_form_unref);
}

gboolean
gcf_job_run_for_spreads (GcfJob *job, GcfOperand *image, GcfSpread *spreads, GError **error)
{
  const GcfLayout *layout = &image->form->layout;
  const gint n_bands = divide_up (layout->format.height, GCF_RANGE_BAND);
  const gint n_items = layout->n_channels * n_bands;
  g_autofree GcfRange *bands = g_new (GcfRange, n_items);
  GcfOperand *ranges = gcf_job_new_buffer (job, n_items * sizeof *bands);

  gcf_job_for_items (job, &gcf_range_function, &(GcfRangeArguments){ .n_bands = n_bands },
      GCF_IMAGES (image, ranges), n_items);
  gcf_job_read (job, ranges, bands, n_items * sizeof *bands);
  if (!gcf_job_run (job, error))
    return FALSE;

  for (gint i = 0; i < layout->n_channels; i++) {
    GcfRange all = { G_MININT, G_MININT };

    for (gint band = i * n_bands; band < (i + 1) * n_bands; band++)
      all = (GcfRange){ MAX (all.below, bands[band].below), MAX (all.above, bands[band].above) };

    const gdouble low = -gcf_value_of_rank (all.below), high = gcf_value_of_rank (all.above);
    const gfloat middle = (gfloat) ((low + high) / 2);
    spreads[i] = (GcfSpread){ middle, (gfloat) MAX (high - middle, middle - low) };
  }
  return TRUE;
}

static gfloat
weight_of (const GcfFormat *format, gint colour)
{
  const gfloat weights[] = { format->kr, 1 - format->kr - format->kb, format->kb };

  return format->model == GCF_MODEL_RGB ? weights[colour] : 1;
}

/* Straight from the frame's codes: unpacking three channels first would add a third to the time. */
static GcfOperand *
add_rgb_luma (GcfJob *job, const GcfLuma *luma, const GcfFrame *frame)
{
  static const GcfFunction *const by_step[] = { [1] = &gcf_luma_1_function,
    [2] = &gcf_luma_2_function,
    [3] = &gcf_luma_3_function,
    [4] = &gcf_luma_4_function,
    [8] = &gcf_luma_8_function };
  const GcfFormat *format = &luma->source->layout.format;
  const gint step = format->components[0].step;
  const gfloat stretch = (gfloat) (G_MAXUINT16 + 1) / (gfloat) (format->max_code + 1);
  GcfOperand *image = gcf_job_new_image (job, luma->form);
  GcfLumaArguments words = {
    .swap = format->type == GCF_SAMPLE_U16_SWAPPED ? 8 : 0,
    .max_code = format->max_code,
    .middle = format->components[0].black,
  };

  for (gint i = 0; i < 3; i++) {
    const GcfComponent *where = &format->components[i];
    const gint byte = G_BYTE_ORDER == G_LITTLE_ENDIAN ? where->offset : 3 - where->offset;

    words.words[i] = frame->planes.data[where->plane] + (step == 4 ? 0 : where->offset);
    words.strides[i] = frame->planes.stride[where->plane];
    words.shifts[i] = step == 4 ? 8 * byte : format->shift;
    words.weights[i] = stretch * weight_of (format, i);
  }
  gcf_job_pointwise (job, by_step[step], &words, GCF_IMAGES (image), NULL, 0);
  return image;
}

/* Spreads the luma that the colours' spreads allow over 16 bits. Grey stands for all three colours,
 * of which two have no weight. */
static GcfOperand *
add_float_luma (
    GcfJob *job, const GcfLuma *luma, GcfOperand *source, GcfFloatLumaArguments arguments)
{
  const GcfFormat *format = &luma->source->layout.format;
  GcfOperand *image = gcf_job_new_image (job, luma->form);
  GcfOperand *again = format->model == GCF_MODEL_GRAY ? source : NULL;
  GcfSpread *spreads = arguments.spreads;
  gdouble radius = 0;

  for (gint i = 0; i < 3; i++)
    radius += (gdouble) weight_of (format, i) * spreads[i].radius;
  for (gint i = 0; i < 3; i++) {
    if (spreads[i].radius > 0) {
      arguments.weights[i] =
          (gfloat) (G_MAXINT16 * (spreads[i].radius / radius) * weight_of (format, i));
    } else {
      spreads[i].radius = 1;
    }
  }
  gcf_job_pointwise (
      job, &gcf_float_luma_function, &arguments, GCF_IMAGES (image, source, again, again), NULL, 0);
  return image;
}

GcfJob *
gcf_luma_start_job (const GcfLuma *luma, GcfFrame *frame, GcfOperand **image, GError **error)
{
  const GcfFormat *format = &luma->source->layout.format;
  GcfJob *job = gcf_job_new (frame->engine, "match", frame->timed);

  if (format->type != GCF_SAMPLE_F32) {
    *image = gcf_operand_ref (format->model == GCF_MODEL_RGB
            ? add_rgb_luma (job, luma, frame)
            : gcf_job_unpack (job, frame, luma->source));
    return job;
  }

  g_autoptr (GcfOperand) source = gcf_operand_ref (gcf_job_unpack (job, frame, luma->source));
  GcfFloatLumaArguments arguments = { 0 };

  if (!gcf_job_run_for_spreads (job, source, arguments.spreads, error))
    return NULL;
  job = gcf_job_new (frame->engine, "match", frame->timed);
  *image = gcf_operand_ref (add_float_luma (job, luma, source, arguments));
  return job;
}
