#include "lib/jobs/defocus.h"

#include "lib/error.h"
#include "lib/graph/job.h"
#include "lib/jobs/defocus-layers.h"
#include "lib/jobs/defocus-tiles.h"

#include <float.h>

/* A GPU wants many small cells, and a CPU long rows. */
#define CUDA_CELL_WIDTH 128
#define CPU_CELL_WIDTH 1024

/* Of a place, in layers, however steep the lens. */
#define MOST_ROUNDING 1e-3f

/* BT.709's, for a picture that does not say. */
#define PICTURE_KR 0.2126
#define PICTURE_KB 0.0722

struct GcfDefocus {
  GcfEngine *engine;

  /* What the plan of the tiles was made for. The kernel is NULL if that failed. */
  GcfKernel *kernel;
  GcfLayout layout;
  GcfTilePlan tile_plan;
  GHashTable *stamps;

  /* What the rest was also made for. The map is NULL if that failed. */
  GcfFrame *map;
  GcfFocus focus;

  GcfLens lens;
  GcfOperand *places, *tiles;
  GcfDefocusPlan plan; /* of the patches, unless tiles are used */
};

GcfDefocus *
gcf_defocus_new (GcfEngine *engine)
{
  GcfDefocus *defocus = g_new0 (GcfDefocus, 1);

  defocus->engine = gcf_engine_ref (engine);
  defocus->stamps = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return defocus;
}

static void
forget_map (GcfDefocus *defocus)
{
  g_clear_pointer (&defocus->map, gcf_frame_unref);
  g_clear_pointer (&defocus->places, gcf_operand_unref);
  g_clear_pointer (&defocus->tiles, gcf_operand_unref);
}

void
gcf_defocus_free (GcfDefocus *defocus)
{
  forget_map (defocus);
  g_clear_object (&defocus->kernel);
  gcf_tile_plan_clear (&defocus->tile_plan);
  g_hash_table_unref (defocus->stamps);
  gcf_defocus_plan_clear (&defocus->plan);
  gcf_engine_unref (defocus->engine);
  g_free (defocus);
}

GcfFrame *
gcf_defocus_map_new (
    GcfEngine *engine, const GcfTaps *picture, gdouble white, GcfMapSurvey *survey, GError **error)
{
  const gsize n_pixels = gcf_taps_plane_size (picture), step = picture->n_planes > 1 ? n_pixels : 0;
  const gdouble *red = picture->values, *green = red + step, *blue = green + step;
  gfloat *values = g_try_new (gfloat, n_pixels);

  if (!values) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for a map of %dx%d. Use a smaller one.", picture->width, picture->height);
    return NULL;
  }
  for (gsize i = 0; i < n_pixels; i++) {
    const gdouble luma =
        green[i] + PICTURE_KR * (red[i] - green[i]) + PICTURE_KB * (blue[i] - green[i]);

    values[i] = fabs (luma) <= FLT_MAX ? (gfloat) luma : NAN;
  }

  GcfSource source = { gcf_format_float (picture->width, picture->height),
    { { (guint8 *) values }, { picture->width * sizeof *values } }, .release = g_free,
    .data = values };
  source.format.components[0].range = (gfloat) white;
  if (!survey || gcf_map_survey_add (survey, &source.format, &source.planes, TRUE, error))
    return gcf_frame_new (engine, &source, error);
  g_free (values);
  return NULL;
}

/* The size of the place at @distance from the focus, made whole if it all but is. */
static gfloat
place_at (const GcfLens *lens, gdouble distance)
{
  const gdouble place = fmax (distance - lens->range, 0) * lens->steepness;

  return (gfloat) (fabs (place - rint (place)) <= lens->rounding ? rint (place) : place);
}

static GcfLens
lens_of (GcfFocus focus, gint n_layers)
{
  GcfLens lens = { focus.nearness, focus.range, (gfloat) n_layers / MAX (1 - focus.range, 1e-6f) };

  lens.rounding = MIN (2 * FLT_EPSILON * lens.steepness, MOST_ROUNDING);
  lens.farthest = -place_at (&lens, focus.nearness);
  lens.nearest = place_at (&lens, 1.0 - focus.nearness);
  return lens;
}

