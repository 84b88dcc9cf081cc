/* A random walk of state changes, seeks, caps and properties, taken while frames are in flight.
 * Every frame that comes out must be right for settings that held while it was inside.
 * The steps follow from the seed: `--seed` repeats a walk, and `--verbose` prints it. */
#include "tests/robustness/watch.h"

#include <gst/app/app.h>

#define N_STEPS 600
#define N_KERNELS 5
#define N_GAINS 2
#define N_INPUTS 6
#define LONGEST_LINGER_US 3000

static const gdouble gains[N_GAINS] = { 1, 0.5 };

typedef struct {
  const Frame *input;
  guint kernels, gains; /* a bit for each that has held since the push */
} InFlight;

typedef enum {
  PLAIN,
  BY_REGIONS,    /* in place of the chain; together they cover the frame */
  WITH_TEMPORAL, /* equal caps mean equal inputs, so a mean over time changes nothing */
  WITH_MATCH,
  WITH_DECONVOLVE, /* its blur is one point, in a kernel of any size, so it changes nothing */
  WITH_DEFOCUS,    /* each frame is its own map, and layers of one tap change nothing */
  WITH_DENOISE,    /* it is too weak to change anything */
  WITH_STABILIZE,  /* it holds frames, but neither smooths nor zooms */
} Variant;

typedef struct {
  Rig *rig;
  Variant variant;
  Kernel *kernels[N_KERNELS];
  Frame *inputs[N_INPUTS];
  gint kernel, gain, input; /* the current ones */
  GArray *in_flight;
  gint n_checked;
} Walk;

static const gchar *
name_of (const Walk *walk, const gchar *stage)
{
  return walk->variant == BY_REGIONS ? "region" : stage;
}

static void
push (Walk *walk)
{
  const InFlight frame = { walk->inputs[walk->input], 1U << walk->kernel, 1U << walk->gain };

  walk->rig->strides = g_test_rand_int_range (0, N_STRIDES);
  rig_push (walk->rig, frame.input);
  g_array_append_val (walk->in_flight, frame);
}

static gboolean
is_explained (const Walk *walk, const Frame *output, const InFlight *frame)
{
  for (gint i = 0; i < N_KERNELS * N_GAINS; i++) {
    if (!(frame->kernels >> i / N_GAINS & 1) || !(frame->gains >> i % N_GAINS & 1))
      continue;

    Filter filter = filter_of (walk->kernels[i / N_GAINS]);
    filter.gain = gains[i % N_GAINS];
    g_autofree gchar *difference = compare_with_reference (output, frame->input, &filter);
    if (!difference)
      return TRUE;
  }
  return FALSE;
}

/* Any noise has a window that resembles a template a little, and only the best is asked for. */
static void
expect_match (GstSample *sample)
{
  const GstVideoRegionOfInterestMeta *region =
      sample ? gst_buffer_get_video_region_of_interest_meta (gst_sample_get_buffer (sample)) : NULL;

  expect (region && region->w == region->h + 1, "a frame has no match of a template's shape");
}

static void
pull_all (Walk *walk)
{
  g_assert_true (rig_set_state (walk->rig, GST_STATE_PLAYING));
  for (guint i = 0; i < walk->in_flight->len && !g_test_failed (); i++) {
    g_autoptr (GstSample) sample = rig_pull_sample (walk->rig, "out");
    g_autoptr (Frame) output = frame_new_from_sample (sample);

    if (walk->variant == WITH_MATCH)
      expect_match (sample);
    expect (output && is_explained (walk, output, &g_array_index (walk->in_flight, InFlight, i)),
        "frame %d is missing, or no settings explain it", walk->n_checked);
    walk->n_checked++;
  }
  g_array_set_size (walk->in_flight, 0);
}

/* A gap ends the clip, so that nothing is held back. */
static void
drain (Walk *walk)
{
  if ((walk->variant == WITH_TEMPORAL || walk->variant == WITH_STABILIZE) &&
      walk->in_flight->len > 0) {
    GstBuffer *gap = gst_buffer_new ();

    GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
    rig_push_buffer (walk->rig, walk->inputs[walk->input]->caps, gap);
  }
  pull_all (walk);
}

static void
change_template (Walk *walk)
{
  if (walk->variant != WITH_MATCH)
    return;

  const gint side = g_test_rand_int_range (2, 12);
  g_autoptr (Kernel) template = kernel_new_random (side + 1, side, 1, side);
  g_autoptr (GstSample) sample = kernel_to_sample (template);
  g_object_set (rig_element (walk->rig, "match"), "template", sample, NULL);
}

static void
change_blur (Walk *walk)
{
  if (walk->variant != WITH_DECONVOLVE)
    return;

  const gint reach = 4 * g_test_rand_int_range (0, 6);
  g_autoptr (Kernel) point = kernel_new (1, 2 * reach + 1, 1, NULL);

  *kernel_at (point, 0, 0, reach) = 1;
  g_autoptr (GstSample) sample = kernel_to_sample (point);
  g_object_set (rig_element (walk->rig, "deconvolve"), "kernel", sample, "iterations",
      g_test_rand_int_range (0, 8), NULL);
  rig_set (
      walk->rig, "deconvolve", g_test_rand_bit () ? "method=total-variation" : "method=wiener");
}

