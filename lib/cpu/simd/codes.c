#include "lib/cpu/simd/codes.h"

#include "lib/pixel/colour.h"

#define DITHER_PERIOD 8

/* Vectors along a row, after which the dither repeats. */
#define DITHER_VECTORS MAX (DITHER_PERIOD / LANES, 1)

/* How a component's codes sit in a row. A word is the step's worth of bytes that holds a sample,
 * and perhaps other components' too. Words of 1, 2 or 4 bytes are moved a vector at a time. */
typedef struct {
  GcfSampleType type;
  gint size, step; /* the bytes of a sample and of a word */
  gint lead;       /* the bytes before the sample in its word */
  gint word_shift; /* the bits below the sample in a loaded word */
  gint shift;      /* the bits below the code in a sample */
  guint32 max_code;
  gint n_words;         /* those of a row that can be moved so */
  gfloat offset, scale; /* level = (code - offset) * scale; code = value * scale + offset */
} Coding;

/* Rows of a frame that are evenly spaced, by the address of their first sample. */
typedef struct {
  guint8 *first;
  gssize stride;
  gint count;
} Rows;

/* Coding.offset for each sample of a rectangle, which dithering varies. */
typedef struct {
  Vec rows[DITHER_PERIOD][DITHER_VECTORS];
  gint row_mask;
} Offsets;

static Coding
coding_of (const GcfFormat *format, gint component)
{
  const GcfComponent *where = &format->components[component];
  const gint size = gcf_format_sample_bytes (format), step = where->step;
  const gint lead = where->offset % step;
  const gboolean fits_lane = step == 1 || step == 2 || step == 4;

  return (Coding){
    .type = format->type,
    .size = size,
    .step = step,
    .lead = lead,
    .word_shift = 8 * (G_BYTE_ORDER == G_LITTLE_ENDIAN ? lead : step - size - lead),
    .shift = format->type == GCF_SAMPLE_U8 ? 0 : format->shift,
    .max_code = format->max_code,
    .n_words = fits_lane ? (format->row_bytes[where->plane] - where->offset + lead) / step : 0,
    .offset = where->black,
    .scale = 1 / where->range,
  };
}

VEC_INLINE Bits
swap_bytes (Bits words)
{
  return (words & 0x00ff00ff) << 8 | (words >> 8 & 0x00ff00ff);
}

/* @bits have the samples @shift bits up, and anything around them. */
VEC_INLINE Vec
decode (Coding coding, Bits bits, gint shift)
{
  if (coding.type == GCF_SAMPLE_F32)
    return ((Vec) bits - coding.offset) * coding.scale;
  if (coding.type == GCF_SAMPLE_U16_SWAPPED)
    bits = swap_bytes (bits);
  if (coding.step > 1)
    bits = bits >> (shift + coding.shift) & coding.max_code;
  return (vec_from_ints ((Ints) bits) - coding.offset) * coding.scale;
}

VEC_INLINE Bits
encode (Coding coding, Vec values, Vec offsets, gint shift)
{
  const Vec codes = values * coding.scale + offsets;

  if (coding.type == GCF_SAMPLE_F32)
    return (Bits) codes;

  const Bits samples = (Bits) vec_round (vec_min (vec_max (codes, 0), (gfloat) coding.max_code))
      << (shift + coding.shift);
  return coding.type == GCF_SAMPLE_U16_SWAPPED ? swap_bytes (samples) : samples;
}

/* Tells the compiler what a plane of bytes implies, for the loops that matter most. */
VEC_INLINE Coding
as_bytes (Coding coding)
{
  coding.type = GCF_SAMPLE_U8;
  coding.size = coding.step = 1;
  coding.lead = coding.word_shift = coding.shift = 0;
  return coding;
}

/* The same for wider words of integers that need no swapping. */
VEC_INLINE gboolean
is_native (const Coding *coding)
{
  return coding->type == GCF_SAMPLE_U8 || coding->type == GCF_SAMPLE_U16;
}

VEC_INLINE Coding
as_native (Coding coding, gint step)
{
  coding.type = GCF_SAMPLE_U16;
  coding.step = step;
  return coding;
}

/* Every path goes from left to right, but visits too many rows for the processor to notice. */
VEC_INLINE void
prefetch_next (const guint8 *words, gsize n_bytes)
{
  gcf_prefetch (words, MAX (n_bytes, GCF_CACHE_LINE) + GCF_CACHE_LINE - 1, n_bytes);
}

VEC_INLINE Vec
read_vector (Coding coding, const guint8 *row, gsize x, gint step)
{
  return decode (coding, bits_load (row - coding.lead + x * step, step), coding.word_shift);
}

