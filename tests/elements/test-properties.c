/* Each property reaches the arithmetic, and bad settings are named. */
#include "tests/support/support.h"

#include <math.h>

#define BOX "shape=box radius=1"

static Frame *
new_input (void)
{
  return frame_new_random ("GRAY16_LE", 40, 30, 1);
}

static Frame *
filter_with (const Setup *setup, const gchar *settings)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, settings);
  g_autoptr (Frame) input = new_input ();
  Frame *output = rig_filter (rig, input);
  g_autofree gchar *warning = rig_take_warning (rig, 0);

  expect (output != NULL, "no frame came out under %s", settings);
  expect (warning == NULL, "%s draws a warning: %s", settings, warning ? warning : "");
  return output;
}

static void
check_row (const Setup *setup, const gchar *settings, const gfloat taps[3])
{
  g_autoptr (Frame) input = new_input ();
  g_autoptr (Frame) output = filter_with (setup, settings);
  g_autoptr (Kernel) kernel = kernel_new (3, 1, 1, taps);
  const Filter filter = filter_of (kernel);

  expect (expect_filtered (output, input, &filter), "... under %s", settings);
}

static void
test_taps (const Setup *setup)
{
  check_row (setup, "", (gfloat[]){ 0, 1, 0 });
  check_row (setup, "kernel-taps=\"1 3 4\"", (gfloat[]){ 0.125F, 0.375F, 0.5F });
  check_row (setup, "kernel-taps=\"1 3 4\" mode=correlate", (gfloat[]){ 0.5F, 0.375F, 0.125F });
  check_row (setup, "kernel-taps=\"1 3\" anchor-x=0", (gfloat[]){ 0, 0.25F, 0.75F });
  check_row (
      setup, "kernel-taps=\"0 0 0; 0 0 0; 1 0 3\" anchor-y=2", (gfloat[]){ 0.25F, 0, 0.75F });
  check_row (setup, "kernel-taps=\"0.1 0.2 0.3\" normalize=none", (gfloat[]){ 0.1F, 0.2F, 0.3F });
  check_row (setup, "kernel-taps=\"-0.1 0.5 0.1\"", (gfloat[]){ -0.1F, 0.5F, 0.1F });
  check_row (setup, "kernel-taps=\"-0.1 0.5 0.1\" normalize=sum", (gfloat[]){ -0.2F, 1, 0.2F });
  check_row (setup, "kernel-taps=\"3 0 -4\" normalize=energy", (gfloat[]){ 0.6F, 0, -0.8F });
  check_row (setup, "kernel-taps=\"0.5 0.5 0.5\" domain=frequency", (gfloat[]){ 0, 0.5F, 0 });
  check_row (setup, "shape=motion radius=1", (gfloat[]){ 1 / 3.0F, 1 / 3.0F, 1 / 3.0F });
}

static gboolean
differ (const Frame *a, const Frame *b)
{
  for (gint i = 0; a && b && i < a->width * a->height; i++)
    if (fabsf (a->components[0].codes[i] - b->components[0].codes[i]) > 50)
      return TRUE;
  return FALSE;
}

/* The shapes' taps have tests of their own; here each name and parameter has to matter. */
static void
test_shapes_and_parameters (const Setup *setup)
{
  static const gchar *const settings[] = { "shape=identity", "shape=box", "shape=box radius=3",
    "shape=gaussian", "shape=gaussian sigma=1", "shape=disc", "shape=polygon",
    "shape=polygon blades=3", "shape=polygon blades=3 angle=40", "shape=motion",
    "shape=motion angle=30", "shape=sharpen", "shape=sharpen amount=0.3",
    "shape=laplacian-of-gaussian", "shape=lowpass", "shape=lowpass frequency=0.2", "shape=highpass",
    "shape=bandpass", "shape=bandpass bandwidth=0.08", "shape=notch", "shape=notch bandwidth=0.1",
    "shape=ramp", "shape=gaussian mode=deconvolve",
    "shape=gaussian mode=deconvolve regularization=0.1" };
  g_autoptr (GPtrArray) outputs = g_ptr_array_new_with_free_func ((GDestroyNotify) frame_free);

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++) {
    Frame *output = filter_with (setup, settings[i]);
    if (!output)
      return;
    for (guint j = 0; j < i; j++)
      expect (differ (output, outputs->pdata[j]), "%s acts as %s", settings[i], settings[j]);
    g_ptr_array_add (outputs, output);
  }
}

