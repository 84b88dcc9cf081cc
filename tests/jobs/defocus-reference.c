#include "tests/jobs/defocus-reference.h"

#include "tests/support/colour.h"

#include <gst/app/app.h>
#include <math.h>

#define TOLERANCE (2.0 / 255)
#define LEAST_VISIBLE 1e-4

typedef struct {
  gint dx, dy;
  gdouble weight;
} Tap;

/* One field of one component. */
typedef struct {
  const Frame *frame;
  const Defocus *defocus;
  gint component, field, n_fields, width, height;
  gdouble *levels, *share, *so_far, *colour, *alpha;
} Plane;

Defocus
defocus_of (gdouble radius)
{
  return (Defocus){ radius, .focus = 1, .focus_range = 0.1, .layers = 8 };
}

Frame *
map_new (const gchar *format, gint width, gint height, Scene scene)
{
  Frame *map = frame_raise_alpha (frame_new_random (format, width, height, 1), 1);

  for (gint c = 0; c < (map->is_yuv ? 1 : map->n_colours); c++) {
    const Component *grid = &map->components[c];

    for (gint i = 0; i < width * height; i++) {
      const gint x = i % width, y = i / width;
      const gdouble code =
          grid->black + grid->range * scene ((x + 0.5) / width, (y + 0.5) / height);

      grid->codes[i] = (gfloat) (map->is_float ? code : CLAMP (rint (code), 0, grid->top));
    }
  }
  return map;
}

Rig *
defocus_rig_new (const Setup *setup, const gchar *settings)
{
  return rig_new_pipeline (RIG_SOURCE " ! cufftdefocus name=filter backend=%s %s ! " RIG_SINK (
                               "out") " appsrc name=maps format=time max-bytes=0 ! filter.map",
      setup->backend, settings);
}

void
defocus_apply (const Defocus *defocus, GstElement *element)
{
  g_autoptr (GstSample) sample = defocus->kernel ? kernel_to_sample (defocus->kernel) : NULL;

  g_object_set (element, "radius", defocus->radius, "kernel", sample, "anchor-x",
      sample ? defocus->kernel->anchor_x : -1, "anchor-y", sample ? defocus->kernel->anchor_y : -1,
      "focus", defocus->focus, "focus-range", defocus->focus_range, "layers", defocus->layers,
      "invert-map", defocus->invert_map, "border-value", defocus->border_value, "linear-light",
      defocus->linear_light, NULL);
  gst_util_set_object_arg (G_OBJECT (element), "border-mode", border_names[defocus->border]);
}

void
rig_push_map (Rig *rig, const Frame *map, guint64 first, guint64 end)
{
  GstAppSrc *source = GST_APP_SRC (rig_element (rig, "maps"));
  GstBuffer *buffer = frame_to_buffer (map, rig->strides);

  if (!rig->started)
    rig_set_state (rig, GST_STATE_PLAYING);
  GST_BUFFER_PTS (buffer) = first * RIG_FRAME_DURATION;
  GST_BUFFER_DURATION (buffer) =
      end > first ? (end - first) * RIG_FRAME_DURATION : GST_CLOCK_TIME_NONE;
  gst_app_src_set_caps (source, map->caps);
  gst_app_src_push_buffer (source, buffer);
}

static gdouble
level_at (const Frame *frame, gint c, gint x, gint y)
{
  return (*frame_at (frame, c, x, y) - frame->components[c].black) / frame->components[c].range;
}

/* The scenes are grey, so any colour of a map is its luma. */
static gdouble
nearness_at (const Frame *map, gint x, gint y, gboolean inverted)
{
  const gdouble level = level_at (map, 0, MIN (x, map->width - 1), MIN (y, map->height - 1));

  return isfinite (level) ? CLAMP (inverted ? 1 - level : level, 0, 1) : 0;
}

