#include "lib/jobs/defocus.h"

#include "lib/error.h"
#include "lib/graph/job.h"
#include "lib/jobs/defocus-layers.h"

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

  /* What the rest was made for. The map is NULL if that failed. */
  GcfFrame *map;
  GcfKernel *kernel;
  GcfFocus focus;
  GcfLayout layout;

  GcfOperand *places;
  GcfDefocusPlan plan;
};

GcfDefocus *
gcf_defocus_new (GcfEngine *engine)
{
  GcfDefocus *defocus = g_new0 (GcfDefocus, 1);

  defocus->engine = gcf_engine_ref (engine);
  return defocus;
}

static void
forget_map (GcfDefocus *defocus)
{
  g_clear_pointer (&defocus->map, gcf_frame_unref);
  g_clear_object (&defocus->kernel);
  g_clear_pointer (&defocus->places, gcf_operand_unref);
}

void
gcf_defocus_free (GcfDefocus *defocus)
{
  forget_map (defocus);
  gcf_defocus_plan_clear (&defocus->plan);
  gcf_engine_unref (defocus->engine);
  g_free (defocus);
}

GcfFrame *
gcf_defocus_map_new (GcfEngine *engine, const GcfTaps *picture, gdouble white, GError **error)
{
  const gsize n_pixels = gcf_taps_plane_size (picture), step = picture->n_planes > 1 ? n_pixels : 0;
  const gdouble *red = picture->values, *green = red + step, *blue = green + step;
  gfloat *levels = g_try_new (gfloat, n_pixels);

  if (!levels) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for a map of %dx%d. Use a smaller one.", picture->width, picture->height);
    return NULL;
  }
  for (gsize i = 0; i < n_pixels; i++) {
    const gdouble luma =
        green[i] + PICTURE_KR * (red[i] - green[i]) + PICTURE_KB * (blue[i] - green[i]);

    levels[i] = (gfloat) CLAMP (luma / white, 0, 1);
  }

  const GcfSource source = { gcf_format_float (picture->width, picture->height),
    { { (guint8 *) levels }, { picture->width * sizeof *levels } }, .release = g_free,
    .data = levels };
  return gcf_frame_new (engine, &source, error);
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

static GcfOperand *
add_unpacked (GcfJob *job, GcfFrame *map)
{
  g_autoptr (GcfForm) form = gcf_form_new_plain (&map->format, NULL);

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
  return map->components[0].step > 1 || (stretched && is_on_cpu (defocus)) ? GCF_MAP_GREY
                                                                           : GCF_MAP_BYTES;
}

/* Finds each pixel's place among the layers, and from that the plan. It waits for the device. */
static gboolean
study_map (GcfDefocus *defocus, GcfFrame *map, gboolean timed, GError **error)
{
  const GcfFormat *format = &defocus->layout.format;
  const GcfLens lens = lens_of (defocus->focus, gcf_defocus_kernel_count_layers (defocus->kernel));
  const gint n_items_across = (format->width - 1) / GCF_MAP_ITEM_WIDTH + 1;
  const gint floats_a_tile = sizeof (GcfLayerSet) / sizeof (gfloat);
  GcfLayerTiles tiles = {
    .n_across = (format->width - 1) / GCF_MAP_TILE + 1,
    .n_down = (format->height - 1) / GCF_MAP_TILE + 1,
    .pitch = ((format->width - 1) / (GCF_MAP_TILE * GCF_PITCH_MULTIPLE) + 1) * GCF_PITCH_MULTIPLE,
    .first_layer = (gint) floorf (lens.farthest),
    .last_layer = (gint) ceilf (lens.nearest),
  };
  g_autofree GcfLayerSet *sets = tiles.sets =
      g_new (GcfLayerSet, (gsize) tiles.pitch * tiles.n_down);
  const GcfMapKind kind = kind_of (defocus, &map->format);
  const GcfArguments arguments = { .place = { .kind = kind,
                                       .luma = map->format.components[0],
                                       .bytes = map->planes.data[0],
                                       .stride = map->planes.stride[0],
                                       .kr = map->format.kr,
                                       .kb = map->format.kb,
                                       .width = format->width,
                                       .inverted = defocus->focus.inverted,
                                       .lens = lens,
                                       .first_layer = tiles.first_layer } };
  GcfJob *job = gcf_job_new (defocus->engine, "map", timed);
  GcfOperand *listed = add_floats (job, tiles.pitch * floats_a_tile, tiles.n_down);

  defocus->places =
      gcf_operand_ref (add_floats (job, n_items_across * GCF_MAP_ITEM_WIDTH, format->height));
  gcf_job_for_items_of (job, GCF_FUNCTION_PLACE, &arguments,
      (GcfOperand *[]){
          defocus->places, listed, kind == GCF_MAP_BYTES ? NULL : add_unpacked (job, map), NULL },
      n_items_across * tiles.n_down);
  gcf_job_read (job, listed, sets);
  if (!gcf_job_run (job, error))
    return FALSE;

  gcf_defocus_plan_make (&defocus->plan, &tiles, &defocus->layout, defocus->kernel,
      is_on_cpu (defocus) ? CPU_CELL_WIDTH : CUDA_CELL_WIDTH);
  return gcf_table_send (&defocus->plan.table, defocus->engine, 0, error);
}

