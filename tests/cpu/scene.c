#include "tests/cpu/scene.h"

#define UNTOUCHED 0xa5

/* One for each way that samples can lie in memory. */
typedef struct {
  const gchar *name;
  GcfModel model;
  GcfExtra extra;
  GcfSampleType type;
  gint depth, shift, halvings_x, halvings_y;
  struct {
    gint plane, offset, step;
  } components[GCF_MAX_COMPONENTS];
} Packing;

/* clang-format off */
static const Packing packings[] = {
  { "GRAY8", GCF_MODEL_GRAY, GCF_EXTRA_NONE, GCF_SAMPLE_U8, 8, 0, 0, 0, { { 0, 0, 1 } } },
  { "GRAY16", GCF_MODEL_GRAY, GCF_EXTRA_NONE, GCF_SAMPLE_U16, 16, 0, 0, 0, { { 0, 0, 2 } } },
  { "swapped GRAY16", GCF_MODEL_GRAY, GCF_EXTRA_NONE, GCF_SAMPLE_U16_SWAPPED, 16, 0, 0, 0,
    { { 0, 0, 2 } } },
  { "float grey", GCF_MODEL_GRAY, GCF_EXTRA_NONE, GCF_SAMPLE_F32, 16, 0, 0, 0, { { 0, 0, 4 } } },
  { "float RGB", GCF_MODEL_RGB, GCF_EXTRA_NONE, GCF_SAMPLE_F32, 16, 0, 0, 0,
    { { 0, 0, 12 }, { 0, 4, 12 }, { 0, 8, 12 } } },
  { "I420", GCF_MODEL_YUV, GCF_EXTRA_NONE, GCF_SAMPLE_U8, 8, 0, 1, 1,
    { { 0, 0, 1 }, { 1, 0, 1 }, { 2, 0, 1 } } },
  { "I422_10", GCF_MODEL_YUV, GCF_EXTRA_NONE, GCF_SAMPLE_U16, 10, 0, 1, 0,
    { { 0, 0, 2 }, { 1, 0, 2 }, { 2, 0, 2 } } },
  { "NV21", GCF_MODEL_YUV, GCF_EXTRA_NONE, GCF_SAMPLE_U8, 8, 0, 1, 1,
    { { 0, 0, 1 }, { 1, 1, 2 }, { 1, 0, 2 } } },
  { "P010", GCF_MODEL_YUV, GCF_EXTRA_NONE, GCF_SAMPLE_U16, 10, 6, 1, 1,
    { { 0, 0, 2 }, { 1, 0, 4 }, { 1, 2, 4 } } },
  { "UYVY", GCF_MODEL_YUV, GCF_EXTRA_NONE, GCF_SAMPLE_U8, 8, 0, 1, 0,
    { { 0, 1, 2 }, { 0, 0, 4 }, { 0, 2, 4 } } },
  { "AYUV", GCF_MODEL_YUV, GCF_EXTRA_ALPHA, GCF_SAMPLE_U8, 8, 0, 0, 0,
    { { 0, 1, 4 }, { 0, 2, 4 }, { 0, 3, 4 }, { 0, 0, 4 } } },
  { "BGR", GCF_MODEL_RGB, GCF_EXTRA_NONE, GCF_SAMPLE_U8, 8, 0, 0, 0,
    { { 0, 2, 3 }, { 0, 1, 3 }, { 0, 0, 3 } } },
  { "RGBA", GCF_MODEL_RGB, GCF_EXTRA_ALPHA, GCF_SAMPLE_U8, 8, 0, 0, 0,
    { { 0, 0, 4 }, { 0, 1, 4 }, { 0, 2, 4 }, { 0, 3, 4 } } },
  { "xBGR", GCF_MODEL_RGB, GCF_EXTRA_FILLER, GCF_SAMPLE_U8, 8, 0, 0, 0,
    { { 0, 3, 4 }, { 0, 2, 4 }, { 0, 1, 4 }, { 0, 0, 4 } } },
  { "GBRA", GCF_MODEL_RGB, GCF_EXTRA_ALPHA, GCF_SAMPLE_U8, 8, 0, 0, 0,
    { { 2, 0, 1 }, { 0, 0, 1 }, { 1, 0, 1 }, { 3, 0, 1 } } },
  { "swapped ARGB64", GCF_MODEL_RGB, GCF_EXTRA_ALPHA, GCF_SAMPLE_U16_SWAPPED, 16, 0, 0, 0,
    { { 0, 2, 8 }, { 0, 4, 8 }, { 0, 6, 8 }, { 0, 0, 8 } } },
};
/* clang-format on */

static const GcfTransfer transfers[] = {
  { GCF_CURVE_POWER, 2.4f, 0.0550107f, 0.00304128f, 12.92f },
  { GCF_CURVE_POWER, 2.2f, 0, 0, 0 },
  { .curve = GCF_CURVE_PQ },
  { .curve = GCF_CURVE_HLG },
};

