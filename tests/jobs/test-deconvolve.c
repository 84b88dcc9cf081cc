/* cufftdeconvolve on every kind of frame, and the GPU against the CPU. Its arithmetic and the
 * quality of its pictures are in tests/pipelines/test_restoring.py. */
#include "tests/support/support.h"

#include <math.h>

#define TV "method=total-variation"
#define RL "method=richardson-lucy"

static const gchar *const iterative[] = { TV, RL };
static const gchar *const all_methods[] = { TV, RL, "method=wiener" };

/* @blur may be NULL if @settings give one. */
static Rig *
new_rig (const gchar *backend, const gchar *settings, const Kernel *blur)
{
  Rig *rig = rig_new ("cufftdeconvolve name=filter backend=%s %s", backend, settings);
  g_autoptr (GstSample) sample = blur ? kernel_to_sample (blur) : NULL;

  if (sample)
    g_object_set (rig_element (rig, "filter"), "kernel", sample, NULL);
  return rig;
}

static Frame *
restore (const gchar *backend, const gchar *settings, const Kernel *blur, const Frame *input)
{
  g_autoptr (Rig) rig = new_rig (backend, settings, blur);

  return rig_filter (rig, input);
}

/* Lopsided, and with a strong middle, so that undoing it keeps noise mostly within range. */
static Kernel *
new_blur (gint width, gint height, gint planes)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (width * height);
  Kernel *blur = kernel_new (width, height, planes, NULL);

  for (gint i = 0; i < width * height * planes; i++)
    blur->taps[i] = (gfloat) (g_rand_double (rand) * (i + 1) / planes / pow (width * height, 2));
  for (gint plane = 0; plane < planes; plane++)
    *kernel_at (blur, plane, width / 2, height / 2) += 0.75f;
  return blur;
}

/* One plane of @blur for samples that are @step_x and @step_y pixels apart. */
static Kernel *
new_subsampled (const Kernel *blur, gint plane, gint step_x, gint step_y)
{
  Kernel *result = kernel_new (blur->width / step_x | 1, blur->height / step_y | 1, 1, NULL);

  for (gint i = 0; i < result->width * result->height; i++) {
    for (gint j = 0; j < blur->width * blur->height; j++) {
      const gint x = j % blur->width, y = j / blur->width;
      const gint dx = x - blur->width / 2 - step_x * (i % result->width - result->width / 2);
      const gint dy = y - blur->height / 2 - step_y * (i / result->width - result->height / 2);

      result->taps[i] += *kernel_at (blur, plane, x, y) *
          (gfloat) (MAX (step_x - ABS (dx), 0) * MAX (step_y - ABS (dy), 0)) /
          (gfloat) (step_x * step_y);
    }
  }
  return result;
}

/* Replaces a field of a component of @frame by what @rig makes of it alone, as float levels. */
static void
restore_alone (Rig *rig, Frame *frame, gint index, gint field, const Kernel *blur)
{
  const Component *component = &frame->components[index];
  const gint n_fields = frame->interlaced ? 2 : 1;
  g_autoptr (Kernel) taps = new_subsampled (
      blur, blur->planes > 1 ? index : 0, 1 << component->shift_x, n_fields << component->shift_y);
  g_autoptr (GstSample) sample = kernel_to_sample (taps);
  g_autoptr (Frame) plane =
      frame_new ("FLOAT1", component->width, (component->height + n_fields - 1 - field) / n_fields);

  for (gint i = 0; i < plane->width * plane->height; i++) {
    const gfloat code =
        *frame_at (frame, index, i % plane->width, i / plane->width * n_fields + field);

    plane->components[0].codes[i] = (gfloat) ((code - component->black) / component->range);
  }
  g_object_set (rig_element (rig, "filter"), "kernel", sample, NULL);

  g_autoptr (Frame) restored = rig_filter (rig, plane);
  for (gint i = 0; restored && i < plane->width * plane->height; i++) {
    const gdouble code = component->black + component->range * restored->components[0].codes[i];

    *frame_at (frame, index, i % plane->width, i / plane->width * n_fields + field) =
        (gfloat) (frame->is_float ? code : round (CLAMP (code, 0, component->top)));
  }
}