static gboolean
follow_map (GcfDefocus *defocus, GcfFrame *frame, GcfFrame *map, GcfKernel *kernel, GcfFocus focus,
    GcfLayout layout, GError **error)
{
  gcf_layout_forget_levels (&layout);
  if (map == defocus->map && kernel == defocus->kernel &&
      focus.nearness == defocus->focus.nearness && focus.range == defocus->focus.range &&
      focus.inverted == defocus->focus.inverted && gcf_layout_equal (&layout, &defocus->layout))
    return TRUE;

  /* The engine times one in so many of all that it imports, which may always be a map. */
  frame->timed |= map != defocus->map && map->timed;
  forget_map (defocus);
  defocus->kernel = g_object_ref (kernel);
  defocus->focus = focus;
  defocus->layout = layout;
  if (study_map (defocus, map, frame->timed, error))
    defocus->map = gcf_frame_ref (map);
  return defocus->map != NULL;
}

gboolean
gcf_defocus_render (GcfDefocus *defocus, GcfFrame *frame, GcfFrame *map, GcfKernel *kernel,
    const GcfDefocusParams *params, const GcfTarget *target, GError **error)
{
  const GcfFastLength fast_length = gcf_engine_get_backend (defocus->engine)->funcs->fast_length;
  const GcfDefocusPlan *plan = &defocus->plan;
  const GcfTaps *taps = gcf_kernel_get_taps (kernel);
  GcfReach reach = { 0 };
  GcfLayout layout;

  gcf_layout_init (&layout, &frame->format, &params->unpacking, taps->n_planes > 1);
  if (!follow_map (defocus, frame, map, kernel, params->focus, layout, error))
    return FALSE;

  GcfKernel *ground = plan->has_ground && plan->ground != 0
      ? gcf_defocus_kernel_for_layer (kernel, plan->ground)
      : NULL;
  gcf_reach_add (&reach, ground ? gcf_kernel_get_taps (ground) : taps);
  g_autoptr (GcfForm) form =
      gcf_form_new (&layout, GCF_AXES_BOTH, FALSE, &reach, fast_length, error);
  if (!form)
    return FALSE;

  GcfJob *job = gcf_job_new (defocus->engine, "defocus", frame->timed);
  GcfOperand *image = gcf_job_unpack (job, frame, form);
  GcfOperand *result = plan->has_ground
      ? gcf_job_convolve (job, image, (GcfChain){ &ground, ground != NULL })
      : gcf_job_new_image (job, form);

  /* Memory is slow on the CPU, so there the ground goes from pixels to pixels, and only the rest
   * is ever an image. On the GPU that would cost more launches than it saves. */
  const gboolean in_parts = plan->has_ground && plan->n_layers > 0 && is_on_cpu (defocus);
  if (in_parts) {
    gcf_job_pack (job, result, frame, &params->levels, target);
    result = gcf_job_new_image (job, form);
    image = gcf_job_unpack (job, frame, form);
    gcf_job_confine (job, (const GcfRect *) plan->read->data, (gint) plan->read->len);
  } else if (plan->has_ground && plan->n_layers > 0 && gcf_layout_is_plain (&layout)) {
    image = gcf_job_unpack (job, frame, form); /* so that the first folds into the ground's blur */
  }

  if (plan->n_layers > 0 &&
      !gcf_job_lay_layers (job, plan, kernel, image, defocus->places, result, fast_length, error)) {
    gcf_job_run (job, NULL);
    return FALSE;
  }
  gcf_job_pack (job, result, frame, &params->levels, target);
  if (in_parts)
    gcf_job_confine (job, (const GcfRect *) plan->written->data, (gint) plan->written->len);
  gcf_job_count_frame (job, form);
  return gcf_job_run (job, error);
}
