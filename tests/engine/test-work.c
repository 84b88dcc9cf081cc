/* That the engine repeats no work. It is counted, never timed. */
#include "tests/backends/run.h"
#include "tests/engine/stream.h"

#define N_CHANNELS G_GINT64_CONSTANT (3)

static const gboolean fused = TRUE, unfused = FALSE;

static Stream *
new_stream (GcfBackend *backend, gconstpointer fuse)
{
  Stream *stream = stream_new (backend, "I420", 64, 48);

  stream->params.fuse = *(const gboolean *) fuse;
  return stream;
}

/* As cufftforward learns it from the chain. */
static void
expect_kernel (Stream *stream, GcfKernel *kernel)
{
  gcf_reach_add (&stream->params.reach, gcf_kernel_get_taps (kernel));
}

static Work
filter_frame (Stream *stream, GcfKernel *kernel)
{
  return stream_crop (stream, stream_modulate (stream_forward (stream), kernel));
}

/* Its slices are unlike, so that it needs spectra. */
static GcfHistory *
expect_history (Stream *stream, gint n_slices)
{
  g_autoptr (GcfKernel) slice = new_random_kernel (3, 3, 1, 0);

  expect_kernel (stream, slice);
  return new_random_history (n_slices, 3);
}

static void
assert_nothing_planned (Work work)
{
  g_assert_cmpint (work.surveys, ==, 0);
  g_assert_cmpint (work.preparations, ==, 0);
}

static void
test_animated_levels (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  g_autoptr (GcfKernel) kernel = new_random_kernel (9, 9, 1, 1);

  expect_kernel (stream, kernel);
  stream->params.unpacking.border = GCF_BORDER_CONSTANT;
  for (gint frame = 1; frame < 20; frame++) {
    const gfloat level = (gfloat) frame / 20;

    stream->params.unpacking.threshold = level;
    stream->params.unpacking.border_value = 1 - level;
    stream->params.unpacking.highlight_boost = 4 * level;
    stream->levels = (GcfLevels){ .gain = level, .bias = level, .mix = 1 - level };

    const Work work = filter_frame (stream, kernel);
    if (frame == 1)
      g_assert_cmpint (work.preparations, >, 0);
    else
      assert_nothing_planned (work);
  }
}

/* A route's error bound depends on the gain, so that is planned for by the octave. */
static void
test_rising_gain (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  g_autoptr (GcfKernel) kernel = new_random_kernel (9, 9, 1, 1);
  gint n_planned = 0;

  expect_kernel (stream, kernel);
  for (gint frame = 0; frame <= 70; frame++) {
    stream->levels.gain = 1 + (gfloat) frame / 10;
    n_planned += filter_frame (stream, kernel).surveys > 0;
  }
  g_assert_cmpint (n_planned, ==, 4);
}

static void
test_long_chain (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  g_autoptr (GPtrArray) kernels = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint32 seed = 0; seed < 70; seed++) {
    g_ptr_array_add (kernels, new_random_kernel (3, 1, 1, seed));
    expect_kernel (stream, kernels->pdata[seed]);
  }
  for (gint frame = 0; frame < 40; frame++) {
    GcfSignal *spectrum = stream_forward (stream);

    for (guint i = 0; i < kernels->len; i++)
      spectrum = stream_modulate (spectrum, kernels->pdata[i]);

    const Work work = stream_crop (stream, spectrum);
    if (frame > 0)
      assert_nothing_planned (work);
    g_assert_cmpint (work.products, ==, stream->params.fuse ? 0 : 70 * N_CHANNELS);
    g_assert_cmpint (work.forwards, ==, stream->params.fuse ? 0 : N_CHANNELS);
  }
}

static void
test_long_history (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  GcfHistory *history = expect_history (stream, 300);

  for (gint frame = 0; frame < 40; frame++) {
    const Work work = stream_crop (stream, stream_remember (stream_forward (stream), history));

    if (frame > 0)
      assert_nothing_planned (work);
    g_assert_cmpint (work.forwards, ==, N_CHANNELS);
    g_assert_cmpint (work.products, ==, 300 * N_CHANNELS);
  }
  gcf_history_free (history);
}

static void
test_weights_in_time (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  GcfHistory *history = new_random_history (300, 1);

  for (gint frame = 0; frame < 4; frame++) {
    const Work work = stream_crop (stream, stream_remember (stream_forward (stream), history));

    g_assert_cmpint (work.forwards, ==, 0);
    g_assert_cmpint (work.products, ==, 0);
  }
  gcf_history_free (history);
}