/* Richardson-Lucy sees YUV as R, G and B, which are all the luma if there is no colour. */
static Frame *
new_input (const gchar *format, const gchar *method)
{
  Frame *frame = frame_new_muted (format, 38, 23, 1);

  for (gint c = 1; c < 3 && frame->is_yuv && g_str_equal (method, RL); c++) {
    const Component *chroma = &frame->components[c];

    for (gint i = 0; i < chroma->width * chroma->height; i++)
      chroma->codes[i] = (gfloat) chroma->black;
  }
  return frame;
}

static void
check_formats (const Setup *setup, const gchar *const *formats, const Kernel *blur)
{
  for (guint m = 0; m < G_N_ELEMENTS (iterative); m++) {
    g_autofree gchar *settings = g_strconcat (iterative[m], " iterations=4 normalize=none", NULL);
    g_autoptr (Rig) rig = new_rig (setup->backend, settings, blur);
    g_autoptr (Rig) alone = new_rig ("cpu", settings, blur);

    for (const gchar *const *format = formats; *format; format++) {
      g_autoptr (Frame) wanted = new_input (*format, iterative[m]);

      rig->strides = (format - formats) % N_STRIDES;
      g_autoptr (Frame) output = rig_filter (rig, wanted);
      for (gint c = 0; c < wanted->n_colours; c++) {
        for (gint field = 0; field <= wanted->interlaced; field++)
          restore_alone (alone, wanted, c, field, blur);
      }
      expect (expect_same_frame (output, wanted, wanted->is_float ? 2e-5 : 1), "%s under %s",
          *format, settings);
    }
  }
}

/* Alpha is noise too, and has to come through. */
static void
test_formats (const Setup *setup)
{
  g_autoptr (Kernel) blur = new_blur (9, 9, 1);

  check_formats (setup, frame_formats, blur);
}

static void
test_fields (const Setup *setup)
{
  g_autoptr (Kernel) blur = new_blur (9, 9, 1);

  check_formats (setup,
      (const gchar *[]){ "GRAY8,interlace-mode=interleaved", "NV12,interlace-mode=interleaved",
          "RGBA,interlace-mode=interleaved", NULL },
      blur);
}

static void
test_colour_kernel (const Setup *setup)
{
  g_autoptr (Kernel) blur = new_blur (9, 5, 3);

  check_formats (setup, (const gchar *[]){ "BGRA", "GBR_12LE", "FLOAT3", NULL }, blur);
}

static gdouble
squared_error (const Frame *a, const Frame *b, gint component)
{
  const Component *first = &a->components[component];
  gdouble sum = 0;

  for (gint i = 0; i < first->width * first->height; i++)
    sum += pow (first->codes[i] - b->components[component].codes[i], 2);
  return sum;
}

/* These settings all take YUV through R, G and B. */
static void
test_colours_of_yuv (const Setup *setup)
{
  static const gchar *const cases[][2] = { { "", TV " regularization=1e-4" }, { "", RL },
    { "linear-light=true", TV " regularization=1e-4" }, { "linear-light=true", RL } };
  g_autoptr (Kernel) blur = new_blur (5, 5, 3);
  g_autoptr (GstSample) sample = kernel_to_sample (blur);
  g_autoptr (Frame) sharp = frame_new_muted ("Y444_16LE", 120, 90, 1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) lens = setup_new_convolve (setup, cases[i][0]);
    g_autofree gchar *settings = g_strjoin (" ", cases[i][0], cases[i][1], NULL);

    g_object_set (rig_element (lens, "filter"), "kernel", sample, NULL);
    g_autoptr (Frame) blurred = rig_filter (lens, sharp);
    g_autoptr (Frame) restored = blurred ? restore (setup->backend, settings, blur, blurred) : NULL;
    for (gint c = 0; c < 3; c++) {
      expect (
          restored && squared_error (restored, sharp, c) < squared_error (blurred, sharp, c) / 20,
          "component %d is not restored under %s", c, settings);
    }
  }
}