gint
scene_n_formats (void)
{
  return G_N_ELEMENTS (packings);
}

static gboolean
one_in (GRand *dice, gint n)
{
  return g_rand_int_range (dice, 0, n) == 0;
}

static gfloat
between (GRand *dice, gdouble low, gdouble high)
{
  return (gfloat) g_rand_double_range (dice, low, high);
}

static gint
roll_side (GRand *dice, gint most, SceneLimits limits)
{
  if (limits.largest)
    return most;
  return g_rand_int_range (dice, 1, (one_in (dice, 6) ? MIN (most, 6) : most) + 1);
}

static GcfFormat
roll_format (GRand *dice, const Packing *packing, SceneLimits limits)
{
  GcfFormat format = {
    .model = packing->model,
    .extra = packing->extra,
    .type = packing->type,
    .max_code = (1 << packing->depth) - 1,
    .shift = packing->shift,
    .kr = 0.2126f,
    .kb = 0.0722f,
  };

  format.width = roll_side (dice, limits.max_frame_side, limits);
  format.height = roll_side (dice, limits.max_frame_side, limits);
  format.interlaced = one_in (dice, 4);
  format.transfer = transfers[g_rand_int_range (dice, 0, G_N_ELEMENTS (transfers))];
  for (gint i = 0; i < GCF_MAX_COMPONENTS && packing->components[i].step > 0; i++) {
    const gboolean limited = packing->model == GCF_MODEL_YUV && i != GCF_COMPONENT_EXTRA;
    const gboolean chroma = limited && i > 0;
    const gint plane = packing->components[i].plane, bits = packing->depth - 8;
    GcfComponent *component = &format.components[i];

    *component = (GcfComponent){
      .plane = plane,
      .offset = packing->components[i].offset,
      .step = packing->components[i].step,
      .halvings_x = chroma ? packing->halvings_x : 0,
      .halvings_y = chroma ? packing->halvings_y : 0,
      .range = packing->type == GCF_SAMPLE_F32 ? 1 : (gfloat) format.max_code,
    };
    if (limited) {
      component->black = (gfloat) ((chroma ? 128 : 16) << bits);
      component->range = (gfloat) ((chroma ? 224 : 219) << bits);
    }
    component->width = (format.width + component->halvings_x) >> component->halvings_x;
    component->height = (format.height + component->halvings_y) >> component->halvings_y;
    format.n_planes = MAX (format.n_planes, plane + 1);
    format.row_bytes[plane] = MAX (format.row_bytes[plane], component->width * component->step);
    format.rows[plane] = component->height;
  }
  return format;
}

gsize
scene_plane_bytes (const Scene *scene, gint plane)
{
  const GcfFormat *format = &scene->pixels.layout.format;

  return (format->rows[plane] - 1) * scene->pixels.source.stride[plane] + format->row_bytes[plane];
}

static gpointer
keep (Scene *scene, gpointer memory)
{
  g_ptr_array_add (scene->memory, memory);
  return memory;
}

GcfPlanes
scene_new_target (Scene *scene)
{
  GcfPlanes planes = scene->pixels.source;

  for (gint i = 0; i < scene->pixels.layout.format.n_planes; i++) {
    planes.data[i] = keep (scene, g_malloc (scene_plane_bytes (scene, i)));
    memset (planes.data[i], UNTOUCHED, scene_plane_bytes (scene, i));
  }
  return planes;
}

GcfImage
scene_new_floats (Scene *scene)
{
  GcfImage floats = { scene->pixels.layout.border };

  for (gint i = 0; i < scene->pixels.layout.n_channels; i++) {
    const GcfChannel *channel = &scene->pixels.layout.channels[i];
    const gint pitch =
        (channel->width + GCF_PITCH_MULTIPLE - 1) / GCF_PITCH_MULTIPLE * GCF_PITCH_MULTIPLE;

    floats.rasters[floats.n_rasters++] =
        (GcfRaster){ keep (scene, g_new0 (gfloat, (gsize) pitch * channel->height)), channel->width,
          channel->height, pitch, 1, channel->border };
  }
  return floats;
}

static void
roll_source (Scene *scene, GRand *dice)
{
  const GcfFormat *format = &scene->pixels.layout.format;
  GcfPlanes *source = &scene->pixels.source;

  for (gint i = 0; i < format->n_planes; i++)
    source->stride[i] = format->row_bytes[i] + 4 * g_rand_int_range (dice, 0, 3);
  *source = scene_new_target (scene);
  for (gint i = 0; i < format->n_planes; i++) {
    const gsize size = scene_plane_bytes (scene, i);

    for (gsize at = 0; at < size; at += sizeof (gfloat)) {
      const gfloat level = between (dice, -0.1, 1.1);
      const guint32 noise = g_rand_int (dice);

      memcpy (source->data[i] + at,
          format->type == GCF_SAMPLE_F32 ? (gconstpointer) &level : &noise,
          MIN (sizeof level, size - at));
    }
  }
}