static gdouble *
find_places (const Frame *input, const Frame *map, const Defocus *defocus)
{
  gdouble *places = g_new0 (gdouble, (gsize) input->width * input->height);

  for (gint i = 0; i < input->width * input->height; i++) {
    const gint column = i % input->width, row = i / input->width;
    const gdouble u = fmax ((column + 0.5) * map->width / input->width - 0.5, 0);
    const gdouble v = fmax ((row + 0.5) * map->height / input->height - 0.5, 0);
    gdouble nearness = 0;

    for (gint corner = 0; corner < 4; corner++) {
      const gint x = (gint) u + corner % 2, y = (gint) v + corner / 2;
      nearness +=
          (1 - fabs (u - x)) * (1 - fabs (v - y)) * nearness_at (map, x, y, defocus->invert_map);
    }

    const gdouble offset = nearness - defocus->focus;
    places[i] = copysign (fmax (0, fabs (offset) - defocus->focus_range), offset) /
        fmax (1 - defocus->focus_range, 1e-6) * defocus->layers;
  }
  return places;
}

/* Moves a tap to half its offset, or evenly to both neighbours of that, so many times. */
static void
add_halved (GArray *taps, Tap tap, gint halvings_x, gint halvings_y)
{
  if (halvings_x + halvings_y == 0 && tap.weight > 0)
    g_array_append_val (taps, tap);
  if (halvings_x + halvings_y == 0)
    return;

  gint *offset = halvings_x ? &tap.dx : &tap.dy;
  const gint first = (gint) floor (*offset / 2.0), last = (gint) ceil (*offset / 2.0);

  tap.weight /= last - first + 1;
  for (*offset = first; *offset <= last; ++*offset)
    add_halved (taps, tap, 0, halvings_y - !halvings_x);
}

static GArray *
list_taps (const Plane *plane, gint layer)
{
  const Component *grid = &plane->frame->components[plane->component];
  const Kernel *kernel = layer ? plane->defocus->kernel : NULL;
  const gdouble radius = plane->defocus->radius * abs (layer) / plane->defocus->layers;
  const gint side = 2 * (gint) ceil (radius) + 1;
  const gint width = kernel ? kernel->width : side, height = kernel ? kernel->height : side;
  GArray *taps = g_array_new (FALSE, FALSE, sizeof (Tap));
  gdouble sum = 0;

  for (gint i = 0; i < width * height; i++) {
    const gint x = i % width, y = i / width;
    Tap tap = { (kernel ? kernel->anchor_x : side / 2) - x,
      (kernel ? kernel->anchor_y : side / 2) - y };

    tap.weight = kernel ? *kernel_at (kernel, kernel->planes == 3 ? plane->component : 0, x, y)
                        : CLAMP (radius + 0.5 - hypot (tap.dx, tap.dy), 0, 1);
    add_halved (taps, tap, grid->shift_x, grid->shift_y + plane->n_fields - 1);
    sum += tap.weight;
  }
  for (guint i = 0; i < taps->len; i++)
    g_array_index (taps, Tap, i).weight /= sum;
  return taps;
}

/* A constant border has the share of the nearest edge. */
static gint
extend (Border border, gint position, gint length)
{
  while (position < 0 || position >= length) {
    const gint edge = position < 0 ? 0 : length - 1, outwards = position < 0 ? -1 : 1;

    if (border == BORDER_WRAP)
      position -= outwards * length;
    else if (border == BORDER_REFLECT || (border == BORDER_MIRROR && length > 1))
      position = 2 * edge - position + (border == BORDER_REFLECT ? outwards : 0);
    else
      position = edge;
  }
  return position;
}

static gdouble
convert (const Plane *plane, gdouble (*curve) (GstVideoTransferFunction, gdouble), gdouble value)
{
  return plane->defocus->linear_light ? curve (plane->frame->info.colorimetry.transfer, value)
                                      : value;
}

/* Whether the layer has any share. */
static gboolean
find_shares (const Plane *plane, const gdouble *places, gint layer)
{
  const Frame *frame = plane->frame;
  const Component *grid = &frame->components[plane->component];
  gboolean any = FALSE;

  for (gint i = 0; i < plane->width * plane->height; i++) {
    const gint left = i % plane->width << grid->shift_x;
    const gint top = (i / plane->width << grid->shift_y) * plane->n_fields + plane->field;
    const gint right = MIN (left + grid->shift_x, frame->width - 1);
    const gint below = top + grid->shift_y * plane->n_fields;

    plane->share[i] = 0;
    for (gint corner = 0; corner < 4; corner++) {
      const gint y = corner / 2 && below < frame->height ? below : top;
      plane->share[i] +=
          fmax (0, 1 - fabs (places[y * frame->width + (corner % 2 ? right : left)] - layer)) / 4;
    }
    plane->so_far[i] += plane->share[i];
    any |= plane->share[i] > 1e-12;
  }
  return any;
}