static void
check_back_ends_agree (const gchar *settings, const Kernel *blur, gint width, gint height)
{
  g_autoptr (Frame) input = frame_new_muted ("FLOAT1", width, height, 1);
  g_autoptr (Frame) wanted = restore ("cpu", settings, blur, input);
  g_autoptr (Frame) output = restore ("cuda", settings, blur, input);

  expect (wanted && expect_same_frame (output, wanted, 1e-4), "%dx%d under %s", width, height,
      settings);
}

/* Each height of grid has a kernel of its own, up to one that is left to cuFFT. */
static void
test_grid_heights (const Setup *setup)
{
  static const gint mantissas[] = { 32, 36, 40, 48 };
  g_autoptr (Kernel) blur = new_blur (6, 7, 1);

  for (gint i = 0; i < 16; i++)
    check_back_ends_agree (TV, blur, i % 2 ? 41 : 24, (mantissas[i % 4] << (3 + i / 4)) - 15);
  check_back_ends_agree (TV " iterations=1", blur, 41, 240);
}

static void
test_back_ends_agree (const Setup *setup)
{
  static const gint sizes[][4] = { { 640, 360, 31, 31 }, { 120, 90, 120, 90 }, { 30, 20, 75, 44 },
    { 1, 1, 3, 3 }, { 50, 1, 1, 1 } };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (Kernel) blur = new_blur (sizes[i][2], sizes[i][3], 1);

    check_back_ends_agree (TV, blur, sizes[i][0], sizes[i][1]);
    check_back_ends_agree (RL " iterations=6", blur, sizes[i][0], sizes[i][1]);
  }
}

static void
test_flat_frames (const Setup *setup)
{
  static const struct {
    const gchar *format;
    gint width, height;
    gfloat codes[4];
    gdouble tolerance;
  } cases[] = {
    { "NV12", 81, 49, { 16, 128, 128 } },
    { "NV12", 81, 49, { 120, 100, 150 } },
    { "RGBA64_LE", 40, 30, { 0, 30000, 65535, 7 }, 1 },
    { "GRAY8", 1, 1, { 200 } },
    { "FLOAT1", 64, 250, { 0 } },
    { "FLOAT3", 64, 250, { 0.01f, 0.5f, 1 }, 2e-5 },
  };

  for (guint m = 0; m < G_N_ELEMENTS (all_methods); m++) {
    g_autofree gchar *settings = g_strconcat ("shape=disc radius=6 ", all_methods[m], NULL);
    g_autoptr (Rig) rig = new_rig (setup->backend, settings, NULL);

    for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
      g_autoptr (Frame) flat =
          frame_new_flat (cases[i].format, cases[i].width, cases[i].height, cases[i].codes);
      g_autoptr (Frame) output = rig_filter (rig, flat);

      expect (expect_same_frame (output, flat, cases[i].tolerance), "case %u, %s", i, settings);
    }
  }
}

/* To the methods that iterate such a value is black. The largest floats overflow all the same. */
static void
test_not_a_number (const Setup *setup)
{
  static const gfloat values[] = { NAN, INFINITY, -INFINITY, G_MAXFLOAT };
  g_autoptr (Kernel) blur = new_blur (5, 5, 1);

  for (guint m = 0; m < G_N_ELEMENTS (all_methods); m++) {
    g_autoptr (Rig) rig = new_rig (setup->backend, all_methods[m], blur);
    g_autoptr (Frame) input = frame_new_muted ("FLOAT1", 40, 240, 1);

    *frame_at (input, 0, 39, 7) = 0;
    g_autoptr (Frame) wanted = rig_filter (rig, input);
    for (guint i = 0; wanted && i < G_N_ELEMENTS (values); i++) {
      *frame_at (input, 0, 39, 7) = values[i];
      g_autoptr (Frame) spoilt = rig_filter (rig, input);
      for (gint at = 0; spoilt && !isfinite (values[i]) && at < 40 * 240; at++) {
        const gfloat got = spoilt->components[0].codes[at];

        expect (!isfinite (got) == (at == 7 * 40 + 39), "%g came out at sample %d", got, at);
        if (at / 40 > 60 && at / 40 < 180 &&
            !expect (
                fabsf (got - wanted->components[0].codes[at]) < 2e-3f, "sample %d changed", at))
          break;
      }

      *frame_at (input, 0, 39, 7) = 0;
      g_autoptr (Frame) later = rig_filter (rig, input);
      expect_same_frame (later, wanted, 0);
    }
  }
}