static GcfTaps *
roll_taps (GRand *dice, SceneLimits limits, gdouble weight)
{
  const gint width =
      roll_side (dice, limits.axes == GCF_AXES_COLUMNS ? 1 : limits.max_kernel_side, limits);
  const gint height =
      roll_side (dice, limits.axes == GCF_AXES_ROWS ? 1 : limits.max_kernel_side, limits);
  GcfTaps *taps = gcf_taps_new (width, height, 1, NULL);
  gdouble sum = 0;

  taps->anchor_x = g_rand_int_range (dice, 0, width);
  taps->anchor_y = g_rand_int_range (dice, 0, height);
  for (gint i = 0; i < width * height; i++) {
    const gint x = i % width;

    taps->values[i] = limits.separable && x > 0 && i >= width
        ? taps->values[x] * taps->values[i - x] / taps->values[0]
        : g_rand_double_range (dice, -0.5, 1);
    sum += fabs (taps->values[i]);
  }
  for (gint i = 0; i < width * height; i++)
    taps->values[i] *= weight / sum;
  return taps;
}

static void
add_to_group (Scene *scene, gint index, GcfTaps *taps, gboolean separable)
{
  const GcfChannel *channels = scene->pixels.layout.channels, *channel = &channels[index];
  GcfGroup *group = scene->groups;

  while (group->n_channels > 0 &&
      (channels[group->channels[0]].halvings_x != channel->halvings_x ||
          channels[group->channels[0]].halvings_y != channel->halvings_y))
    group++;
  if (group->n_channels == 0) {
    *group = (GcfGroup){ .width = channel->width, .height = channel->height };
    group->separable = separable;
    scene->n_groups++;
  }

  /* Each channel gets different taps, so that a mix-up shows. */
  GcfTaps *own = gcf_taps_new (taps->width, taps->height, 1, NULL);
  own->anchor_x = taps->anchor_x;
  own->anchor_y = taps->anchor_y;
  for (gint i = 0; i < taps->width * taps->height; i++)
    own->values[i] = taps->values[i] * (1 - 0.05 * index);
  group->channels[group->n_channels] = index;
  group->taps[group->n_channels] =
      gcf_taps_for_channel (own, 0, channel->halvings_x, channel->halvings_y, NULL);
  g_ptr_array_add (scene->taps, group->taps[group->n_channels++]);
  gcf_taps_unref (own);
}

Scene *
scene_new (guint32 seed, SceneLimits limits)
{
  const Packing *packing = &packings[seed % G_N_ELEMENTS (packings)];
  g_autoptr (GRand) dice = g_rand_new_with_seed (seed);
  const GcfFormat format = roll_format (dice, packing, limits);
  GcfUnpacking unpacking = { .border = g_rand_int_range (dice, 0, GCF_BORDER_CONSTANT + 1) };
  Scene *scene = g_new0 (Scene, 1);
  GcfLevels *levels = &scene->pixels.levels;

  unpacking.border_value = between (dice, 0, 1);
  unpacking.threshold = one_in (dice, 5) ? between (dice, 0, 0.5) : 0;
  unpacking.premultiply = one_in (dice, 2);
  unpacking.linear_light = one_in (dice, 3);
  gcf_layout_init (&scene->pixels.layout, &format, &unpacking, one_in (dice, 5));
  levels->gain = one_in (dice, 2) ? between (dice, 0.3, 1) : 1;
  levels->bias = one_in (dice, 2) ? between (dice, -0.1, 0.3) : 0;
  levels->mix = one_in (dice, 3) ? between (dice, 0, 1) : 0;

  scene->format_name = packing->name;
  scene->memory = g_ptr_array_new_with_free_func (g_free);
  scene->taps = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_taps_unref);
  roll_source (scene, dice);
  scene->pixels.target = scene_new_target (scene);

  scene->weight = between (dice, 1, 3);
  g_autoptr (GcfTaps) taps = roll_taps (dice, limits, scene->weight);
  gcf_reach_add (&scene->reach, taps);
  for (gint i = 0; i < scene->pixels.layout.n_channels; i++)
    add_to_group (scene, i, taps, limits.separable);
  return scene;
}

void
scene_free (Scene *scene)
{
  for (gint i = 0; i < scene->n_groups; i++) {
    for (gint j = 0; j < scene->groups[i].n_channels; j++)
      g_clear_pointer (&scene->groups[i].prepared[j], gcf_block_unref);
  }
  g_ptr_array_unref (scene->taps);
  g_ptr_array_unref (scene->memory);
  g_free (scene);
}
