#include "lib/jobs/match-luma.h"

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

GcfSpread
gcf_spread_of_range (GcfRange range)
{
  const gdouble low = -gcf_value_of_rank (range.below), high = gcf_value_of_rank (range.above);
  const gfloat middle = (gfloat) ((low + high) / 2);

  return (GcfSpread){ middle, (gfloat) MAX (high - middle, middle - low) };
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
  static const GcfFunction by_step[] = { [1] = GCF_FUNCTION_LUMA_1,
    [2] = GCF_FUNCTION_LUMA_2,
    [3] = GCF_FUNCTION_LUMA_3,
    [4] = GCF_FUNCTION_LUMA_4,
    [8] = GCF_FUNCTION_LUMA_8 };
  const GcfFormat *format = &luma->source->layout.format;
  const gint step = format->components[0].step;
  const gfloat stretch = (gfloat) (G_MAXUINT16 + 1) / (gfloat) (format->max_code + 1);
  GcfOperand *image = gcf_job_new_image (job, luma->form);
  GcfLumaArguments cells = {
    .swap = format->type == GCF_SAMPLE_U16_SWAPPED ? 8 : 0,
    .max_code = format->max_code,
    .middle = format->components[0].black,
  };

  for (gint i = 0; i < 3; i++) {
    const GcfComponent *where = &format->components[i];
    const gint byte = G_BYTE_ORDER == G_LITTLE_ENDIAN ? where->offset : 3 - where->offset;

    cells.cells[i] = frame->planes.data[where->plane] + (step == 4 ? 0 : where->offset);
    cells.strides[i] = frame->planes.stride[where->plane];
    cells.shifts[i] = step == 4 ? 8 * byte : format->shift;
    cells.weights[i] = stretch * weight_of (format, i);
  }
  gcf_job_pointwise (job, by_step[step], &(GcfArguments){ .luma_1 = cells },
      (GcfOperand *[]){ image, NULL }, NULL, 0);
  return image;
}

/* Spreads the luma that the colours' @ranges allow over 16 bits. Grey stands for all three colours,
 * of which two have no weight. */
static GcfOperand *
add_float_luma (GcfJob *job, const GcfLuma *luma, GcfOperand *source, const GcfRange ranges[3])
{
  const GcfFormat *format = &luma->source->layout.format;
  GcfOperand *image = gcf_job_new_image (job, luma->form);
  GcfOperand *again = format->model == GCF_MODEL_GRAY ? source : NULL;
  GcfArguments arguments = { .float_luma.weights = { 0 } };
  GcfSpread *spreads = arguments.float_luma.spreads;
  gdouble radius = 0;

  for (gint i = 0; i < 3; i++) {
    spreads[i] = gcf_spread_of_range (ranges[i]);
    radius += (gdouble) weight_of (format, i) * spreads[i].radius;
  }
  for (gint i = 0; i < 3; i++) {
    if (spreads[i].radius > 0) {
      arguments.float_luma.weights[i] =
          (gfloat) (G_MAXINT16 * (spreads[i].radius / radius) * weight_of (format, i));
    } else {
      spreads[i].radius = 1;
    }
  }
  gcf_job_pointwise (job, GCF_FUNCTION_FLOAT_LUMA, &arguments,
      (GcfOperand *[]){ image, source, again, again, NULL }, NULL, 0);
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
  GcfRange ranges[3] = { 0 };

  for (gint i = 0; i < gcf_format_n_colours (format); i++)
    gcf_job_find_range (job, source, i, &ranges[i]);
  if (!gcf_job_run (job, error))
    return NULL;
  job = gcf_job_new (frame->engine, "match", frame->timed);
  *image = gcf_operand_ref (add_float_luma (job, luma, source, ranges));
  return job;
}