static void
test_wiener (const Setup *setup)
{
  static const gchar *const cases[] = { "", "regularization=0.1 gain=0.5 bias=0.1",
    "linear-light=true" };
  g_autoptr (Frame) input = frame_new_muted ("NV12", 64, 48, 1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *ours = g_strconcat ("shape=disc radius=3 method=wiener ", cases[i], NULL);
    g_autofree gchar *theirs = g_strconcat ("shape=disc radius=3 mode=deconvolve ", cases[i], NULL);
    g_autoptr (Rig) linear = setup_new_convolve (setup, theirs);
    g_autoptr (Frame) wanted = rig_filter (linear, input);
    g_autoptr (Frame) output = restore (setup->backend, ours, NULL, input);

    expect_same_frame (output, wanted, 0);
  }
}

/* Chroma has no dark level. */
static void
test_levels (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_flat ("Y444", 40, 30, (gfloat[4]){ 166, 120, 138 });
  g_autoptr (Frame) wanted = frame_new_flat ("Y444", 40, 30, (gfloat[4]){ 76, 124, 133 });

  for (guint i = 0; i < 2 * G_N_ELEMENTS (all_methods); i++) {
    g_autoptr (Kernel) blur = kernel_new (3, 1, i % 2 ? 3 : 1,
        i % 2 ? (gfloat[]){ 1, 0, 0, 2, 4, 3, 1, 0, 1 } : (gfloat[]){ 1, 3, 1 });
    g_autofree gchar *settings = g_strdup_printf (
        "%s dark-level=%g gain=0.5 bias=%g", all_methods[i / 2], 50 / 219.0, 10 / 219.0);
    g_autoptr (Frame) output = restore (setup->backend, settings, blur, input);

    expect (expect_same_frame (output, wanted, 0), "%d planes, %s", blur->planes, settings);
  }
}

/* A blur that doubles the light is undone by halving it. */
static void
test_unnormalised_blur (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_muted ("GRAY16_LE", 40, 30, 1);

  for (guint m = 0; m < G_N_ELEMENTS (iterative); m++) {
    g_autofree gchar *plain = g_strconcat (iterative[m], " kernel-taps=1,6,1", NULL);
    g_autofree gchar *raw = g_strconcat (plain, " normalize=none gain=8", NULL);
    g_autoptr (Frame) wanted = restore (setup->backend, plain, NULL, input);
    g_autoptr (Frame) output = restore (setup->backend, raw, NULL, input);

    expect_same_frame (output, wanted, 1);
  }
}

static void
test_work_stays_put (const Setup *setup)
{
  const guint64 crossings = g_str_equal (setup->backend, "cuda") ? 2 : 0;
  g_autoptr (Frame) input = frame_new_muted ("NV12", 64, 240, 1);

  for (guint m = 0; m < G_N_ELEMENTS (iterative); m++) {
    guint64 memory[2];

    for (gint many = 0; many < 2; many++) {
      g_autofree gchar *settings =
          g_strdup_printf ("%s shape=disc radius=3 iterations=%d", iterative[m], many ? 200 : 4);
      g_autoptr (Rig) rig = new_rig (setup->backend, settings, NULL);

      for (gint i = 0; i < 2; i++)
        frame_free (rig_filter (rig, input));
      memory[many] = rig_count (rig, "filter", "memory");
      g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, 2);
      g_assert_cmpuint (rig_count (rig, "filter", "uploads"), ==, crossings);
      g_assert_cmpuint (rig_count (rig, "filter", "downloads"), ==, crossings);
    }
    g_assert_cmpuint (memory[1], <=, memory[0]);
  }
}

