#include "tests/support/compare.h"

#include "tests/support/expect.h"
#include "tests/support/reference.h"

#include <math.h>

#define PRODUCTS_PER_COMPONENT 1000000
#define FEWEST_SAMPLES 48

/* Whole codes less than 1.5 from the exact value are within 1 of its rounding. */
#define CODE_TOLERANCE 1.499
#define FLOAT_TOLERANCE (1.0 / 65535)

typedef struct {
  const Reference *reference;
  const Frame *output;
  gint component;
  gint checked, wrong;
  gint left, top, right, bottom; /* around the wrong samples */
  gint worst_x, worst_y;
  gdouble worst_error, worst_wanted;
} Tally;

static gboolean
is_acceptable (const Tally *tally, gdouble code, gint x, gint y, Expected *expected)
{
  const Frame *output = tally->output;
  const gboolean transparent = output->has_alpha && tally->component != FRAME_EXTRA &&
      !reference_copies (tally->reference, FRAME_EXTRA) &&
      *frame_at (output, FRAME_EXTRA, x, y) == 0;

  if (transparent)
    expected->code = output->components[tally->component].black;
  if (transparent || reference_copies (tally->reference, tally->component))
    return code == expected->code;

  const gdouble error = fabs (code - expected->code);
  if (output->is_float)
    return error <= FLOAT_TOLERANCE || error <= expected->slack;
  return code == (gint) code && (error <= CODE_TOLERANCE || error <= 0.5 + expected->slack);
}

static void
check_sample (Tally *tally, gint x, gint y)
{
  const gdouble code = *frame_at (tally->output, tally->component, x, y);
  Expected expected = reference_sample (tally->reference, tally->component, x, y);

  tally->checked++;
  if (is_acceptable (tally, code, x, y, &expected))
    return;

  tally->wrong++;
  tally->left = MIN (tally->left, x);
  tally->top = MIN (tally->top, y);
  tally->right = MAX (tally->right, x);
  tally->bottom = MAX (tally->bottom, y);
  if (!(fabs (code - expected.code) <= tally->worst_error)) {
    tally->worst_error = fabs (code - expected.code);
    tally->worst_wanted = expected.code;
    tally->worst_x = x;
    tally->worst_y = y;
  }
}

static void
check_component (Tally *tally, const GstVideoRectangle *area)
{
  const Component *grid = &tally->output->components[tally->component];
  const gint left = area->x >> grid->shift_x, top = area->y >> grid->shift_y;
  const gint width = GST_VIDEO_SUB_SCALE (grid->shift_x, area->w);
  const gint height = GST_VIDEO_SUB_SCALE (grid->shift_y, area->h);
  const gsize cost = reference_cost (tally->reference, tally->component);
  const gsize affordable = MAX (PRODUCTS_PER_COMPONENT / cost, FEWEST_SAMPLES);

  if ((gsize) width * height <= affordable) {
    for (gint y = 0; y < height; y++)
      for (gint x = 0; x < width; x++)
        check_sample (tally, left + x, top + y);
    return;
  }

  g_autoptr (GRand) rand = g_rand_new_with_seed (width + tally->component);
  for (gint corner = 0; corner < 4; corner++)
    check_sample (tally, left + corner % 2 * (width - 1), top + corner / 2 * (height - 1));
  /* A scattered sample costs a cache miss and two random numbers besides. */
  for (gsize i = 0; i < MAX (PRODUCTS_PER_COMPONENT / (cost + 40), FEWEST_SAMPLES); i++) {
    const gint x = g_rand_int_range (rand, 0, width);
    const gint y = g_rand_int_range (rand, 0, height);
    const gint edge = (gint) (i % 16);

    check_sample (tally, left + (edge < 2 ? edge * (width - 1) : x),
        top + (edge == 2 || edge == 3 ? (edge - 2) * (height - 1) : y));
  }
}

static gchar *
describe_difference (
    const Frame *output, const Frame *input, const Filter *filter, const GstVideoRectangle *area)
{
  if (!output)
    return g_strdup ("no frame came out");
  if (!gst_caps_is_equal (output->caps, input->caps)) {
    g_autofree gchar *caps = gst_caps_to_string (output->caps);
    return g_strdup_printf ("the caps became %s", caps);
  }

  g_autoptr (Reference) reference = reference_new (input, filter);
  for (gint c = 0; c < 4; c++) {
    Tally tally = { reference, output, c, .left = G_MAXINT, .top = G_MAXINT, .worst_error = -1 };

    if (input->components[c].codes)
      check_component (&tally, area);
    if (tally.wrong)
      return g_strdup_printf ("component %d is wrong at %d of %d samples, from (%d, %d) to (%d, "
                              "%d); at (%d, %d) it is %.7g, not %.7g",
          c, tally.wrong, tally.checked, tally.left, tally.top, tally.right, tally.bottom,
          tally.worst_x, tally.worst_y, *frame_at (output, c, tally.worst_x, tally.worst_y),
          tally.worst_wanted);
  }
  return NULL;
}

gchar *
compare_with_reference (const Frame *output, const Frame *input, const Filter *filter)
{
  const GstVideoRectangle whole = { 0, 0, input->width, input->height };

  return compare_area_with_reference (output, input, filter, &whole);
}

gchar *
compare_area_with_reference (
    const Frame *output, const Frame *input, const Filter *filter, const GstVideoRectangle *area)
{
  g_autofree gchar *difference = describe_difference (output, input, filter, area);
  if (!difference)
    return NULL;

  g_autofree gchar *caps = gst_caps_to_string (input->caps);
  g_autofree gchar *settings = filter_to_string (filter);
  return g_strdup_printf ("%s [%s] [%s]", difference, caps, settings);
}

gboolean
expect_filtered (const Frame *output, const Frame *input, const Filter *filter)
{
  g_autofree gchar *difference = compare_with_reference (output, input, filter);
  return expect (!difference, "%s", difference ? difference : "");
}

gboolean
expect_rendered (const Frame *output, const Frame *rendered)
{
  return expect_same_frame (
      output, rendered, rendered->is_float ? FLOAT_TOLERANCE : CODE_TOLERANCE);
}
