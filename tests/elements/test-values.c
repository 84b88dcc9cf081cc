/* Small frames whose right results are known without the reference: the classic faults of FFT
 * filters, and the colour rules.
 *
 * GST_CUFFT_CASES may name a JSON file of more cases, in the form of those below. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#include <math.h>

static const gchar classic_faults[] =
    "[{'source': 'the hole stays in the middle', 'mode': 'convolve', 'border': 'replicate',"
    "  'frame': [[1,1,1,1,1], [1,1,1,1,1], [1,1,0,1,1], [1,1,1,1,1], [1,1,1,1,1]],"
    "  'kernel': [[1,1,1], [1,1,1], [1,1,1]],"
    "  'expected': [[9,9,9,9,9], [9,8,8,8,9], [9,8,8,8,9], [9,8,8,8,9], [9,9,9,9,9]]},"
    " {'source': 'an impulse draws the kernel', 'mode': 'convolve', 'border': 'constant',"
    "  'frame': [[0,0,0,0], [0,10,0,0], [0,0,0,0]], 'kernel': [[1,2], [3,6]],"
    "  'expected': [[10,20,0,0], [30,60,0,0], [0,0,0,0]]},"
    " {'source': 'correlation draws it turned', 'mode': 'correlate', 'border': 'constant',"
    "  'frame': [[0,0,0,0], [0,10,0,0], [0,0,0,0]], 'kernel': [[1,2], [3,6]],"
    "  'expected': [[0,0,0,0], [0,60,30,0], [0,20,10,0]]},"
    " {'source': 'no corner wraps to another', 'mode': 'convolve', 'border': 'constant',"
    "  'frame': [[0,0,0,0], [0,0,0,0], [0,0,0,70]], 'kernel': [[1,1,1], [1,1,1], [1,1,1]],"
    "  'expected': [[0,0,0,0], [0,0,70,70], [0,0,70,70]]},"
    " {'source': 'edges do not darken', 'mode': 'convolve', 'border': 'replicate',"
    "  'frame': [[200,200], [200,200]], 'kernel': [[0.2,0.2,0.2,0.2,0.2]],"
    "  'expected': [[200,200], [200,200]]},"
    " {'source': 'results are rounded', 'mode': 'convolve', 'border': 'replicate',"
    "  'frame': [[1,2,3,4,101]], 'kernel': [[0.2]], 'expected': [[0,0,1,1,20]]},"
    " {'source': 'results are clamped', 'mode': 'convolve', 'border': 'replicate',"
    "  'frame': [[0,0,200,0,0]], 'kernel': [[-1,3,-1]], 'expected': [[0,0,255,0,0]]},"
    " {'source': 'reflect repeats the edge', 'mode': 'correlate', 'border': 'reflect',"
    "  'frame': [[5,6,7,8]], 'kernel': [[1,0,0,0,0]], 'expected': [[6,5,5,6]]},"
    " {'source': 'mirror does not', 'mode': 'correlate', 'border': 'mirror',"
    "  'frame': [[5,6,7,8]], 'kernel': [[1,0,0,0,0]], 'expected': [[7,6,5,6]]},"
    " {'source': 'a long kernel wraps many times', 'mode': 'convolve', 'border': 'wrap',"
    "  'frame': [[1], [10]], 'kernel': [[1],[1],[1],[1],[1],[1],[1],[1],[1]],"
    "  'expected': [[45], [54]]}]";

/* Rows of numbers, held as a kernel whatever they stand for. */
static Kernel *
read_matrix (GVariant *entry, const gchar *key)
{
  g_autoptr (GVariant) rows = g_variant_lookup_value (entry, key, G_VARIANT_TYPE ("aad"));
  g_autoptr (GVariant) first = g_variant_get_child_value (rows, 0);
  Kernel *matrix =
      kernel_new ((gint) g_variant_n_children (first), (gint) g_variant_n_children (rows), 1, NULL);

  for (gint y = 0; y < matrix->height; y++) {
    g_autoptr (GVariant) row = g_variant_get_child_value (rows, y);
    for (gint x = 0; x < matrix->width; x++) {
      gdouble value = 0;
      g_variant_get_child (row, x, "d", &value);
      *kernel_at (matrix, 0, x, y) = (gfloat) value;
    }
  }
  return matrix;
}

static Frame *
read_frame (GVariant *entry, const gchar *key)
{
  g_autoptr (Kernel) matrix = read_matrix (entry, key);
  return frame_new_grey ("GRAY8", matrix->width, matrix->height, matrix->taps);
}

static gboolean
says (GVariant *entry, const gchar *key, const gchar *word)
{
  const gchar *value = NULL;
  return g_variant_lookup (entry, key, "&s", &value) && g_str_equal (value, word);
}