static GcfOperand *
add_floats (GcfJob *job, gint width, gint height)
{
  const GcfFormat format = gcf_format_float (width, height);
  g_autoptr (GcfForm) form = gcf_form_new_plain (&format, NULL);

  return gcf_job_new_image (job, form);
}

/* The part of a map of @format that says what is near, with its codes for levels. */
static GcfFormat
describe_map (GcfFormat format, gboolean by_alpha)
{
  if (by_alpha)
    format.components[0] = format.components[GCF_COMPONENT_EXTRA];
  if (by_alpha || format.model == GCF_MODEL_YUV)
    format.model = GCF_MODEL_GRAY;
  format.extra = GCF_EXTRA_NONE;
  for (gint i = 0; i < gcf_format_n_colours (&format); i++) {
    format.components[i].black = 0;
    format.components[i].range = 1;
  }
  return format;
}

static GcfOperand *
add_unpacked (GcfJob *job, GcfFrame *map, const GcfFormat *format)
{
  g_autoptr (GcfForm) form = gcf_form_new_plain (format, NULL);

  return gcf_job_unpack (job, map, form);
}

static gboolean
is_on_cpu (const GcfDefocus *defocus)
{
  return gcf_engine_get_backend (defocus->engine)->funcs->kind == GCF_BACKEND_CPU;
}

/* The CPU stretches floats faster than bytes. */
static GcfMapKind
kind_of (const GcfDefocus *defocus, const GcfFormat *map)
{
  const gboolean stretched = map->width != defocus->layout.format.width;

  if (map->model == GCF_MODEL_RGB)
    return GCF_MAP_RGB;
  if (map->type == GCF_SAMPLE_F32)
    return GCF_MAP_FLOATS;
  return map->components[0].step > 1 || (stretched && is_on_cpu (defocus)) ? GCF_MAP_GREY
                                                                           : GCF_MAP_BYTES;
}

static gint
count_tiles (gint length)
{
  return (length - 1) / GCF_MAP_TILE + 1;
}

static gint
tile_pitch (const GcfFormat *format)
{
  return ((format->width - 1) / (GCF_MAP_TILE * GCF_PITCH_MULTIPLE) + 1) * GCF_PITCH_MULTIPLE;
}

/* Finds each pixel's place among the layers, and lists the layers in each tile. */
static void
add_places (GcfDefocus *defocus, GcfJob *job, GcfFrame *map)
{
  const GcfFormat *format = &defocus->layout.format;
  const gint n_items_across = (format->width - 1) / GCF_MAP_ITEM_WIDTH + 1;
  const gint floats_a_tile = sizeof (GcfLayerSet) / sizeof (gfloat);
  const GcfMapScale scale = defocus->focus.scale;
  const GcfFormat read = describe_map (map->format, scale.by_alpha);
  const GcfMapKind kind = kind_of (defocus, &read);
  const GcfPlaceArguments place = {
    .kind = kind,
    .map_width = read.width,
    .map_height = read.height,
    .bytes = gcf_component_row (read.components, &map->planes, 0),
    .stride = map->planes.stride[read.components[0].plane],
    .kr = read.kr,
    .kb = read.kb,
    .width = format->width,
    .far = (gfloat) scale.far,
    .per_code = (gfloat) (1 / (scale.near - scale.far)),
    .lens = defocus->lens,
    .first_layer = (gint) floorf (defocus->lens.farthest),
  };

  defocus->tiles = gcf_operand_ref (
      add_floats (job, tile_pitch (format) * floats_a_tile, count_tiles (format->height)));
  defocus->places =
      gcf_operand_ref (add_floats (job, n_items_across * GCF_MAP_ITEM_WIDTH, format->height));
  gcf_job_for_items_of (job, GCF_FUNCTION_PLACE, &(GcfArguments){ .place = place },
      (GcfOperand *[]){ defocus->places, defocus->tiles,
          kind == GCF_MAP_BYTES || kind == GCF_MAP_FLOATS ? NULL : add_unpacked (job, map, &read),
          NULL },
      n_items_across * count_tiles (format->height));
}

