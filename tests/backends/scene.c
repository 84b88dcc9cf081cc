#include "tests/backends/scene.h"

#include "lib/plan/groups.h"

#define UNTOUCHED 0xa5
#define HARSH_BLOCK 32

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
make_format (const Packing *packing, gint width, gint height)
{
  GcfFormat format = {
    .width = width,
    .height = height,
    .model = packing->model,
    .extra = packing->extra,
    .type = packing->type,
    .max_code = (1 << packing->depth) - 1,
    .shift = packing->shift,
    .kr = 0.2126f,
    .kb = 0.0722f,
    .transfer = transfers[0],
  };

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

GcfFormat
scene_format (const gchar *name, gint width, gint height)
{
  for (gsize i = 0; i < G_N_ELEMENTS (packings); i++) {
    if (g_str_equal (packings[i].name, name))
      return make_format (&packings[i], width, height);
  }
  g_error ("No scene has the format %s", name);
}

static GcfFormat
roll_format (GRand *dice, const Packing *packing, SceneLimits limits)
{
  const gint width = roll_side (dice, limits.max_frame_side, limits);
  GcfFormat format = make_format (packing, width, roll_side (dice, limits.max_frame_side, limits));

  format.interlaced = one_in (dice, 4);
  format.transfer = transfers[g_rand_int_range (dice, 0, G_N_ELEMENTS (transfers))];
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

static void
fill_with_nan (const GcfRaster *raster)
{
  memset (raster->data, 0xff, sizeof (gfloat) * raster->pitch * raster->height);
}

static void
allocate_raster (Scene *scene, GcfRaster *raster)
{
  raster->data = keep (scene, g_new (gfloat, (gsize) raster->pitch * raster->height));
  fill_with_nan (raster);
}

GcfImage
scene_new_floats (Scene *scene)
{
  GcfImage floats = { scene->pixels.layout.border, scene->pixels.layout.n_channels };

  for (gint i = 0; i < floats.n_rasters; i++) {
    const GcfChannel *channel = &scene->pixels.layout.channels[i];
    const gint pitch =
        (channel->width + GCF_PITCH_MULTIPLE - 1) / GCF_PITCH_MULTIPLE * GCF_PITCH_MULTIPLE;

    floats.rasters[i] =
        (GcfRaster){ NULL, channel->width, channel->height, pitch, 1, channel->border };
    allocate_raster (scene, &floats.rasters[i]);
  }
  return floats;
}

GcfImage
scene_new_unscaled (Scene *scene, const GcfImage *image)
{
  GcfImage unscaled = *image;

  for (gint i = 0; i < unscaled.n_rasters; i++) {
    GcfRaster *raster = &unscaled.rasters[i];

    raster->pitch = raster->width + raster->height % 5;
    raster->scale = 1 / (gfloat) (raster->pitch * raster->height);
    allocate_raster (scene, raster);
    for (gint y = 0; y < raster->height; y++) {
      for (gint x = 0; x < raster->width; x++)
        gcf_raster_row (raster, y)[x] = gcf_raster_at (&image->rasters[i], x, y) / raster->scale;
    }
  }
  return unscaled;
}

void
scene_wipe (Scene *scene, const GcfImage *floats)
{
  for (gint i = 0; i < scene->pixels.layout.format.n_planes; i++)
    memset (scene->pixels.target.data[i], UNTOUCHED, scene_plane_bytes (scene, i));
  for (gint i = 0; i < floats->n_rasters; i++)
    fill_with_nan (&floats->rasters[i]);
}

/* Rows are aligned as a decoder's, or only to a word, or only to a sample. */
static void
roll_source (Scene *scene, GRand *dice)
{
  const GcfFormat *format = &scene->pixels.layout.format;
  const gint alignment = g_rand_int_range (dice, 0, 3);
  const gsize unit = alignment == 1 ? 4 : gcf_format_sample_bytes (format);
  GcfPlanes *source = &scene->pixels.source;

  for (gint i = 0; i < format->n_planes; i++)
    source->stride[i] = alignment == 0
        ? (gsize) (format->row_bytes[i] + 255) / 256 * 256
        : format->row_bytes[i] + unit * g_rand_int_range (dice, 0, 3);
  if (alignment > 0) {
    scene->source_skew = unit * g_rand_int_range (dice, 0, 4);
    scene->target_skew = unit * g_rand_int_range (dice, 0, 4);
  }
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

/* Blocks that are nearly white, nearly black, and left as noise. */
static void
paint_extremes (Scene *scene, GRand *dice)
{
  const GcfLayout *layout = &scene->pixels.layout;
  const GcfFormat *format = &layout->format;
  const gfloat top = format->type == GCF_SAMPLE_F32 ? 1 : (gfloat) format->max_code;

  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++) {
    for (gint n = 0; n < format->components[i].width * format->components[i].height; n++) {
      const gint x = n % format->components[i].width, y = n / format->components[i].width;
      const gint block = (x / HARSH_BLOCK + y / HARSH_BLOCK) % 3;
      const gfloat faint = between (dice, 0, 0.02);

      if (block < 2)
        gcf_code_write (format,
            gcf_sample_address (
                layout, &scene->pixels.source, i, y % layout->n_fields, x, y / layout->n_fields),
            top * (block == 0 ? 1 - faint : faint));
    }
  }
}

static void
roll_settings (Scene *scene, GRand *dice, const GcfFormat *format, SceneLimits limits)
{
  GcfUnpacking unpacking = { .border = g_rand_int_range (dice, 0, GCF_BORDER_CONSTANT + 1) };
  GcfLevels *levels = &scene->pixels.levels;
  gboolean colour_kernel = FALSE;

  unpacking.border_value = between (dice, 0, 1);
  if (!limits.harsh) {
    unpacking.threshold = one_in (dice, 5) ? between (dice, 0, 0.5) : 0;
    unpacking.premultiply = one_in (dice, 2);
    unpacking.linear_light = one_in (dice, 3);
    colour_kernel = one_in (dice, 5);
  }
  if (limits.all_light) {
    unpacking.highlight_boost = one_in (dice, 6) ? between (dice, 0.5, 4) : 0;
    unpacking.glow = one_in (dice, 3);
    levels->dither = one_in (dice, 4);
  }
  gcf_layout_init (&scene->pixels.layout, format, &unpacking, colour_kernel);
  levels->gain = one_in (dice, 2) ? between (dice, 0.3, 1) : 1;
  levels->bias = one_in (dice, 2) ? between (dice, -0.1, 0.3) : 0;
  levels->mix = one_in (dice, 3) ? between (dice, 0, 1) : 0;
  scene->weight = between (dice, 1, 3);
}

/* Returns by how much the taps should cancel for the result to stay in range. */
static gdouble
make_harsh (Scene *scene, GRand *dice)
{
  const gdouble most = scene->pixels.layout.format.max_code < G_MAXUINT16 ? 16 : 8;
  const gdouble strength = one_in (dice, 3) ? most : pow (most, g_rand_double (dice));
  const gfloat gain = one_in (dice, 2) ? exp2f (between (dice, -3, 6)) : 1;

  paint_extremes (scene, dice);
  scene->pixels.levels = (GcfLevels){ .gain = gain, .bias = 0.15F };
  scene->weight = strength / gain;
  return strength / 0.6;
}

/* Unless @shared, each channel gets different taps, so that a mix-up shows. */
static void
make_groups (Scene *scene, const GcfTaps *taps, gboolean shared)
{
  const GcfLayout *layout = &scene->pixels.layout;
  GcfTaps *all[GCF_MAX_CHANNELS];

  for (gint index = 0; index < layout->n_channels; index++) {
    const GcfChannel *channel = &layout->channels[index];
    g_autoptr (GcfTaps) own = gcf_taps_new (taps->width, taps->height, 1, NULL);
    gint twin = shared ? 0 : index;

    own->anchor_x = taps->anchor_x;
    own->anchor_y = taps->anchor_y;
    for (gint i = 0; i < taps->width * taps->height; i++)
      own->values[i] = taps->values[i] * (shared ? 1 : 1 - 0.05 * index);
    while (layout->channels[twin].halvings_x != channel->halvings_x ||
        layout->channels[twin].halvings_y != channel->halvings_y)
      twin++;
    all[index] = twin < index
        ? gcf_taps_ref (all[twin])
        : gcf_taps_for_channel (own, 0, channel->halvings_x, channel->halvings_y, NULL);
    g_ptr_array_add (scene->taps, all[index]);
  }
  scene->n_groups = gcf_groups_fill (scene->groups, layout, all, scene->memory);
}

static gchar *
describe (const Scene *scene, const Packing *packing, const GcfTaps *taps)
{
  const GcfLayout *layout = &scene->pixels.layout;
  const GcfLevels *levels = &scene->pixels.levels;

  return g_strdup_printf ("%s %dx%d (stride %zu, skews %zu %zu%s) under %dx%d at %d,%d of weight "
                          "%.3g, border %d, gain %.3g, mix %.2g%s%s%s%s%s%s%s",
      packing->name, layout->format.width, layout->format.height, scene->pixels.source.stride[0],
      scene->source_skew, scene->target_skew, layout->n_fields > 1 ? ", fields" : "", taps->width,
      taps->height, taps->anchor_x, taps->anchor_y, scene->weight, layout->border, levels->gain,
      levels->mix, layout->to_rgb ? ", as RGB" : "", layout->linear ? ", linear" : "",
      layout->threshold > 0 ? ", threshold" : "", layout->premultiply ? ", premultiply" : "",
      layout->glow ? ", glow" : "", layout->boost > 0 ? ", boost" : "",
      levels->dither ? ", dither" : "");
}

Scene *
scene_new (guint32 seed, SceneLimits limits)
{
  const Packing *packing = &packings[seed % G_N_ELEMENTS (packings)];
  g_autoptr (GRand) dice = g_rand_new_with_seed (seed);
  const GcfFormat format = roll_format (dice, packing, limits);
  Scene *scene = g_new0 (Scene, 1);

  scene->memory = g_ptr_array_new_with_free_func (g_free);
  scene->taps = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_taps_unref);
  roll_settings (scene, dice, &format, limits);
  roll_source (scene, dice);
  scene->pixels.target = scene_new_target (scene);

  const gdouble cancelling = limits.harsh ? make_harsh (scene, dice) : 1;
  const gint width =
      roll_side (dice, limits.axes == GCF_AXES_COLUMNS ? 1 : limits.max_kernel_side, limits);
  const gint height =
      roll_side (dice, limits.axes == GCF_AXES_ROWS ? 1 : limits.max_kernel_side, limits);
  g_autoptr (GcfTaps) taps =
      kernel_roll (dice, limits.kernel, width, height, scene->weight, cancelling);

  gcf_reach_add (&scene->reach, taps);
  make_groups (scene, taps, limits.harsh || one_in (dice, 2));
  scene->description = keep (scene, describe (scene, packing, taps));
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