static void
test_refusals (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "", "no blur to undo" },
    { "shape=identity", "no blur to undo" },
    { RL " kernel-taps=-1,5,-1", "negative taps" },
    { "kernel-taps=1,-2,1", "sums to 0" },
    { "method=wiener shape=motion radius=3000", "limit" },
  };
  g_autoptr (Frame) input = frame_new_muted ("GRAY8", 40, 30, 1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_rig (setup->backend, cases[i][0], NULL);

    if (rig_set_state (rig, GST_STATE_PLAYING))
      rig_push (rig, input);
    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    expect_mention (error, cases[i][1]);
  }
}

static void
test_changes (const Setup *setup)
{
  static const gchar *const changes[] = { "iterations=2", "regularization=0.05", "method=wiener",
    "regularization=0.2", RL, "kernel-taps=1,1,4", "linear-light=true", TV };
  g_autoptr (Frame) input = frame_new_muted ("NV12", 40, 30, 1);
  g_autoptr (GString) settings = g_string_new ("kernel-taps=1,4,1");
  g_autoptr (Rig) rig = new_rig (setup->backend, settings->str, NULL);

  frame_free (rig_filter (rig, input));
  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    g_string_append_printf (settings, " %s", changes[i]);
    rig_set (rig, "filter", changes[i]);
    g_autoptr (Frame) wanted = restore (setup->backend, settings->str, NULL, input);
    g_autoptr (Frame) output = rig_filter (rig, input);
    expect (expect_same_frame (output, wanted, 0), "after %s", changes[i]);
  }
}

static void
test_bad_change (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_muted ("NV12", 40, 30, 1);
  g_autoptr (Rig) rig = new_rig (setup->backend, RL " kernel-taps=1,4,1", NULL);
  g_autoptr (Frame) wanted = rig_filter (rig, input);

  rig_set (rig, "filter", "kernel-taps=-1,4,-1");
  for (gint i = 0; i < 2; i++) {
    g_autoptr (Frame) output = rig_filter (rig, input);
    g_autofree gchar *warning = rig_take_warning (rig, 0);

    expect_same_frame (output, wanted, 0);
    if (i == 0)
      expect_mention (warning, "negative taps");
    else
      g_assert_cmpstr (warning, ==, NULL);
  }
}

static void
test_warnings (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_muted ("GRAY8", 40, 30, 1);
  g_autoptr (Kernel) bead = kernel_new (21, 21, 1, NULL);

  for (gint i = 0; i < 21 * 21; i++)
    bead->taps[i] = i == 21 * 7 + 6 ? 1000 : 5;

  g_autoptr (Rig) careless = new_rig (setup->backend, "", bead);
  g_autoptr (Rig) careful = new_rig (setup->backend, "kernel-background=-1 anchor-mode=peak", bead);
  frame_free (rig_filter (careless, input));
  frame_free (rig_filter (careful, input));

  g_autofree gchar *pedestal = rig_take_warning (careless, 0);
  g_autofree gchar *shift = rig_take_warning (careless, 0);
  g_autofree gchar *none = rig_take_warning (careful, 0);
  expect_mention (pedestal, "kernel-background=-1");
  expect_mention (shift, "anchor-mode=centroid");
  g_assert_cmpstr (none, ==, NULL);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("formats", test_formats);
  setup_add_backends ("fields", test_fields);
  setup_add_backends ("colour-kernel", test_colour_kernel);
  setup_add_backends ("colours-of-yuv", test_colours_of_yuv);
  setup_add_cuda ("grid-heights", test_grid_heights);
  setup_add_cuda ("back-ends-agree", test_back_ends_agree);
  setup_add_backends ("flat-frames", test_flat_frames);
  setup_add_backends ("not-a-number", test_not_a_number);
  setup_add_backends ("wiener", test_wiener);
  setup_add_backends ("levels", test_levels);
  setup_add_backends ("unnormalised-blur", test_unnormalised_blur);
  setup_add_backends ("work-stays-put", test_work_stays_put);
  setup_add_backends ("refusals", test_refusals);
  setup_add_backends ("changes", test_changes);
  setup_add_backends ("bad-change", test_bad_change);
  setup_add_backends ("warnings", test_warnings);
  return setup_run ();
}