VEC_INLINE void
read_row (Coding coding, gint step, const guint8 *row, gsize x, gint n_vectors, Patch to)
{
  for (; n_vectors >= 4; n_vectors -= 4) {
    UNROLLED
    for (gint i = 0; i < 4; i++, x += LANES, to.data += to.vector_step)
      vec_store (to.data, read_vector (coding, row, x, step));
  }
  for (; n_vectors > 0; n_vectors--, x += LANES, to.data += to.vector_step)
    vec_store (to.data, read_vector (coding, row, x, step));
}

/* Each sample stands at two positions. */
VEC_INLINE void
read_row_doubled (Coding coding, gint step, const guint8 *row, gsize x, gint n_vectors, Patch to)
{
  for (gint i = 0; i < n_vectors; i += 2, x += (gsize) 2 * LANES) {
    const Vec evens = read_vector (coding, row, x / 2, step);
    const Vec odds = x % 2 ? read_vector (coding, row, x / 2 + 1, step) : evens;

    vec_store (patch_vector (to, i, 0), vec_zip_low (evens, odds));
    if (i + 1 < n_vectors)
      vec_store (patch_vector (to, i + 1, 0), vec_zip_high (evens, odds));
  }
}

VEC_INLINE void
read_words (Coding coding, gint step, Rows rows, gint x, gint n_vectors, gboolean doubled, Patch to)
{
  const gsize n_bytes = (gsize) n_vectors * LANES * step;

  for (gint y = 0; y < rows.count && doubled; y++) {
    prefetch_next (rows.first + y * rows.stride + (gsize) x / 2 * step, n_bytes / 2);
    read_row_doubled (
        coding, step, rows.first + y * rows.stride, x, n_vectors, patch_from (to, 0, y));
  }
  for (gint y = 0; y < rows.count && !doubled; y++) {
    prefetch_next (rows.first + y * rows.stride + (gsize) x * step, n_bytes);
    read_row (coding, step, rows.first + y * rows.stride, x, n_vectors, patch_from (to, 0, y));
  }
}

VEC_INLINE guint32
load_sample (const guint8 *address, gint size)
{
  guint16 word;
  guint32 bits;

  if (size == 1)
    return *address;
  memcpy (size == 2 ? (gpointer) &word : &bits, address, size);
  return size == 2 ? word : bits;
}

/* One vector of each row, lane by lane. */
VEC_INLINE void
read_lanes (Coding coding, gint size, Rows rows, const gint offsets[LANES], Patch to)
{
  for (gint y = 0; y < rows.count; y++) {
    const guint8 *row = rows.first + y * rows.stride;
    Bits samples = { 0 };

    UNROLLED
    for (gint lane = 0; lane < LANES; lane++)
      samples[lane] = load_sample (row + offsets[lane], size);
    vec_store (patch_vector (to, 0, y), decode (coding, samples, 0));
  }
}

/* Which samples stand at the positions of one axis. */
typedef struct {
  GcfBorder border;
  gint size;     /* in positions */
  gint halvings; /* from positions to samples */
  gint last;     /* sample; a field's last luma row may have no chroma row of its own */
} Axis;

VEC_INLINE gint
axis_sample (Axis axis, gint position)
{
  const gint inside = gcf_border_index (axis.border, position, axis.size);

  return MIN (inside >> axis.halvings, axis.last);
}

/* How many of @most positions have the samples @first, @first + @step, ... They start at @position,
 * and are a sample apart. */
VEC_INLINE gint
axis_run (Axis axis, gint position, gint most, gint *first, gint *step)
{
  const gint spacing = 1 << axis.halvings;
  gint count = 1;

  *first = axis_sample (axis, position);
  *step = axis_sample (axis, position + spacing) - *first;
  if (position >= 0 && position < axis.size && *step == 1)
    return MIN (most, MIN (divide_up (axis.size - position, spacing), axis.last + 1 - *first));
  while (count < most && axis_sample (axis, position + count * spacing) == *first + count * *step)
    count++;
  return count;
}

