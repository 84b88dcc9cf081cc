#include "tests/jobs/region-model.h"

#include <math.h>

void
regions_apply (const Regions *regions, GstElement *element)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize i = 0; i < regions->n_boxes; i++) {
    const Box box = regions->boxes[i];

    g_string_append_printf (text, "%d %d %d %d; ", box.x, box.y, box.width, box.height);
  }
  g_object_set (element, "regions", text->str, "margin", regions->margin, "feather",
      regions->feather, "region-shape", regions->ellipse, "invert", regions->invert, "conceal",
      regions->conceal, NULL);
}

/* The pixels that share chroma. */
static Box
grain_of (const Frame *frame)
{
  const Component *chroma = &frame->components[1];

  return (Box){ 0, 0, 1 << chroma->shift_x, chroma->shift_y ? (frame->interlaced ? 4 : 2) : 1 };
}

static Box
widen (Box box, gdouble margin)
{
  const gint x = (gint) ceil (box.width * margin - 1e-9),
             y = (gint) ceil (box.height * margin - 1e-9);

  return (Box){ box.x - x, box.y - y, box.width + 2 * x, box.height + 2 * y };
}

static Box
grow (Box box, Box grain)
{
  const gint x = (gint) floor ((gdouble) box.x / grain.width) * grain.width;
  const gint y = (gint) floor ((gdouble) box.y / grain.height) * grain.height;

  return (Box){ x, y, (gint) ceil ((gdouble) (box.x + box.width) / grain.width) * grain.width - x,
    (gint) ceil ((gdouble) (box.y + box.height) / grain.height) * grain.height - y };
}

static void
replace_by_mean (
    Frame *output, const Frame *input, gint c, gint left, gint top, gint right, gint bottom)
{
  const Component *plane = &input->components[c];
  const gint x0 = MAX (left, 0) >> plane->shift_x, y0 = MAX (top, 0) >> plane->shift_y;
  const gint x1 = MIN (MAX (right, 0) >> plane->shift_x, plane->width);
  const gint y1 = MIN (MAX (bottom, 0) >> plane->shift_y, plane->height);
  gdouble mean = 0;

  for (gint y = y0; y < y1; y++)
    for (gint x = x0; x < x1; x++)
      mean += *frame_at (input, c, x, y);
  mean /= MAX ((x1 - x0) * (y1 - y0), 1);
  for (gint y = y0; y < y1; y++)
    for (gint x = x0; x < x1; x++)
      *frame_at (output, c, x, y) = input->is_float ? (gfloat) mean : rintf ((gfloat) mean);
}

static void
conceal_box (Frame *output, const Frame *input, Box box, gint n)
{
  const Box grain = grain_of (input);
  const gint across = CLAMP (box.width / 8, 1, n), down = CLAMP (box.height / 8, 1, n);
  const gint wide = box.width / grain.width, high = box.height / grain.height;

  for (gint c = 0; c < 4 && (c < 3 || input->components[c].codes); c++) {
    for (gint j = 0; j < down; j++) {
      for (gint i = 0; i < across; i++) {
        replace_by_mean (output, input, c, box.x + i * wide / across * grain.width,
            box.y + j * high / down * grain.height, box.x + (i + 1) * wide / across * grain.width,
            box.y + (j + 1) * high / down * grain.height);
      }
    }
  }
}

Frame *
regions_conceal (const Regions *regions, const Frame *input)
{
  Frame *output = frame_new_for_caps (input->caps);

  for (gint c = 0; c < 4; c++) {
    const Component *plane = &input->components[c];

    if (plane->codes)
      memcpy (output->components[c].codes, plane->codes,
          sizeof (gfloat) * plane->width * plane->height);
  }
  if (regions->conceal > 0 && regions->invert)
    conceal_box (output, input, grow ((Box){ 0, 0, input->width, input->height }, grain_of (input)),
        regions->conceal);
  for (gsize i = 0; regions->conceal > 0 && !regions->invert && i < regions->n_boxes; i++) {
    conceal_box (output, input, grow (widen (regions->boxes[i], regions->margin), grain_of (input)),
        regions->conceal);
  }
  return output;
}

