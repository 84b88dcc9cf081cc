/* What an application finds when it maps a spectrum or a padded frame, and what cufftview shows. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>

typedef double complex Complex;

/* One entry of the layout meta. */
typedef struct {
  gint component, field, width, height, padded_width, padded_height, columns, rows;
  guint64 offset;
} Layout;

static gboolean
read_layout (GstSample *sample, gsize index, Layout *layout)
{
  GstCustomMeta *meta = sample
      ? gst_buffer_get_custom_meta (gst_sample_get_buffer (sample), "GstCufftLayoutMeta")
      : NULL;
  if (!expect (meta != NULL, "no buffer with a layout meta came out"))
    return FALSE;

  GVariant *channels = g_value_get_variant (
      gst_structure_get_value (gst_custom_meta_get_structure (meta), "channels"));
  if (!expect (index < g_variant_n_children (channels), "there is no channel %zu", index))
    return FALSE;

  g_autoptr (GVariant) entry = g_variant_get_child_value (channels, index);
  return expect (g_variant_lookup (entry, "component", "i", &layout->component) &&
          g_variant_lookup (entry, "field", "i", &layout->field) &&
          g_variant_lookup (entry, "width", "i", &layout->width) &&
          g_variant_lookup (entry, "height", "i", &layout->height) &&
          g_variant_lookup (entry, "padded-width", "i", &layout->padded_width) &&
          g_variant_lookup (entry, "padded-height", "i", &layout->padded_height) &&
          g_variant_lookup (entry, "columns", "i", &layout->columns) &&
          g_variant_lookup (entry, "rows", "i", &layout->rows) &&
          g_variant_lookup (entry, "offset", "t", &layout->offset),
      "the layout lacks a field");
}

/* A new copy of the channel's array, of @parts floats an element. */
static gfloat *
read_channel (GstSample *sample, const Layout *layout, gsize parts)
{
  const gsize count = parts * layout->columns * layout->rows;
  gfloat *values = g_new0 (gfloat, count);

  g_assert_cmpuint (gst_buffer_extract (gst_sample_get_buffer (sample), layout->offset, values,
                        count * sizeof (gfloat)),
      ==, count * sizeof (gfloat));
  return values;
}

/* The DFT by its definition, in place, of @lines runs of @length values @step apart. */
static void
transform (Complex *values, gint length, gsize step, gint lines, gsize line_step, gint sign)
{
  g_autofree Complex *roots = g_new (Complex, length);
  g_autofree Complex *line = g_new (Complex, length);

  for (gint i = 0; i < length; i++)
    roots[i] = cexp (sign * 2 * G_PI * I * i / length);
  for (gint l = 0; l < lines; l++, values += line_step) {
    for (gint i = 0; i < length; i++)
      line[i] = values[i * step];
    for (gint k = 0; k < length; k++) {
      Complex sum = 0;
      for (gint i = 0, turn = 0; i < length; i++, turn += k - (turn + k < length ? 0 : length))
        sum += line[i] * roots[turn];
      values[k * step] = sum;
    }
  }
}

static Complex *
new_dft (const Frame *frame, gboolean along_rows, gboolean along_columns)
{
  const Component *grey = &frame->components[0];
  Complex *values = g_new0 (Complex, (gsize) grey->width * grey->height);

  for (gint i = 0; i < grey->width * grey->height; i++)
    values[i] = grey->codes[i] / grey->range;
  if (along_rows)
    transform (values, grey->width, 1, grey->height, grey->width, -1);
  if (along_columns)
    transform (values, grey->height, grey->width, grey->width, 1, -1);
  return values;
}

/* Expects the first channel of @sample to be the DFT of @frame along @axes. */
static void
expect_dft (GstSample *sample, const Frame *frame, const gchar *axes)
{
  const gboolean along_rows = !g_str_equal (axes, "columns");
  const gboolean along_columns = !g_str_equal (axes, "rows");
  Layout layout = { 0 };

  if (!read_layout (sample, 0, &layout) ||
      !expect (layout.padded_width == frame->width && layout.padded_height == frame->height &&
              layout.columns == (along_rows ? frame->width / 2 + 1 : frame->width) &&
              layout.rows == (along_rows ? frame->height : frame->height / 2 + 1),
          "axes=%s gives %dx%d bins", axes, layout.columns, layout.rows))
    return;

  g_autofree Complex *wanted = new_dft (frame, along_rows, along_columns);
  g_autofree gfloat *bins = read_channel (sample, &layout, 2);
  /* A millionth of a white frame's sum, where noise makes bins of about its root. */
  const gdouble tolerance =
      1e-6 * (along_rows ? frame->width : 1) * (along_columns ? frame->height : 1);

  for (gint y = 0; y < layout.rows; y++) {
    for (gint x = 0; x < layout.columns; x++) {
      const gfloat *bin = &bins[2 * ((gsize) y * layout.columns + x)];
      const Complex right = wanted[y * frame->width + x];
      if (!expect (cabs (bin[0] + I * bin[1] - right) <= tolerance,
              "axes=%s at %dx%d: bin (%d, %d) is %g%+gi, not %g%+gi", axes, frame->width,
              frame->height, x, y, bin[0], bin[1], creal (right), cimag (right)))
        return;
    }
  }
}

static GstSample *
pull_after (const Setup *setup, const gchar *rest, const Frame *input)
{
  g_autoptr (Rig) rig =
      rig_new ("cufftforward backend=%s fusion=%s %s", setup->backend, setup->fusion, rest);

  rig_push (rig, input);
  return rig_pull_sample (rig, "out");
}