/* Or NULL. */
static const gchar *
get_forced_path (void)
{
  const gchar *forced = g_getenv ("GST_CUFFT_PATH");

  return forced && *forced ? forced : NULL;
}

/* Runs @job, waits for its list of layers, and plans the patches from that. */
static gboolean
plan_patches (GcfDefocus *defocus, GcfJob *job, GError **error)
{
  const GcfFormat *format = &defocus->layout.format;
  GcfLayerTiles tiles = {
    .n_across = count_tiles (format->width),
    .n_down = count_tiles (format->height),
    .pitch = tile_pitch (format),
    .first_layer = (gint) floorf (defocus->lens.farthest),
    .last_layer = (gint) ceilf (defocus->lens.nearest),
  };
  g_autofree GcfLayerSet *sets = tiles.sets =
      g_new (GcfLayerSet, (gsize) tiles.pitch * tiles.n_down);

  gcf_job_read (job, defocus->tiles, sets);
  if (!gcf_job_run (job, error))
    return FALSE;

  gcf_defocus_plan_make (&defocus->plan, &tiles, &defocus->layout, defocus->kernel,
      is_on_cpu (defocus) ? (GcfLayerTerms){ CPU_CELL_WIDTH, !get_forced_path () }
                          : (GcfLayerTerms){ CUDA_CELL_WIDTH });
  return gcf_table_send (&defocus->plan.table, defocus->engine, 0, error);
}

/* Tiles suit a GPU. Forcing their path has the CPU take them too, and forcing another has neither.
 */
static gboolean
wants_tiles (const GcfDefocus *defocus)
{
  const gchar *forced = get_forced_path ();

  return forced ? g_str_equal (forced, "direct") : !is_on_cpu (defocus);
}

static gboolean
follow_kernel (GcfDefocus *defocus, GcfKernel *kernel, GcfLayout layout, GError **error)
{
  gcf_layout_forget_levels (&layout);
  if (kernel == defocus->kernel && gcf_layout_equal (&layout, &defocus->layout))
    return TRUE;

  forget_map (defocus);
  g_clear_object (&defocus->kernel);
  g_hash_table_remove_all (defocus->stamps);
  defocus->tile_plan.fits = FALSE;
  if (wants_tiles (defocus) &&
      !gcf_tile_plan_make (&defocus->tile_plan, defocus->engine, &layout, kernel, error))
    return FALSE;
  defocus->kernel = g_object_ref (kernel);
  defocus->layout = layout;
  return TRUE;
}

static gboolean
is_same_focus (GcfFocus a, GcfFocus b)
{
  return a.nearness == b.nearness && a.range == b.range && a.scale.far == b.scale.far &&
      a.scale.near == b.scale.near && a.scale.by_alpha == b.scale.by_alpha;
}

static gboolean
follow_map (GcfDefocus *defocus, GcfFrame *frame, GcfFrame *map, GcfFocus focus, GError **error)
{
  if (map == defocus->map && is_same_focus (focus, defocus->focus))
    return TRUE;

  /* The engine times one in so many of all that it imports, which may always be a map. */
  frame->timed |= map != defocus->map && map->timed;
  forget_map (defocus);
  defocus->focus = focus;
  defocus->lens = lens_of (focus, gcf_defocus_kernel_count_layers (defocus->kernel));

  GcfJob *job = gcf_job_new (defocus->engine, "map", frame->timed);
  add_places (defocus, job, map);
  if (defocus->tile_plan.fits ? gcf_job_run (job, error) : plan_patches (defocus, job, error))
    defocus->map = gcf_frame_ref (map);
  return defocus->map != NULL;
}

/* What one frame is made from and into. */
typedef struct {
  GcfJob *job;
  GcfFrame *frame;
  GcfForm *form;
  GcfKernel *ground; /* or NULL */
  const GcfLevels *levels;
  const GcfTarget *target;
} Rendering;

