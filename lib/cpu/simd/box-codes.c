#include "lib/cpu/simd/box-codes.h"

#define ROWS CODE_SUMS_ROWS

/* How a sample sits in its word, which may hold other components' too. */
typedef struct {
  gint step, shift;
  guint32 max_code;
} Stored;

gboolean
gcf_box_reads_codes (const GcfLayout *layout, const GcfGroup *group)
{
  const GcfFormat *format = &layout->format;

  for (gint i = 0; i < group->n_channels; i++) {
    const GcfComponent *where = &format->components[layout->channels[group->channels[i]].component];
    const gint start = where->offset - where->offset % where->step;

    if ((where->step != 1 && where->step != 2 && where->step != 4) ||
        start + where->width * where->step > format->row_bytes[where->plane])
      return FALSE;
  }
  return gcf_layout_is_plain (layout) && layout->border != GCF_BORDER_CONSTANT &&
      (format->type == GCF_SAMPLE_U8 || format->type == GCF_SAMPLE_U16) && group->width >= LANES;
}

static const GcfComponent *
component_of (const CodeSums *self)
{
  return &self->pixels->layout.format.components[self->channel->component];
}

static Stored
words_of (const CodeSums *self)
{
  const GcfFormat *format = &self->pixels->layout.format;
  const gint step = component_of (self)->step, lead = component_of (self)->offset % step;
  const gint below =
      G_BYTE_ORDER == G_LITTLE_ENDIAN ? lead : step - gcf_format_sample_bytes (format) - lead;

  return (Stored){ step, 8 * below + (format->type == GCF_SAMPLE_U8 ? 0 : format->shift),
    format->max_code };
}

/* The first word of the row that stands at @y, which may be anywhere. */
static const guint8 *
row_at (const CodeSums *self, gint y)
{
  const GcfLayout *layout = &self->pixels->layout;
  const GcfChannel *channel = self->channel;

  return gcf_sample_address (layout, &self->pixels->source, channel->component, channel->field, 0,
             gcf_border_index (layout->border, y, channel->height)) -
      component_of (self)->offset % component_of (self)->step;
}

VEC_INLINE Ints
load_codes (Stored words, const guint8 *row, gsize x)
{
  const Bits bits = bits_load (row + x * words.step, words.step);

  return (Ints) (words.step == 1 ? bits : bits >> words.shift & words.max_code);
}

/* Tells the compiler the step. */
VEC_INLINE Stored
with_step (Stored words, gint step)
{
  words.step = step;
  return words;
}

/* Here and below, the last vector of a row overlaps the one before, so as not to pass the end. */
VEC_INLINE void
add_row (Stored words, Ints *sums, const guint8 *row, gsize width)
{
  UNROLLED_BY_FOUR
  for (gsize x = 0; x < width - LANES; x += LANES)
    *sums++ += load_codes (words, row, x);
  *sums += load_codes (words, row, width - LANES);
}

void
gcf_code_sums_start (CodeSums *self, const GcfPixels *pixels, gint channel, const GcfBoxSide *side,
    gint top, gdouble largest, Ints *sums)
{
  const GcfFormat *format = &pixels->layout.format;
  const GcfComponent *where = &format->components[pixels->layout.channels[channel].component];
  const gdouble room = largest / format->max_code / gcf_box_side_magnitude (side);
  const gfloat scale = side->rim == 0 && room >= 1 ? 1 : (gfloat) room;

  *self = (CodeSums){ 1.0 / scale / where->range,
    -(gdouble) where->black / where->range * gcf_box_side_sum (side), scale, pixels,
    &pixels->layout.channels[channel], side, top, sums };

  const Stored words = words_of (self);
  const gint width = self->channel->width;

  memset (sums, 0, divide_up (width, LANES) * sizeof *sums);
  for (gint y = top - 1; y < top - 1 + side->length; y++) {
    if (words.step == 1)
      add_row (with_step (words, 1), sums, row_at (self, y), width);
    else if (words.step == 2)
      add_row (with_step (words, 2), sums, row_at (self, y), width);
    else
      add_row (with_step (words, 4), sums, row_at (self, y), width);
  }
}