static void
lay (const Plane *plane, gint layer)
{
  const Defocus *defocus = plane->defocus;
  const gboolean is_chroma = plane->frame->is_yuv && plane->component > 0;
  const gdouble outside = is_chroma ? 0 : convert (plane, colour_to_light, defocus->border_value);
  g_autoptr (GArray) taps = list_taps (plane, layer);

  for (gint i = 0; i < plane->width * plane->height; i++) {
    const gint column = i % plane->width, row = i / plane->width;
    gdouble visible = LEAST_VISIBLE, share = 0, colour = 0;

    for (const Tap *tap = (Tap *) taps->data; tap < (Tap *) taps->data + taps->len; tap++) {
      const gint x = extend (defocus->border, column + tap->dx, plane->width);
      const gint y = extend (defocus->border, row + tap->dy, plane->height);
      const gint from = y * plane->width + x;
      const gboolean constant =
          defocus->border == BORDER_CONSTANT && (x != column + tap->dx || y != row + tap->dy);

      visible += tap->weight * plane->so_far[from];
      share += tap->weight * plane->share[from];
      colour += tap->weight * plane->share[from] * (constant ? outside : plane->levels[from]);
    }
    plane->colour[i] = colour / visible + (1 - share / visible) * plane->colour[i];
    plane->alpha[i] = share / visible + (1 - share / visible) * plane->alpha[i];
  }
}

static gboolean
expect_plane (Plane plane, const Frame *output, const gdouble *places)
{
  const Component *grid = &output->components[plane.component];

  plane.width = grid->width;
  plane.height = (grid->height + plane.n_fields - 1 - plane.field) / plane.n_fields;

  const gint n = plane.width * plane.height;
  g_autofree gdouble *memory = g_new0 (gdouble, (gsize) 5 * n);
  plane.levels = memory;
  plane.share = plane.levels + n;
  plane.so_far = plane.share + n;
  plane.colour = plane.so_far + n;
  plane.alpha = plane.colour + n;

  for (gint i = 0; i < n; i++) {
    plane.levels[i] = convert (&plane, colour_to_light,
        level_at (plane.frame, plane.component, i % plane.width,
            i / plane.width * plane.n_fields + plane.field));
  }
  for (gint layer = -plane.defocus->layers; layer <= plane.defocus->layers; layer++) {
    if (find_shares (&plane, places, layer))
      lay (&plane, layer);
  }

  for (gint i = 0; i < n; i++) {
    const gint x = i % plane.width, y = i / plane.width * plane.n_fields + plane.field;
    const gdouble wanted = convert (&plane, colour_to_signal, plane.colour[i] / plane.alpha[i]);
    const gdouble got = level_at (output, plane.component, x, y);

    if (!(fabs (got - wanted) <= TOLERANCE))
      return expect (FALSE, "component %d at (%d, %d) is %g of white, not %g", plane.component, x,
          y, got, wanted);
  }
  return TRUE;
}

gboolean
expect_defocused (const Frame *output, const Frame *input, const Frame *map, const Defocus *defocus)
{
  const Component *extra = &input->components[FRAME_EXTRA];
  const gint n_fields = input->interlaced ? 2 : 1;

  if (!output || !gst_caps_is_equal (output->caps, input->caps))
    return expect (FALSE, "no frame with the input's caps came out");

  g_autofree gdouble *places = find_places (input, map, defocus);
  gboolean right = TRUE;

  for (gint i = 0; right && i < input->n_colours * n_fields; i++)
    right = expect_plane (
        (Plane){ input, defocus, i / n_fields, i % n_fields, n_fields }, output, places);
  return right &&
      expect (!extra->codes ||
              memcmp ((const guint8 *) extra->codes,
                  (const guint8 *) output->components[FRAME_EXTRA].codes,
                  sizeof (gfloat) * extra->width * extra->height) == 0,
          "alpha was not copied");
}