/* The cases vouch for the reference too. */
static gboolean
reference_gives (const Frame *wanted, const Frame *input, const Filter *filter)
{
  g_autoptr (Reference) reference = reference_new (input, filter);

  for (gint y = 0; y < input->height; y++)
    for (gint x = 0; x < input->width; x++)
      if (round (reference_sample (reference, 0, x, y).code) != *frame_at (wanted, 0, x, y))
        return FALSE;
  return TRUE;
}

static void
check_case (const Setup *setup, GVariant *entry)
{
  g_autofree gchar *text = g_variant_print (entry, FALSE);
  g_autoptr (Frame) input = read_frame (entry, "frame");
  g_autoptr (Frame) wanted = read_frame (entry, "expected");
  g_autoptr (Kernel) kernel = read_matrix (entry, "kernel");
  Filter filter = filter_of (kernel);

  kernel->correlate = says (entry, "mode", "correlate");
  for (Border border = 0; border < N_BORDERS; border++)
    if (says (entry, "border", border_names[border]))
      filter.border = border;
  expect (reference_gives (wanted, input, &filter), "the reference fails %s", text);

  /* Not every case suits every path, so this does not ask which one ran. */
  g_autoptr (Rig) rig = setup_new_chain (setup, &filter);
  g_autoptr (Frame) output = rig_filter (rig, input);
  if (!expect_same_frame (output, wanted, 0))
    g_test_message ("... in %s", text);
}

/* Such JSON is GVariant's text format but for the brackets and types around each value. */
static void
check_cases (const Setup *setup, const gchar *json)
{
  g_autoptr (GRegex) matrix = g_regex_new ("\\[\\s*\\[[^:]*?\\]\\s*\\]", 0, 0, NULL);
  g_autoptr (GRegex) word = g_regex_new ("([\"']):\\s*(([\"']).*?\\3)", 0, 0, NULL);
  g_autofree gchar *half = g_regex_replace (matrix, json, -1, 0, "<@aad \\0>", 0, NULL);
  g_autofree gchar *text = g_regex_replace (word, half, -1, 0, "\\1: <\\2>", 0, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) cases =
      g_variant_parse (G_VARIANT_TYPE ("aa{sv}"), text, NULL, NULL, &error);

  if (!cases) {
    expect (FALSE, "the cases cannot be read: %s", error->message);
    return;
  }
  g_assert_cmpuint (g_variant_n_children (cases), >, 0);
  for (gsize i = 0; i < g_variant_n_children (cases); i++) {
    g_autoptr (GVariant) entry = g_variant_get_child_value (cases, i);
    check_case (setup, entry);
  }
}

static void
test_classic_faults (const Setup *setup)
{
  check_cases (setup, classic_faults);
}

static void
test_cases_from_file (const Setup *setup)
{
  g_autofree gchar *json = NULL;

  if (require_variable ("GST_CUFFT_CASES") &&
      expect (g_file_get_contents (g_getenv ("GST_CUFFT_CASES"), &json, NULL, NULL),
          "GST_CUFFT_CASES names no file"))
    check_cases (setup, json);
}

static void
test_impulse (const Setup *setup)
{
  const Filter round_trip = filter_of (NULL);
  g_autoptr (Frame) input = frame_new ("FLOAT1", 513, 257);

  *frame_at (input, 0, 256, 128) = 1;
  g_autoptr (Frame) output = setup_filter (setup, input, &round_trip, STRIDES_DEFAULT);
  expect_same_frame (output, input, 1e-6);
}

static void
test_far_edges_stay_dark (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new ("GRAY16_LE", 256, 128);
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 31, 31, 1, FALSE, 1);
  const Filter filter = filter_of (kernel);
  gint lit = 0;

  for (gint y = 0; y < input->height; y++)
    for (gint x = 0; x < input->width; x++)
      *frame_at (input, 0, x, y) = x == 0 || y == 0 ? 65535 : 0;

  g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
  if (!expect_filtered (output, input, &filter))
    return;
  for (gint y = 16; y < input->height; y++)
    for (gint x = 16; x < input->width; x++)
      lit += *frame_at (output, 0, x, y) != 0;
  g_assert_cmpint (lit, ==, 0);
}

static void
check_values (const Setup *setup, const gchar *settings, const Frame *input, const Frame *wanted)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, settings);
  g_autoptr (Frame) output = rig_filter (rig, input);

  if (!expect_same_frame (output, wanted, 0))
    g_test_message ("... under %s", settings);
}