static void
read_rows (const Coding *coding, Axis axis, Rows rows, gint x, gint width, Patch to)
{
  /* A doubled vector loads twice the words that it uses. */
  const gint end = MIN (axis.size, axis.halvings ? 2 * coding->n_words - LANES : coding->n_words);

  for (gint done = 0; done < width;) {
    const gint at = x + done;
    const gint n_vectors = at < 0 ? 0 : MIN (divide_up (width - done, LANES), (end - at) / LANES);
    const Patch part = patch_from (to, done, 0);

    if (n_vectors <= 0) {
      gint offsets[LANES];

      for (gint lane = 0; lane < LANES; lane++)
        offsets[lane] = axis_sample (axis, at + lane) * coding->step;
      if (coding->size == 1)
        read_lanes (*coding, 1, rows, offsets, part);
      else if (coding->size == 2)
        read_lanes (*coding, 2, rows, offsets, part);
      else
        read_lanes (*coding, 4, rows, offsets, part);
    } else if (coding->step == 1) {
      read_words (as_bytes (*coding), 1, rows, at, n_vectors, axis.halvings, part);
    } else if (coding->step == 2 && is_native (coding)) {
      read_words (as_native (*coding, 2), 2, rows, at, n_vectors, axis.halvings, part);
    } else if (is_native (coding)) {
      read_words (as_native (*coding, 4), 4, rows, at, n_vectors, axis.halvings, part);
    } else if (coding->step == 2) {
      read_words (*coding, 2, rows, at, n_vectors, axis.halvings, part);
    } else {
      read_words (*coding, 4, rows, at, n_vectors, axis.halvings, part);
    }
    done += MAX (n_vectors, 1) * LANES;
  }
}

static Rows
rows_of (const GcfLayout *layout, const GcfPlanes *planes, gint component, gint field, gint y,
    gint count)
{
  return (Rows){
    .first = gcf_sample_address (layout, planes, component, field, 0, y),
    .stride =
        (gssize) planes->stride[layout->format.components[component].plane] * layout->n_fields,
    .count = count,
  };
}

/* @all are the rows from the first on. Where each stands twice, the even and the odd rows of @rect
 * are read apart, which makes long runs. */
static void
read_rect (const Coding *coding, Axis across, Axis down, Rows all, Rect rect, Patch levels)
{
  const gint spacing = 1 << down.halvings;

  for (gint phase = 0; phase < spacing; phase++) {
    for (gint y = phase; y < rect.height;) {
      gint first, step;
      const gint count =
          axis_run (down, rect.y + y, divide_up (rect.height - y, spacing), &first, &step);
      const Rows rows = { all.first + first * all.stride, all.stride * step, count };
      Patch spaced = patch_from (levels, 0, y);

      spaced.row_step *= spacing;
      read_rows (coding, across, rows, rect.x, rect.width, spaced);
      y += count * spacing;
    }
  }
}

static GcfBorder
without_constant (GcfBorder border)
{
  return border == GCF_BORDER_CONSTANT ? GCF_BORDER_REPLICATE : border;
}

void
gcf_codes_read (const GcfPixels *pixels, gint component, gint field, Rect rect, Patch levels)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *where = &layout->format.components[component];
  const Coding coding = coding_of (&layout->format, component);
  const gint sized_as = layout->to_rgb ? 0 : component;
  const GcfBorder border = without_constant (layout->border);
  const Axis across = { border, layout->format.components[sized_as].width,
    layout->to_rgb ? where->halvings_x : 0, where->width - 1 };
  const Axis down = { border, gcf_layout_field_rows (layout, sized_as, field),
    layout->to_rgb ? where->halvings_y : 0, gcf_layout_field_rows (layout, component, field) - 1 };

  read_rect (&coding, across, down, rows_of (layout, &pixels->source, component, field, 0, 0), rect,
      levels);
}

void
gcf_codes_read_raster (const GcfRaster *raster, GcfBorder border, Rect rect, Patch values)
{
  const Coding coding = { GCF_SAMPLE_F32, sizeof (gfloat), sizeof (gfloat),
    .n_words = raster->width, .scale = raster->scale };
  const Axis across = { without_constant (border), raster->width, 0, raster->width - 1 };
  const Axis down = { across.border, raster->height, 0, raster->height - 1 };
  const Rows rows = { (guint8 *) raster->data, (gssize) sizeof (gfloat) * raster->pitch };

  read_rect (&coding, across, down, rows, rect, values);
}

static void
offsets_init (
    Offsets *offsets, const GcfPixels *pixels, gint component, gint field, Rect rect, gfloat offset)
{
  const gboolean dithers = pixels->levels.dither && component != GCF_COMPONENT_EXTRA &&
      pixels->layout.format.type != GCF_SAMPLE_F32;

  offsets->row_mask = dithers ? DITHER_PERIOD - 1 : 0;
  for (gint i = 0; i < DITHER_VECTORS; i++) {
    gint32 ranks[LANES];

    offsets->rows[0][i] = vec_splat (offset);
    if (!dithers)
      continue;
    for (gint lane = 0; lane < LANES; lane++)
      ranks[lane] = gcf_dither_rank (rect.x + i * LANES + lane, 0);
    for (gint y = 0; y < DITHER_PERIOD; y++) {
      const gint row = gcf_dither_rank (0, (rect.y + y) * pixels->layout.n_fields + field);

      offsets->rows[y][i] =
          offset + GCF_DITHER_OF_RANK (vec_from_ints ((Ints) vec_load (ranks) ^ row));
    }
  }
}