/* Without fusion each frame is transformed as YUV before anything asks for RGB. */
static void
test_colour_after_history (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  g_autoptr (GcfKernel) kernel = new_random_kernel (5, 5, 3, 1);
  GcfHistory *history = expect_history (stream, 9);

  expect_kernel (stream, kernel);
  for (gint frame = 0; frame < 20; frame++) {
    GcfSignal *sum = stream_remember (stream_forward (stream), history);
    const Work work = stream_crop (stream, stream_modulate (sum, kernel));

    if (frame > 0)
      assert_nothing_planned (work);
    g_assert_cmpint (work.forwards, ==, (stream->params.fuse ? 1 : 2) * N_CHANNELS);
  }
  gcf_history_free (history);
}

/* The padding is outgrown on the way, and the history must not be transformed again for that. */
static void
test_growth_before_history (GcfBackend *backend, gconstpointer fuse)
{
  g_autoptr (Stream) stream = new_stream (backend, fuse);
  const gint n_slices = 30;
  GcfHistory *history = new_random_history (n_slices, 1);
  gint most_forwards = 0;

  for (gint frame = -n_slices; frame < 40; frame++) {
    const gint side = 3 + 2 * (MAX (frame, 0) / 8);
    g_autoptr (GcfKernel) kernel = new_random_kernel (side, side, 1, 1);

    stream->params.reach = (GcfReach){ 0 };
    expect_kernel (stream, kernel);

    GcfSignal *spectrum = stream_modulate (stream_forward (stream), kernel);
    const Work work = stream_crop (stream, stream_remember (spectrum, history));
    most_forwards = MAX (most_forwards, work.forwards);
  }
  g_assert_cmpint (most_forwards, >, N_CHANNELS);
  g_assert_cmpint (most_forwards, <=, 5 * N_CHANNELS);
  gcf_history_free (history);
}

static GBytes *
filter_folded (GcfBackend *backend, const gchar *fold, gint n_conversions)
{
  g_setenv ("GST_CUFFT_FOLD", fold, TRUE);
  g_autoptr (Stream) stream = new_stream (backend, &fused);
  g_unsetenv ("GST_CUFFT_FOLD");

  g_autoptr (GcfKernel) kernel = new_random_kernel (3, 3, 1, 1);
  expect_kernel (stream, kernel);
  stream->levels = (GcfLevels){ .gain = 0.7F, .mix = 0.3F };

  const Work work = filter_frame (stream, kernel);
  g_assert_cmpint (work.unpacks, ==, n_conversions);
  g_assert_cmpint (work.convolutions, ==, 1);
  g_assert_cmpint (work.packs, ==, n_conversions);
  return g_bytes_new (stream->target.data[0], stream->size);
}

static void
test_folding (GcfBackend *backend, gconstpointer data)
{
  g_autoptr (GBytes) folded = filter_folded (backend, "", 0);
  g_autoptr (GBytes) apart = filter_folded (backend, "off", 1);
  const guint8 *first = g_bytes_get_data (folded, NULL), *second = g_bytes_get_data (apart, NULL);
  gint worst = 0, brightest = 0;

  for (gsize i = 0; i < g_bytes_get_size (folded); i++) {
    worst = MAX (worst, ABS (first[i] - second[i]));
    brightest = MAX (brightest, first[i]);
  }
  g_assert_cmpint (worst, <=, 1);
  g_assert_cmpint (brightest, >, 128);
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *name;
    BackendTest test;
  } tests[] = { { "animated-levels", test_animated_levels }, { "long-chain", test_long_chain },
    { "long-history", test_long_history }, { "colour-after-history", test_colour_after_history },
    { "growth-before-history", test_growth_before_history } };

  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++) {
    g_autofree gchar *unfused_name = g_strconcat (tests[i].name, "-unfused", NULL);

    add_for_backends (tests[i].name, tests[i].test, &fused);
    add_for_backends (unfused_name, tests[i].test, &unfused);
  }
  add_for_backends ("weights-in-time", test_weights_in_time, &fused);
  add_for_backends ("rising-gain", test_rising_gain, &fused);
  add_for_backends ("folding", test_folding, NULL);
  return g_test_run ();
}