/* The one shape whose size comes from the frame's, which may change. */
static void
test_ramp_follows_the_width (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=ramp axes=rows border-mode=constant");

  for (gint width = 10; width <= 50; width += 40) {
    g_autoptr (Frame) input = frame_new_random ("FLOAT1", width, 4, width);
    g_autoptr (Kernel) ramp = kernel_new (2 * width - 1, 1, 1, NULL);
    Filter filter = filter_of (ramp);

    ramp->taps[width - 1] = 0.25F;
    for (gint d = 1; d < width; d += 2)
      ramp->taps[width - 1 - d] = ramp->taps[width - 1 + d] = (gfloat) (-1 / pow (G_PI * d, 2));
    filter.border = BORDER_CONSTANT;
    rig_check (rig, input, &filter);
  }
}

static void
test_first_source_holds (const Setup *setup)
{
  static const gchar *const sources[] = { "kernel", "kernel-location", "kernel-taps" };
  static const gfloat taps[][3] = { { 1, 0, 0 }, { 0, 0, 1 }, { 0.5F, 0, 0.5F },
    { 1 / 3.0F, 1 / 3.0F, 1 / 3.0F } };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=motion radius=1 kernel-taps=\"1 0 1\"");
  g_autofree gchar *path = rig_new_file (rig, "my \"psf\" ! 100%.txt", "0 0 1\n");
  g_autoptr (Kernel) given = kernel_new (3, 1, 1, taps[0]);
  g_autoptr (GstSample) sample = kernel_to_sample (given);
  g_autoptr (Frame) input = new_input ();

  g_object_set (rig_element (rig, "filter"), "kernel", sample, "kernel-location", path, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (taps); i++) {
    g_autoptr (Kernel) kernel = kernel_new (3, 1, 1, taps[i]);
    const Filter filter = filter_of (kernel);

    rig_check (rig, input, &filter);
    if (i < G_N_ELEMENTS (sources))
      g_object_set (rig_element (rig, "filter"), sources[i], NULL, NULL);
  }
}

static void
test_idle_settings_warn (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "shape=identity radius=8", "radius" },
    { "shape=disc radius=2 sigma=3", "sigma" },
    { "shape=gaussian blades=5", "blades" },
    { "shape=box regularization=0.1", "regularization" },
    { "shape=disc kernel-taps=\"1 1\"", "shape" },
    { "border-mode=replicate border-value=0.5", "border-value" },
    { "padding=none border-mode=mirror", "border-mode" },
  };
  g_autoptr (Frame) input = new_input ();

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i][0]);
    g_autoptr (Frame) first = rig_filter (rig, input);
    g_autofree gchar *warning = rig_take_warning (rig, 0);
    g_autoptr (Frame) second = rig_filter (rig, input);
    g_autofree gchar *repeated = rig_take_warning (rig, 0);

    g_assert_true (first && second);
    expect_mention (warning, cases[i][1]);
    g_assert_cmpstr (repeated, ==, NULL);
  }
}

static void
expect_refusal (Rig *rig, const gchar *cause)
{
  g_autoptr (Frame) input = new_input ();
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autofree gchar *error = rig_take_error (rig, 0);

  /* Users see the first line only. */
  if (error)
    g_strdelimit (error, "\n", '\0');
  g_assert_null (output);
  expect_mention (error, cause);
}

static void
test_bad_settings_fail (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "kernel-taps=\"1 2 1; 2 4\"", "row" },
    { "kernel-taps=\"1 nan 1\"", "finite" },
    { "kernel-taps=\"1 1e999 1\"", "1e999" },
    { "kernel-taps=\"1 2 1; 2 four 2\"", "four" },
    { "kernel-taps=\"1 2 1\" anchor-x=3", "anchor-x" },
    { "kernel-taps=\"1 2 1\" anchor-y=1", "anchor-y" },
    { "kernel-taps=\"-1 2 -1\" normalize=sum", "normalize" },
    { "kernel-taps=\"1; 2; 1\" axes=rows", "axes" },
    { "kernel-taps=\"1 2 1\" axes=columns", "axes" },
    { "kernel-location=no-such-kernel.png", "no-such-kernel.png" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i][0]);
    expect_refusal (rig, cases[i][1]);
  }
}