static gdouble
distance_to_box (Box box, gdouble x, gdouble y)
{
  return hypot (x - CLAMP (x, box.x, box.x + box.width), y - CLAMP (y, box.y, box.y + box.height));
}

/* The nearest point is where the normal passes through (@x, @y), which bisection finds. */
static gdouble
distance_to_ellipse (Box box, Box grain, gdouble x, gdouble y)
{
  const gdouble a = box.width / 2.0, b = box.height / 2.0;
  const gdouble u = fabs (x - box.x - a), v = fabs (y - box.y - b);
  const Box shared = grow ((Box){ (gint) ceil (x) - 1, (gint) ceil (y) - 1, 1, 1 }, grain);
  gdouble low = 0, high = G_PI_2;

  for (gint row = shared.y; row < shared.y + shared.height; row++) {
    for (gint column = shared.x; column < shared.x + shared.width; column++) {
      if (hypot ((column + 0.5 - box.x - a) / a, (row + 0.5 - box.y - b) / b) <= 1)
        return 0;
    }
  }
  for (gint i = 0; i < 24; i++) {
    const gdouble t = (low + high) / 2;

    *(a * sin (t) * (u - a * cos (t)) < b * cos (t) * (v - b * sin (t)) ? &low : &high) = t;
  }
  return fmax (hypot (u - a * cos (low), v - b * sin (low)), 1e-9);
}

static gdouble
weight_at (const Regions *regions, const Box *grown, Box grain, gdouble x, gdouble y)
{
  gdouble distance = INFINITY;

  for (gsize i = 0; i < regions->n_boxes && distance > 0; i++) {
    const Box box = grown[i];
    const gdouble feather = regions->feather;

    if (x < box.x - feather || x > box.x + box.width + feather || y < box.y - feather ||
        y > box.y + box.height + feather)
      continue;

    const gdouble to_box = distance_to_box (box, x, y);
    if (to_box <= feather && to_box < distance)
      distance = fmin (distance,
          regions->ellipse
              ? distance_to_ellipse (widen (regions->boxes[i], regions->margin), grain, x, y)
              : to_box);
  }

  const gdouble t = distance == 0 ? 1 : fmax (1 - distance / regions->feather, 0);
  const gdouble inside = t * t * (3 - 2 * t);
  return regions->invert ? 1 - inside : inside;
}

gboolean
expect_blended (
    const Frame *output, const Frame *input, const Frame *filtered, const Regions *regions)
{
  const gdouble code = input->is_float ? 1 / 65535.0 : 1;
  g_autofree gchar *caps = gst_caps_to_string (input->caps);
  g_autofree Box *grown = g_new (Box, regions->n_boxes);

  for (gsize i = 0; i < regions->n_boxes; i++)
    grown[i] = grow (widen (regions->boxes[i], regions->margin), grain_of (input));
  if (!output || !filtered)
    return expect (FALSE, "no frame came out for %s", caps);
  for (gint c = 0; c < 4; c++) {
    const Component *plane = &input->components[c];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      const gint x = i % plane->width, y = i / plane->width;
      const gdouble weight = weight_at (regions, grown, grain_of (input),
          (x + 0.5) * (1 << plane->shift_x), (y + 0.5) * (1 << plane->shift_y));
      const gdouble change = filtered->components[c].codes[i] - plane->codes[i];
      const gdouble right = plane->codes[i] + weight * change, got = output->components[c].codes[i];

      /* A blend is rounded once more, and the distance to a thin ellipse is a little long. */
      const gdouble doubt = regions->ellipse ? 0.15 / regions->feather : 1e-4;
      const gdouble slack = weight == 0 || weight == 1 ? 0 : code / 2 + fabs (change) * doubt;
      if (!(fabs (got - right) <= weight * code + slack))
        return expect (FALSE, "component %d at (%d, %d), of weight %g, is %g, not %g, in %s", c, x,
            y, weight, got, right, caps);
    }
  }
  return TRUE;
}

gboolean
expect_regions (const Frame *output, const Frame *input, Rig *whole, const Regions *regions)
{
  g_autoptr (Frame) concealed = regions_conceal (regions, input);
  g_autoptr (Frame) filtered = rig_filter (whole, concealed);

  return expect_blended (output, input, filtered, regions);
}