/* One step down the frame. */
typedef struct {
  GcfBoxSide side;
  gfloat scale;
  gboolean rounds; /* or else the sums are the results */

  /* The first row's run ends with entering[0], and follows leaving[GCF_BOX_MAX_RIM - 1]. */
  const guint8 *entering[ROWS + GCF_BOX_MAX_RIM], *leaving[ROWS + GCF_BOX_MAX_RIM - 1];
  gssize ahead; /* bytes from a row to the one that the next step most likely has in its place */
} Step;

VEC_INLINE void
slide_vector (Stored words, const Step *step, Ints *sums, gint32 *lines, gsize pitch, gsize x)
{
  Ints sum = *sums;

  UNROLLED
  for (gint row = 0; row < ROWS; row++) {
    const guint8 *const *entering = step->entering + row;
    const guint8 *const *leaving = step->leaving + row + GCF_BOX_MAX_RIM - 1;

    sum += load_codes (words, *entering, x) - load_codes (words, *leaving, x);

    Vec total = vec_from_ints (sum);
    UNROLLED
    for (gint i = 0; i < GCF_BOX_MAX_RIM; i++) {
      if (i < step->side.rim) {
        total += step->side.before[i] * vec_from_ints (load_codes (words, leaving[-i], x));
        total += step->side.after[i] * vec_from_ints (load_codes (words, entering[i + 1], x));
      }
    }
    vec_store (
        lines + row * pitch + x, (Vec) (step->rounds ? vec_round (total * step->scale) : sum));
  }
  *sums = sum;
}

/* Constants for @rim and @rounds give the commonest boxes loops of their own. */
VEC_INLINE void
slide_rows (const CodeSums *self, Stored words, Step step, gint rim, gboolean rounds, gint32 *lines,
    gsize pitch)
{
  const gsize last = self->channel->width - LANES, line_words = GCF_CACHE_LINE / words.step;
  Ints *sums = self->sums;
  gsize x = 0;

  step.side.rim = rim;
  step.rounds = rounds;
  while (x + line_words <= last) {
    UNROLLED
    for (gint row = 0; row < ROWS; row++) {
      gcf_prefetch (step.entering[row + rim] + x * words.step, step.ahead, 1);
      gcf_prefetch (step.leaving[row + GCF_BOX_MAX_RIM - 1] + x * words.step, step.ahead, 1);
    }
    UNROLLED_BY_FOUR
    for (gsize i = 0; i < line_words / LANES; i++, x += LANES)
      slide_vector (words, &step, sums++, lines, pitch, x);
  }
  for (; x < last + LANES; x += LANES)
    slide_vector (words, &step, sums++, lines, pitch, MIN (x, last));
}

VEC_INLINE void
slide (const CodeSums *self, Stored words, const Step *step, gint32 *lines, gsize pitch)
{
  if (step->side.rim == 0 && step->scale == 1)
    slide_rows (self, words, *step, 0, FALSE, lines, pitch);
  else if (step->side.rim == 1)
    slide_rows (self, words, *step, 1, TRUE, lines, pitch);
  else
    slide_rows (self, words, *step, step->side.rim, TRUE, lines, pitch);
}

void
gcf_code_sums_next (CodeSums *self, gint32 *lines, gsize pitch)
{
  const gssize stride = self->pixels->source.stride[component_of (self)->plane];
  const Stored words = words_of (self);
  Step step = { *self->side, self->scale, .ahead = stride * self->pixels->layout.n_fields * ROWS };

  for (gint i = 0; i < ROWS + GCF_BOX_MAX_RIM; i++)
    step.entering[i] = row_at (self, self->top + self->side->length - 1 + i);
  for (gint i = 0; i < ROWS + GCF_BOX_MAX_RIM - 1; i++)
    step.leaving[i] = row_at (self, self->top - GCF_BOX_MAX_RIM + i);

  if (words.step == 1)
    slide (self, with_step (words, 1), &step, lines, pitch);
  else if (words.step == 2)
    slide (self, with_step (words, 2), &step, lines, pitch);
  else
    slide (self, with_step (words, 4), &step, lines, pitch);
  self->top += ROWS;
}