static void
test_high_pass_is_not_green (const Setup *setup)
{
  g_autoptr (Frame) grey = frame_new_flat ("I420", 16, 8, (gfloat[4]){ 126, 128, 128 });
  g_autoptr (Frame) orange = frame_new_flat ("I420", 16, 8, (gfloat[4]){ 126, 60, 190 });
  g_autoptr (Frame) black = frame_new_flat ("I420", 16, 8, (gfloat[4]){ 16, 128, 128 });

  check_values (setup, "kernel-taps=\"-1 2 -1\"", grey, black);
  check_values (setup, "kernel-taps=\"-1 2 -1\"", orange, black);
}

static void
test_gain_keeps_black (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_flat ("NV12", 16, 8, (gfloat[4]){ 16, 128, 138 });
  g_autoptr (Frame) wanted = frame_new_flat ("NV12", 16, 8, (gfloat[4]){ 16, 128, 148 });

  check_values (setup, "gain=2", input, wanted);
}

static void
test_zero_sum_kernel (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_grey ("GRAY8", 3, 1, (gfloat[]){ 0, 10, 0 });
  g_autoptr (Frame) wanted = frame_new_grey ("GRAY8", 3, 1, (gfloat[]){ 118, 148, 118 });

  check_values (
      setup, "kernel-taps=\"-1 2 -1\" border-mode=constant bias=0.50196078", input, wanted);
}

static void
test_transparent_black_does_not_darken (const Setup *setup)
{
  g_autoptr (Rig) rig =
      setup_new_convolve (setup, "kernel-taps=\"1 1\" border-mode=wrap alpha-mode=premultiply");
  g_autoptr (Frame) input = frame_new ("RGBA", 2, 1);

  for (gint c = 0; c < 4; c++)
    *frame_at (input, c, 0, 0) = 255;

  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autoptr (Frame) wanted = frame_new_flat ("RGBA", 2, 1, (gfloat[]){ 255, 255, 255, 127.5F });
  expect_same_frame (output, wanted, 0.5);
}

static void
test_mean_in_linear_light (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new ("RGB", 2, 1);
  g_autoptr (Frame) wanted = frame_new_flat ("RGB", 2, 1, (gfloat[4]){ 188, 188, 188 });

  for (gint c = 0; c < 3; c++)
    *frame_at (input, c, 0, 0) = 255;
  check_values (setup, "kernel-taps=\"1 1\" border-mode=wrap linear-light=true", input, wanted);
}

static void
test_float_is_not_clamped (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "kernel-taps=\"-1 2 -1\" border-mode=constant");
  g_autoptr (Frame) input = frame_new_grey ("FLOAT1", 3, 1, (gfloat[]){ 0, 1.2345F, 0 });
  g_autoptr (Frame) wanted =
      frame_new_grey ("FLOAT1", 3, 1, (gfloat[]){ -1.2345F, 2.469F, -1.2345F });
  g_autoptr (Frame) output = rig_filter (rig, input);

  expect_same_frame (output, wanted, 1e-5);
}

static void
test_padded_and_tight_rows (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "kernel-taps=\"1; 1\" normalize=none");
  g_autoptr (Frame) input =
      frame_new_grey ("GRAY8", 5, 2, (gfloat[]){ 1, 2, 3, 4, 5, 10, 20, 30, 40, 50 });
  g_autoptr (Frame) wanted =
      frame_new_grey ("GRAY8", 5, 2, (gfloat[]){ 11, 22, 33, 44, 55, 20, 40, 60, 80, 100 });

  for (gint tight = 0; tight < 2; tight++) {
    GstBuffer *buffer = frame_to_buffer (input, tight ? STRIDES_TIGHT : STRIDES_DEFAULT);

    g_assert_cmpuint (gst_buffer_get_size (buffer), ==, tight ? 10 : 16);
    rig_push_buffer (rig, input->caps, buffer);
    g_autoptr (Frame) output = rig_pull (rig, "out");
    expect_same_frame (output, wanted, 0);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("classic-faults", test_classic_faults);
  setup_add_paths ("cases-from-file", test_cases_from_file);
  setup_add_paths ("impulse", test_impulse);
  setup_add_paths ("far-edges-stay-dark", test_far_edges_stay_dark);
  setup_add_paths ("high-pass-is-not-green", test_high_pass_is_not_green);
  setup_add_paths ("gain-keeps-black", test_gain_keeps_black);
  setup_add_paths ("zero-sum-kernel", test_zero_sum_kernel);
  setup_add_paths ("transparent-black-does-not-darken", test_transparent_black_does_not_darken);
  setup_add_paths ("mean-in-linear-light", test_mean_in_linear_light);
  setup_add_paths ("float-is-not-clamped", test_float_is_not_clamped);
  setup_add_paths ("padded-and-tight-rows", test_padded_and_tight_rows);
  return setup_run ();
}