static void
change_caps (Walk *walk)
{
  walk->input = g_test_rand_int_range (0, N_INPUTS);
  push (walk);
}

static void
change_regions (Walk *walk)
{
  const gint x = g_test_rand_int_range (0, 90), y = g_test_rand_int_range (0, 50);
  g_autofree gchar *text =
      g_strdup_printf ("0 0 %d 99; %d -5 99 %d; %d %d 99 99", x, x, y + 5, x, y);

  if (walk->variant == BY_REGIONS) {
    g_object_set (rig_element (walk->rig, "region"), "regions", text, "feather",
        g_test_rand_double_range (0, 9), NULL);
  }
}

static void
change_kernel (Walk *walk)
{
  walk->kernel = g_test_rand_int_range (0, N_KERNELS);
  kernel_apply (walk->kernels[walk->kernel], rig_element (walk->rig, name_of (walk, "modulate")));
  for (guint i = 0; i < walk->in_flight->len; i++)
    g_array_index (walk->in_flight, InFlight, i).kernels |= 1U << walk->kernel;
}

static void
change_gain (Walk *walk)
{
  walk->gain = g_test_rand_int_range (0, N_GAINS);
  g_object_set (rig_element (walk->rig, name_of (walk, "crop")), "gain", gains[walk->gain], NULL);
  for (guint i = 0; i < walk->in_flight->len; i++)
    g_array_index (walk->in_flight, InFlight, i).gains |= 1U << walk->gain;
}

/* Once a kernel has filtered a frame, a bad successor draws a warning and leaves it in place. */
static void
try_bad_kernel (Walk *walk)
{
  push (walk);
  drain (walk);
  rig_set (walk->rig, name_of (walk, "modulate"), "anchor-x=5000");
  push (walk);
  drain (walk);

  g_autofree gchar *warning = rig_take_warning (walk->rig, RIG_TIMEOUT);
  expect_mention (warning, "anchor-x");
  change_kernel (walk);
}

static void
pause_or_play (Walk *walk)
{
  g_assert_true (
      rig_set_state (walk->rig, g_test_rand_bit () ? GST_STATE_PAUSED : GST_STATE_PLAYING));
}

static void
stop (Walk *walk)
{
  g_assert_true (rig_set_state (walk->rig, g_test_rand_bit () ? GST_STATE_READY : GST_STATE_NULL));
  g_array_set_size (walk->in_flight, 0);

  /* An appsink keeps its frames through READY. */
  GstAppSink *sink = GST_APP_SINK (rig_element (walk->rig, "out"));
  for (GstSample *kept; (kept = gst_app_sink_try_pull_sample (sink, 0));)
    gst_sample_unref (kept);
  if (walk->variant != BY_REGIONS)
    rig_set (walk->rig, "forward", g_test_rand_bit () ? "fusion=auto" : "fusion=off");
}

static void
seek (Walk *walk)
{
  pause_or_play (walk);
  g_assert_true (gst_element_seek_simple (walk->rig->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
      (gint64) (walk->rig->n_pushed * RIG_FRAME_DURATION)));
  g_array_set_size (walk->in_flight, 0);
}

static void
end_and_rewind (Walk *walk)
{
  rig_push_eos (walk->rig);
  pull_all (walk);
  g_autoptr (GstSample) surplus = rig_pull_sample (walk->rig, "out");
  g_assert_null (surplus);
  seek (walk);
}

/* So that the next step finds frames anywhere along the pipeline, not only at its start. */
static void
linger (Walk *walk)
{
  g_usleep (g_test_rand_int_range (0, LONGEST_LINGER_US));
}

static gboolean
accept_seek (GstAppSrc *source, guint64 position, gpointer data)
{
  return TRUE;
}

static const struct {
  const gchar *name;
  void (*take) (Walk *walk);
  gint weight;
} steps[] = {
  { "push", push, 8 },
  { "linger", linger, 6 },
  { "drain", drain, 4 },
  { "change caps", change_caps, 3 },
  { "change kernel", change_kernel, 4 },
  { "change regions", change_regions, 2 },
  { "change gain", change_gain, 2 },
  { "change template", change_template, 1 },
  { "change blur", change_blur, 2 },
  { "try a bad kernel", try_bad_kernel, 1 },
  { "pause or play", pause_or_play, 2 },
  { "stop", stop, 1 },
  { "seek", seek, 2 },
  { "end and rewind", end_and_rewind, 1 },
};

static void
take_step (Walk *walk)
{
  gint total = 0, chosen = 0;

  for (gint i = 0; i < (gint) G_N_ELEMENTS (steps); i++) {
    total += steps[i].weight;
    if (g_test_rand_int_range (0, total) < steps[i].weight)
      chosen = i;
  }
  if (g_test_verbose ())
    g_test_message ("%s", steps[chosen].name);
  steps[chosen].take (walk);
}