static void
test_dft (const Setup *setup)
{
  static const gchar *const axes[] = { "both", "rows", "columns" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (axes); i++) {
    g_autoptr (Frame) input = frame_new_random ("GRAY8", i % 2 ? 513 : 4, i % 2 ? 257 : 4, i);
    g_autofree gchar *settings = g_strdup_printf ("padding=none axes=%s", axes[i / 2]);
    g_autoptr (GstSample) spectrum = pull_after (setup, settings, input);

    expect_dft (spectrum, input, axes[i / 2]);
  }
}

static void
test_modulated_dft (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("FLOAT1", 31, 18, 1);
  g_autoptr (Kernel) kernel = kernel_new (3, 2, 1, (gfloat[]){ 0.5F, 0, -0.25F, 0, 0.125F, 1 });
  Filter filter = filter_of (kernel);

  filter.circular = TRUE;
  g_autoptr (Frame) filtered = reference_render (input, &filter);
  g_autoptr (GstSample) spectrum = pull_after (setup,
      "padding=none ! cufftmodulate normalize=none kernel-taps=\"0.5 0 -0.25; 0 0.125 1\"", input);
  expect_dft (spectrum, filtered, "both");
}

/* Each field of each component has its filtered levels at the start of its padded array. */
static void
test_padded_layout (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("NV12,interlace-mode=interleaved", 37, 24, 1);
  g_autoptr (Kernel) box = kernel_new_box (2);
  const Filter filter = filter_of (box);
  g_autoptr (Reference) reference = reference_new (input, &filter);
  g_autoptr (GstSample) padded =
      pull_after (setup, "! cufftmodulate shape=box radius=2 ! cufftinverse", input);
  guint seen = 0;
  Layout layout = { 0 };

  for (gsize i = 0; i < 6 && read_layout (padded, i, &layout); i++) {
    const Component *component = &input->components[layout.component];
    g_autofree gfloat *levels = read_channel (padded, &layout, 1);
    gint wrong = 0;

    seen |= 1U << (2 * layout.component + layout.field);
    g_assert_cmpint (layout.width, ==, component->width);
    g_assert_cmpint (layout.height, ==, component->height / 2);
    g_assert_cmpint (layout.columns, ==, layout.padded_width);
    g_assert_cmpint (layout.columns, >, layout.width);
    for (gint y = 0; y < layout.height; y++) {
      for (gint x = 0; x < layout.width; x++) {
        const Expected wanted =
            reference_sample (reference, layout.component, x, 2 * y + layout.field);
        const gdouble code = component->black + component->range * levels[y * layout.columns + x];
        wrong += !(fabs (code - wanted.code) < 0.01);
      }
    }
    g_assert_cmpint (wrong, ==, 0);
  }
  g_assert_cmphex (seen, ==, 0x3f);
}

static gdouble
row_gain (gdouble frequency)
{
  return 0.2 + 0.8 * exp (-pow (frequency / 0.15, 2));
}

static void
test_row_filter_as_gains (const Setup *setup)
{
  enum {
    LENGTH = 64,
    ROWS = 9
  };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "axes=rows padding=none domain=frequency");
  g_autoptr (Frame) input = frame_new_random ("FLOAT1", LENGTH, ROWS, 1);
  g_autoptr (Frame) wanted = frame_new ("FLOAT1", LENGTH, ROWS);
  g_autoptr (Kernel) gains = kernel_new (LENGTH, 1, 1, NULL);
  g_autofree Complex *values = new_dft (input, TRUE, FALSE);

  for (gint k = 0; k < LENGTH; k++) {
    gains->taps[k] = (gfloat) row_gain ((gdouble) k / LENGTH - 0.5);
    for (gint y = 0; y < ROWS; y++)
      values[y * LENGTH + (k + LENGTH / 2) % LENGTH] *= gains->taps[k];
  }
  transform (values, LENGTH, 1, ROWS, LENGTH, 1);
  for (gint i = 0; i < LENGTH * ROWS; i++)
    wanted->components[0].codes[i] = (gfloat) (creal (values[i]) / LENGTH);

  g_autoptr (GstSample) sample = kernel_to_sample (gains);
  g_object_set (rig_element (rig, "filter"), "kernel", sample, NULL);
  g_autoptr (Frame) output = rig_filter (rig, input);
  /* Finite taps round off the corners between gains, by much less than an 8-bit code. */
  expect_same_frame (output, wanted, 0.25 / 255);
}

static void
test_view (const Setup *setup)
{
  enum {
    WIDTH = 45,
    HEIGHT = 32
  };
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);
  g_autofree Complex *bins = new_dft (input, TRUE, TRUE);
  g_autoptr (GstSample) sample = pull_after (setup, "padding=none ! cufftview", input);
  g_autoptr (Frame) view = frame_new_from_sample (sample);

  if (!view || view->width != WIDTH || view->height != HEIGHT) {
    expect (FALSE, "there is no view of the frame's size");
    return;
  }
  g_assert_cmpint (GST_VIDEO_INFO_FORMAT (&view->info), ==, GST_VIDEO_FORMAT_GRAY8);
  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++) {
      const gdouble decibels = 20 * log10 (cabs (bins[y * WIDTH + x]) / (WIDTH * HEIGHT));
      const gdouble wanted = MAX (0, 255 * (1 + decibels / 120));
      const gdouble code = *frame_at (view, 0, (x + WIDTH / 2) % WIDTH, (y + HEIGHT / 2) % HEIGHT);
      if (!expect (
              fabs (code - wanted) <= 1, "bin (%d, %d) shows as %g, not %g", x, y, code, wanted))
        return;
    }
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("dft", test_dft);
  setup_add_fusions ("modulated-dft", test_modulated_dft);
  setup_add_fusions ("padded-layout", test_padded_layout);
  setup_add_fusions ("row-filter-as-gains", test_row_filter_as_gains);
  setup_add_fusions ("view", test_view);
  return setup_run ();
}