static void
add_tiles (const GcfDefocus *defocus, Rendering *rendering, gint ground)
{
  GcfJob *job = rendering->job;
  GcfOperand *image = gcf_job_unpack (job, rendering->frame, rendering->form);
  GcfOperand *result = rendering->ground
      ? gcf_job_convolve (job, image, (GcfChain){ &rendering->ground, 1 })
      : gcf_job_new_image (job, rendering->form);

  gcf_job_lay_tiles (job, &defocus->tile_plan, &defocus->lens, ground, image, defocus->places,
      defocus->tiles, result);
  gcf_job_pack (job, result, rendering->frame, rendering->levels, rendering->target);
}

static gboolean
add_patches (const GcfDefocus *defocus, Rendering *rendering, GError **error)
{
  const GcfFastLength fast_length = gcf_engine_get_backend (defocus->engine)->funcs->fast_length;
  const GcfDefocusPlan *plan = &defocus->plan;
  GcfJob *job = rendering->job;
  GcfFrame *frame = rendering->frame;
  GcfForm *form = rendering->form;
  GcfOperand *image = gcf_job_unpack (job, frame, form);
  GcfOperand *result = plan->has_ground
      ? gcf_job_convolve (job, image, (GcfChain){ &rendering->ground, rendering->ground != NULL })
      : gcf_job_new_image (job, form);

  /* Memory is slow on the CPU, so there the ground goes from pixels to pixels, and only the rest
   * is ever an image. On the GPU that would cost more launches than it saves. */
  const gboolean in_parts = plan->has_ground && plan->n_layers > 0 && is_on_cpu (defocus);
  if (in_parts) {
    gcf_job_pack (job, result, frame, rendering->levels, rendering->target);
    result = gcf_job_new_image (job, form);
    image = gcf_job_unpack (job, frame, form);
    gcf_job_confine (job, (const GcfRect *) plan->read->data, (gint) plan->read->len);
  } else if (plan->has_ground && plan->n_layers > 0 && gcf_layout_is_plain (&form->layout)) {
    image = gcf_job_unpack (job, frame, form); /* so that the first folds into the ground's blur */
  }

  if (plan->n_layers > 0 &&
      !gcf_job_lay_layers (job, plan, defocus->kernel, defocus->stamps, image, defocus->places,
          result, fast_length, error))
    return FALSE;
  gcf_job_pack (job, result, frame, rendering->levels, rendering->target);
  if (in_parts)
    gcf_job_confine (job, (const GcfRect *) plan->written->data, (gint) plan->written->len);
  return TRUE;
}

/* 0 for the sharp layer, and for none. */
static gint
find_ground (const GcfDefocus *defocus)
{
  if (defocus->tile_plan.fits)
    return gcf_tile_choose_ground (&defocus->lens);
  return defocus->plan.has_ground ? defocus->plan.ground : 0;
}

gboolean
gcf_defocus_render (GcfDefocus *defocus, GcfFrame *frame, GcfFrame *map, GcfKernel *kernel,
    const GcfDefocusParams *params, const GcfTarget *target, GError **error)
{
  const GcfFastLength fast_length = gcf_engine_get_backend (defocus->engine)->funcs->fast_length;
  GcfReach reach = { 0 };
  GcfLayout layout;

  gcf_layout_init (
      &layout, &frame->format, &params->unpacking, gcf_kernel_get_taps (kernel)->n_planes > 1);
  if (!follow_kernel (defocus, kernel, layout, error) ||
      !follow_map (defocus, frame, map, params->focus, error))
    return FALSE;

  const gint ground = find_ground (defocus);
  GcfKernel *blur = ground != 0 ? gcf_defocus_kernel_for_layer (kernel, ground) : NULL;
  gcf_reach_add (&reach, gcf_kernel_get_taps (blur ? blur : kernel));
  g_autoptr (GcfForm) form =
      gcf_form_new (&layout, GCF_AXES_BOTH, FALSE, &reach, fast_length, error);
  if (!form)
    return FALSE;

  Rendering rendering = { gcf_job_new (defocus->engine, "defocus", frame->timed), frame, form, blur,
    &params->levels, target };
  if (defocus->tile_plan.fits) {
    add_tiles (defocus, &rendering, ground);
  } else if (!add_patches (defocus, &rendering, error)) {
    gcf_job_discard (rendering.job);
    return FALSE;
  }
  gcf_job_count_frame (rendering.job, form);
  return gcf_job_run (rendering.job, error);
}