VEC_INLINE Vec
offsets_at (const Offsets *offsets, guint vector, gint row)
{
  return offsets->rows[row & offsets->row_mask][vector % DITHER_VECTORS];
}

VEC_INLINE void
write_words (
    Coding coding, const Offsets *offsets, gint step, Rows rows, gint x, gint n_vectors, Patch from)
{
  const guint32 others = ~(G_MAXUINT32 >> (32 - 8 * coding.size) << coding.word_shift);

  for (gint y = 0; y < rows.count; y++) {
    guint8 *words = rows.first + y * rows.stride - coding.lead + (gsize) x * step;
    const gfloat *values = patch_vector (from, 0, y);
    const Vec even = offsets_at (offsets, 0, y), odd = offsets_at (offsets, 1, y);
    gint left = n_vectors;

    prefetch_next (words, (gsize) n_vectors * LANES * step);
    for (; step == 1 && left >= 4; left -= 4, words += (gsize) 4 * LANES) {
      Bits four[4];

      UNROLLED
      for (gint i = 0; i < 4; i++, values += from.vector_step)
        four[i] = encode (coding, vec_load (values), i % 2 ? odd : even, 0);
      bits_store_four (words, four);
    }
    for (; left > 0; left--, words += (gsize) step * LANES, values += from.vector_step) {
      Bits bits = encode (
          coding, vec_load (values), (n_vectors - left) % 2 ? odd : even, coding.word_shift);

      if (step > coding.size)
        bits |= bits_load (words, step) & others;
      bits_store (words, bits, step);
    }
  }
}

/* The samples of @rect from column @first of it on. */
VEC_INLINE void
write_lanes (
    Coding coding, const Offsets *offsets, gint size, Rows rows, Rect rect, gint first, Patch from)
{
  for (gint y = 0; y < rows.count; y++) {
    guint8 *address = rows.first + y * rows.stride + (gsize) (rect.x + first) * coding.step;

    for (gint done = first; done < rect.width; done += LANES) {
      const Bits samples = encode (coding, vec_load (patch_vector (from, done / LANES, y)),
          offsets_at (offsets, done / LANES, y), 0);

      for (gint lane = 0; lane < MIN (LANES, rect.width - done); lane++, address += coding.step) {
        const guint32 bits = samples[lane];
        const guint16 word = (guint16) bits;

        if (size == 1)
          *address = (guint8) bits;
        else
          memcpy (address, size == 2 ? (gconstpointer) &word : &bits, size);
      }
    }
  }
}

void
gcf_codes_write (const GcfPixels *pixels, gint component, gint field, Rect rect, Patch values,
    gfloat gain, gfloat bias)
{
  const GcfLayout *layout = &pixels->layout;
  const gfloat range = layout->format.components[component].range;
  const Rows rows = rows_of (layout, &pixels->target, component, field, rect.y, rect.height);
  Coding coding = coding_of (&layout->format, component);
  const gint n_vectors = CLAMP (coding.n_words - rect.x, 0, rect.width) / LANES;
  const gint done = n_vectors * LANES;
  Offsets offsets;

  coding.scale = gain * range;
  offsets_init (&offsets, pixels, component, field, rect, coding.offset + bias * range);
  if (coding.step == 1)
    write_words (as_bytes (coding), &offsets, 1, rows, rect.x, n_vectors, values);
  else if (coding.step == 2 && is_native (&coding))
    write_words (as_native (coding, 2), &offsets, 2, rows, rect.x, n_vectors, values);
  else if (coding.step == 4 && is_native (&coding))
    write_words (as_native (coding, 4), &offsets, 4, rows, rect.x, n_vectors, values);
  else if (coding.step == 2)
    write_words (coding, &offsets, 2, rows, rect.x, n_vectors, values);
  else if (coding.step == 4)
    write_words (coding, &offsets, 4, rows, rect.x, n_vectors, values);
  if (done == rect.width)
    return;
  if (coding.size == 1)
    write_lanes (coding, &offsets, 1, rows, rect, done, values);
  else if (coding.size == 2)
    write_lanes (coding, &offsets, 2, rows, rect, done, values);
  else
    write_lanes (coding, &offsets, 4, rows, rect, done, values);
}

void
gcf_codes_copy (const GcfPixels *pixels, gint component, gint field, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;
  const Coding coding = coding_of (&layout->format, component);
  const Rows from = rows_of (layout, &pixels->source, component, field, rect.y, rect.height);
  const Rows to = rows_of (layout, &pixels->target, component, field, rect.y, rect.height);
  const gssize start = (gssize) rect.x * coding.step - coding.lead;

  for (gint y = 0; y < rect.height; y++) {
    memcpy (to.first + y * to.stride + start, from.first + y * from.stride + start,
        (gsize) rect.width * coding.step);
  }
}