static void
test_bad_samples_fail (const Setup *setup)
{
  g_autoptr (Kernel) infinite = kernel_new (2, 1, 1, (gfloat[]){ 1, INFINITY });
  g_autoptr (Frame) bytes = frame_new ("GRAY8", 4, 4);
  g_autoptr (Frame) floats = frame_new ("FLOAT1", 4, 4);
  g_autoptr (GstBuffer) buffer = frame_to_buffer (bytes, STRIDES_DEFAULT);
  GstSample *samples[] = { kernel_to_sample (infinite),
    gst_sample_new (buffer, bytes->caps, NULL, NULL),
    gst_sample_new (buffer, floats->caps, NULL, NULL) };
  static const gchar *const causes[] = { "finite", "video/x-cufft-float", "bytes" };

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, "");

    g_object_set (rig_element (rig, "filter"), "kernel", samples[i], NULL);
    expect_refusal (rig, causes[i]);
    gst_sample_unref (samples[i]);
  }
}

static void
expect_active_backend (Rig *rig, const gchar *backend)
{
  g_autoptr (Frame) input = new_input ();
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_auto (GValue) value = G_VALUE_INIT;

  expect_same_frame (output, input, 0);
  g_object_get_property (G_OBJECT (rig_element (rig, "filter")), "active-backend", &value);
  g_autofree gchar *text = gst_value_serialize (&value);
  expect_mention (text, backend);
}

static void
test_active_backend (const Setup *setup)
{
  g_autoptr (Rig) chosen = setup_new_convolve (setup, "");
  expect_active_backend (chosen, setup->backend);

  if (g_str_equal (setup->backend, "cuda")) {
    g_autoptr (Rig) automatic = rig_new ("cufftconvolve name=filter");
    expect_active_backend (automatic, "cuda");
  }
}

static void
test_no_device (void)
{
  if (!g_test_subprocess ()) {
    g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_test_trap_assert_passed ();
    return;
  }

  g_setenv ("CUDA_VISIBLE_DEVICES", "-1", TRUE);
  g_autoptr (Rig) insistent = rig_new ("cufftconvolve backend=cuda");
  g_autoptr (Rig) automatic = rig_new ("cufftconvolve name=filter");
  expect_refusal (insistent, "backend=cpu");
  expect_active_backend (automatic, "cpu");
}

static void
test_stats (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX);
  g_autoptr (Frame) input = new_input ();
  const guint64 crossings = g_str_equal (setup->backend, "cuda") ? 3 : 0;

  g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, 0);
  for (gint i = 0; i < 3; i++) {
    g_autoptr (Frame) output = rig_filter (rig, input);
    g_assert_nonnull (output);
  }
  expect_setup_ran (setup, rig, "filter");
  g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, 3);
  g_assert_cmpuint (rig_count (rig, "filter", "uploads"), ==, crossings);
  g_assert_cmpuint (rig_count (rig, "filter", "downloads"), ==, crossings);
  g_assert_cmpuint (rig_count (rig, "filter", "memory"), >, 0);
}

/* The second frame is timed however soon it follows the first. */
static void
test_device_time (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX);
  g_autoptr (Frame) input = frame_new_flat ("GRAY8", 640, 360, (gfloat[]){ 100, 0, 0, 0 });

  g_autoptr (Frame) first = rig_filter (rig, input);
  g_assert_nonnull (first);
  g_assert_cmpuint (rig_count (rig, "filter", "device-time"), ==, 0);

  g_autoptr (Frame) second = rig_filter (rig, input);
  g_assert_nonnull (second);
  g_assert_cmpuint (rig_count (rig, "filter", "device-time"), >, 0);
}

static GParamSpec *
find_property (GstElement *element, const gchar *name)
{
  return g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);
}