static void
take_walk (const Setup *setup, Variant variant)
{
  const gboolean matches = variant == WITH_MATCH;
  g_autofree gchar *match = g_strdup_printf (
      "! cufftmatch name=match backend=%s threshold=0 max-matches=1", setup->backend);
  g_autofree gchar *deconvolve = g_strdup_printf (
      "! queue ! cufftdeconvolve name=deconvolve backend=%s regularization=1e-8", setup->backend);
  g_autofree gchar *defocus = g_strdup_printf (
      "! tee name=t ! queue ! defocus.map t. ! queue ! cufftdefocus name=defocus backend=%s "
      "kernel-scale=0 focus=0.5 layers=3",
      setup->backend);
  g_autofree gchar *denoise =
      g_strdup_printf ("! queue ! cufftdenoise backend=%s strength=1e-5", setup->backend);
  g_autofree gchar *stabilize = g_strdup_printf (
      "! queue ! cufftstabilize backend=%s look-ahead=2 smoothing=0 zoom=1", setup->backend);
  const gchar *const endings[] = { [WITH_MATCH] = match,
    [WITH_DECONVOLVE] = deconvolve,
    [WITH_DEFOCUS] = defocus,
    [WITH_DENOISE] = denoise,
    [WITH_STABILIZE] = stabilize };
  g_autoptr (Rig) rig = variant == BY_REGIONS
      ? rig_new ("queue ! cufftregion name=region backend=%s ! queue", setup->backend)
      : rig_new ("cufftforward name=forward backend=%s fusion=%s alpha-mode=copy ! queue ! %s"
                 "cufftmodulate name=modulate ! cufftinverse ! queue ! cufftcrop name=crop %s",
            setup->backend, setup->fusion,
            variant == WITH_TEMPORAL ? "cuffttemporal kernel-taps=1|2|3|2|1 ! " : "",
            endings[variant] ? endings[variant] : "");
  g_autoptr (GArray) in_flight = g_array_new (FALSE, FALSE, sizeof (InFlight));
  GstAppSrc *source = GST_APP_SRC (rig_element (rig, "in"));
  Walk walk = {
    .rig = rig,
    .variant = variant,
    .in_flight = in_flight,
    .kernels = { kernel_new_sparse (3, 3, 1, 1), kernel_new_sparse (16, 1, 1, 2),
        kernel_new_sparse (21, 17, 1, 3), kernel_new_sparse (101, 70, 1, 4),
        kernel_new_sparse (7, 7, 3, 5) },
    .inputs = { frame_new_muted ("NV12", 64, 48, 1), frame_new_muted ("NV12", 81, 49, 2),
        frame_new_muted ("RGBA", 33, 20, 3),
        frame_new_muted ("RGB", matches ? 40 : 1, matches ? 30 : 1, 4),
        frame_new_muted (matches ? "RGBA64_LE" : "FLOAT3", 20, 31, 5),
        frame_new_muted ("I420,interlace-mode=interleaved", 32, 24, 6) },
  };

  gst_app_src_set_stream_type (source, GST_APP_STREAM_TYPE_SEEKABLE);
  gst_app_src_set_callbacks (source, &(GstAppSrcCallbacks){ .seek_data = accept_seek }, NULL, NULL);
  change_regions (&walk);
  change_kernel (&walk);
  change_template (&walk);
  change_blur (&walk);
  for (gint i = 0; i < N_STEPS && !g_test_failed (); i++)
    take_step (&walk);
  g_assert_cmpint (walk.n_checked, >, N_STEPS / 10);

  for (gint i = 0; i < N_KERNELS; i++)
    kernel_free (walk.kernels[i]);
  for (gint i = 0; i < N_INPUTS; i++)
    frame_free (walk.inputs[i]);
}

static void
test_walk (const Setup *setup)
{
  take_walk (setup, PLAIN);
}

static void
test_walk_by_regions (const Setup *setup)
{
  take_walk (setup, BY_REGIONS);
}

static void
test_walk_with_temporal (const Setup *setup)
{
  take_walk (setup, WITH_TEMPORAL);
}

static void
test_walk_with_match (const Setup *setup)
{
  take_walk (setup, WITH_MATCH);
}

static void
test_walk_with_deconvolve (const Setup *setup)
{
  take_walk (setup, WITH_DECONVOLVE);
}

static void
test_walk_with_defocus (const Setup *setup)
{
  take_walk (setup, WITH_DEFOCUS);
}

static void
test_walk_with_denoise (const Setup *setup)
{
  take_walk (setup, WITH_DENOISE);
}

static void
test_walk_with_stabilize (const Setup *setup)
{
  take_walk (setup, WITH_STABILIZE);
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  setup_add_backends ("walk", test_walk);
  setup_add_backends ("walk-by-regions", test_walk_by_regions);
  setup_add_backends ("walk-with-temporal", test_walk_with_temporal);
  setup_add_backends ("walk-with-match", test_walk_with_match);
  setup_add_backends ("walk-with-deconvolve", test_walk_with_deconvolve);
  setup_add_backends ("walk-with-defocus", test_walk_with_defocus);
  setup_add_backends ("walk-with-denoise", test_walk_with_denoise);
  setup_add_backends ("walk-with-stabilize", test_walk_with_stabilize);
  return watch_run ();
}