static gchar *
read_property (GstElement *element, const gchar *name)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (element), name, &value);
  if (G_VALUE_HOLDS_ENUM (&value))
    return g_strdup (
        g_enum_get_value (g_type_class_peek (G_VALUE_TYPE (&value)), g_value_get_enum (&value))
            ->value_nick);
  if (G_VALUE_HOLDS_DOUBLE (&value))
    return g_strdup_printf ("%g", g_value_get_double (&value));
  return g_strdup_value_contents (&value);
}

static void
expect_property (GstElement *element, const gchar *name, const gchar *wanted)
{
  g_autofree gchar *value = read_property (element, name);
  expect (g_str_equal (value, wanted), "%s is %s, not %s", name, value, wanted);
}

static void
count_notice (GObject *object, GParamSpec *spec, gint *count)
{
  (*count)++;
}

static const struct {
  const gchar *element, *name, *initial, *other;
} properties[] = {
  { "forward", "backend", "auto", "cpu" },
  { "forward", "cuda-device-id", "-1", "0" },
  { "forward", "n-threads", "0", "3" },
  { "forward", "fusion", "auto", "off" },
  { "forward", "border-mode", "replicate", "mirror" },
  { "forward", "border-value", "0", "0.5" },
  { "forward", "padding", "auto", "none" },
  { "forward", "axes", "both", "rows" },
  { "forward", "alpha-mode", "auto", "premultiply" },
  { "forward", "linear-light", "FALSE", "TRUE" },
  { "forward", "threshold", "0", "0.5" },
  { "forward", "highlight-boost", "0", "2.5" },
  { "modulate", "kernel", "NULL" },
  { "modulate", "kernel-location", "NULL" },
  { "modulate", "kernel-taps", "NULL" },
  { "modulate", "shape", "identity", "disc" },
  { "modulate", "radius", "8", "2.5" },
  { "modulate", "sigma", "2", "0.5" },
  { "modulate", "angle", "0", "-30" },
  { "modulate", "blades", "6", "5" },
  { "modulate", "amount", "1", "0.5" },
  { "modulate", "frequency", "0.1", "0.25" },
  { "modulate", "bandwidth", "0.02", "0.125" },
  { "modulate", "domain", "space", "frequency" },
  { "modulate", "mode", "convolve", "deconvolve" },
  { "modulate", "regularization", "0.01", "0.0001" },
  { "modulate", "normalize", "auto", "energy" },
  { "modulate", "anchor-x", "-1", "2" },
  { "modulate", "anchor-y", "-1", "3" },
  { "modulate", "anchor-mode", "middle", "peak" },
  { "modulate", "kernel-background", "0", "-1" },
  { "modulate", "kernel-scale", "1", "0.5" },
  { "modulate", "kernel-aspect", "1", "0" },
  { "modulate", "kernel-rotation", "0", "-30" },
  { "crop", "gain", "1", "-2" },
  { "crop", "bias", "0", "0.5" },
  { "crop", "dither", "none", "bayer" },
  { "crop", "mix", "0", "1" },
};

static void
check_property (GstElement *element, guint index)
{
  const gchar *name = properties[index].name;
  const GParamSpec *spec = find_property (element, name);
  if (!spec) {
    expect (FALSE, "%s has no %s", GST_ELEMENT_NAME (element), name);
    return;
  }

  expect_property (element, name, properties[index].initial);
  if (!g_str_equal (properties[index].element, "forward")) {
    const gboolean number = spec->value_type == G_TYPE_DOUBLE || spec->value_type == G_TYPE_INT;
    expect ((spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0, "%s cannot change in PLAYING", name);
    expect (!number || spec->flags & GST_PARAM_CONTROLLABLE, "%s is not controllable", name);
  }
  if (!properties[index].other)
    return;

  gint notices = 0;
  g_autofree gchar *signal = g_strconcat ("notify::", name, NULL);
  const gulong handler = g_signal_connect (element, signal, G_CALLBACK (count_notice), &notices);
  gst_util_set_object_arg (G_OBJECT (element), name, properties[index].other);
  g_signal_handler_disconnect (element, handler);
  expect_property (element, name, properties[index].other);
  expect (notices == 1, "setting %s notifies %d times", name, notices);
}

static void
test_defaults_and_notify (void)
{
  g_autoptr (Rig) rig = rig_new_pipeline ("cufftforward name=forward cufftmodulate name=modulate "
                                          "cufftcrop name=crop");
  g_autoptr (Rig) bin = rig_new ("cufftconvolve name=convolve");

  for (guint i = 0; i < G_N_ELEMENTS (properties); i++) {
    check_property (rig_element (rig, properties[i].element), i);
    check_property (rig_element (bin, "convolve"), i);
  }
}

static void
test_convolve_shares_with_its_stages (void)
{
  g_autoptr (Rig) rig = rig_new ("cufftconvolve name=convolve");

  for (guint i = 0; i < G_N_ELEMENTS (properties); i++) {
    GstElement *both[] = { rig_element (rig, "convolve"),
      rig_element (rig, properties[i].element) };
    g_autofree gchar *signal = g_strconcat ("notify::", properties[i].name, NULL);

    for (gint on = 0; on < 2 && properties[i].other; on++) {
      const gchar *value = on == 0 ? properties[i].other : properties[i].initial;
      gint notices = 0;
      const gulong handler =
          g_signal_connect (both[!on], signal, G_CALLBACK (count_notice), &notices);

      gst_util_set_object_arg (G_OBJECT (both[on]), properties[i].name, value);
      g_signal_handler_disconnect (both[!on], handler);
      expect_property (both[!on], properties[i].name, value);
      expect (notices == 1, "%s is announced %d times", properties[i].name, notices);
    }
  }

  expect_property (rig_element (rig, "convolve"), "qos", "FALSE");
  rig_set (rig, "convolve", "qos=true");
  expect_property (rig_element (rig, "forward"), "qos", "TRUE");
}

static void
test_convolve_announces_its_backend (const Setup *setup)
{
  gint notices = 0;
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");

  g_signal_connect (
      rig_element (rig, "filter"), "notify::active-backend", G_CALLBACK (count_notice), &notices);
  expect_active_backend (rig, setup->backend);
  g_assert_cmpint (notices, >=, 1);
}

static void
test_convolve_equals_the_chain (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  g_autoptr (Frame) input = frame_new_random ("RGBA", 40, 30, 1);
  g_autoptr (Kernel) kernel = kernel_new_sparse (6, 5, 1, 1);
  GstElement *element = rig_element (rig, "filter");
  const Filter filter = { { kernel }, BORDER_CONSTANT, .border_value = 0.5, .threshold = 0.2,
    .premultiply = TRUE, .linear_light = TRUE, .gain = 0.9, .bias = 0.01, .mix = 0.2 };

  kernel_apply (kernel, element);
  filter_apply (&filter, element, element);
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autoptr (Frame) wanted = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
  if (expect_filtered (wanted, input, &filter))
    expect_same_frame (output, wanted, 0);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  g_test_add_func ("/cpu/defaults-and-notify", test_defaults_and_notify);
  g_test_add_func ("/cpu/convolve-shares-with-its-stages", test_convolve_shares_with_its_stages);
  g_test_add_func ("/cpu/no-device", test_no_device);
  setup_add_backends ("taps", test_taps);
  setup_add_backends ("shapes-and-parameters", test_shapes_and_parameters);
  setup_add_fusions ("ramp-follows-the-width", test_ramp_follows_the_width);
  setup_add_backends ("first-source-holds", test_first_source_holds);
  setup_add_backends ("idle-settings-warn", test_idle_settings_warn);
  setup_add_fusions ("bad-settings-fail", test_bad_settings_fail);
  setup_add_backends ("bad-samples-fail", test_bad_samples_fail);
  setup_add_backends ("active-backend", test_active_backend);
  setup_add_fusions ("stats", test_stats);
  setup_add_fusions ("device-time", test_device_time);
  setup_add_backends ("convolve-announces-its-backend", test_convolve_announces_its_backend);
  setup_add_fusions ("convolve-equals-the-chain", test_convolve_equals_the_chain);
  return setup_run ();
}
