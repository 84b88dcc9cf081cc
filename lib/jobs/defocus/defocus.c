#include "lib/jobs/defocus/defocus.h"

#include "lib/error.h"
#include "lib/jobs/defocus/private.h"

#include <float.h>

/* A layer has weights besides its colours: this many times a plain blur's work. Cutting it out and
 * laying it move so many bytes for each pixel, and take so many passes with the blur. */
#define LAYER_BLURS 2.7
#define LAYER_BYTES 64
#define LAYER_PASSES 4

/* A usual map has this many layers at each pixel, if their halos count. */
#define USUAL_DEPTH 2

/* Of a place, in layers, however steep the lens. */
#define MOST_ROUNDING 1e-3f

/* BT.709's, for a picture that does not say. */
#define PICTURE_KR 0.2126
#define PICTURE_KB 0.0722

struct GcfDefocus {
  GcfDefocusTerms terms; /* its kernel is NULL until the next three are made for it */
  gboolean by_cells;
  GcfCellPlan cell_plan;
  GHashTable *stamps;

  /* What the rest was also made for. The map is NULL if that failed. */
  GcfFrame *map;
  GcfFocus focus;

  GcfLens lens;
  GcfOperand *places, *cells;
  GcfDefocusPlan plan; /* unless it goes by cells */
};

GcfDefocus *
gcf_defocus_new (GcfEngine *engine)
{
  GcfDefocus *defocus = g_new0 (GcfDefocus, 1);

  defocus->terms.engine = gcf_engine_ref (engine);
  defocus->stamps = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return defocus;
}

static void
forget_map (GcfDefocus *defocus)
{
  g_clear_pointer (&defocus->map, gcf_frame_unref);
  g_clear_pointer (&defocus->places, gcf_operand_unref);
  g_clear_pointer (&defocus->cells, gcf_operand_unref);
}

void
gcf_defocus_free (GcfDefocus *defocus)
{
  forget_map (defocus);
  g_clear_object (&defocus->terms.kernel);
  gcf_table_clear (&defocus->cell_plan.table);
  g_hash_table_unref (defocus->stamps);
  gcf_table_clear (&defocus->plan.table);
  gcf_engine_unref (defocus->terms.engine);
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

static GcfMapKind
kind_of (const GcfFormat *map)
{
  if (map->model == GCF_MODEL_RGB)
    return GCF_MAP_RGB;
  if (map->type == GCF_SAMPLE_F32)
    return GCF_MAP_FLOATS;
  return map->components[0].step > 1 ? GCF_MAP_GREY : GCF_MAP_BYTES;
}

static gint
cell_pitch (const GcfFormat *format)
{
  return round_up (divide_up (format->width, GCF_CELL), GCF_PITCH_MULTIPLE);
}

/* Finds each pixel's place among the layers, and lists the layers in each cell. */
static void
add_places (GcfDefocus *defocus, GcfJob *job, GcfFrame *map)
{
  const GcfFormat *format = &defocus->terms.layout.format;
  const gint n_items_across = (format->width - 1) / GCF_MAP_ITEM_WIDTH + 1;
  const gint floats_a_cell = sizeof (GcfLayerSet) / sizeof (gfloat);
  const GcfMapScale scale = defocus->focus.scale;
  const GcfFormat read = describe_map (map->format, scale.by_alpha);
  const GcfMapKind kind = kind_of (&read);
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

  defocus->cells = gcf_operand_ref (gcf_job_new_floats (
      job, cell_pitch (format) * floats_a_cell, divide_up (format->height, GCF_CELL), 1));
  defocus->places = gcf_operand_ref (
      gcf_job_new_floats (job, n_items_across * GCF_MAP_ITEM_WIDTH, format->height, 1));
  gcf_job_for_items (job, &gcf_place_function, &place,
      GCF_IMAGES (defocus->places, defocus->cells,
          kind == GCF_MAP_BYTES || kind == GCF_MAP_FLOATS ? NULL : add_unpacked (job, map, &read)),
      n_items_across * divide_up (format->height, GCF_CELL));
}

/* Runs @job, waits for its list of layers, and plans their work from that. */
static gboolean
plan_layers (GcfDefocus *defocus, GcfJob *job, GError **error)
{
  const GcfFormat *format = &defocus->terms.layout.format;
  GcfCellSets cells = {
    .n_across = divide_up (format->width, GCF_CELL),
    .n_down = divide_up (format->height, GCF_CELL),
    .pitch = cell_pitch (format),
    .first_layer = (gint) floorf (defocus->lens.farthest),
    .last_layer = (gint) ceilf (defocus->lens.nearest),
  };
  g_autofree GcfLayerSet *sets = cells.sets =
      g_new (GcfLayerSet, (gsize) cells.pitch * cells.n_down);

  gcf_job_read (job, defocus->cells, sets, sizeof *sets * cells.pitch * cells.n_down);
  if (!gcf_job_run (job, error))
    return FALSE;

  gcf_defocus_plan_make (&defocus->plan, &defocus->terms, &cells);
  return gcf_table_send (&defocus->plan.table, defocus->terms.engine, error);
}

static void
find_banks (GcfDefocusTerms *terms)
{
  GcfBank *bank = NULL;

  terms->n_banks = 0;
  for (gint i = 0; i < terms->layout.n_channels; i++) {
    const GcfChannel *channel = &terms->layout.channels[i];

    if (!bank || terms->coloured || channel->field != bank->field ||
        channel->halvings_x != bank->halvings_x) {
      bank = &terms->banks[terms->n_banks++];
      *bank = (GcfBank){ i, 0, channel->halvings_x, channel->halvings_y, channel->field,
        terms->coloured ? channel->component : 1 };
    }
    bank->n_colours++;
  }
}

/* Going by cells does not wait for the map, so this is settled before one is seen. */
static gboolean
picks_cells (const GcfDefocusTerms *terms, gdouble n_pixels)
{
  const GcfRates *rates = &gcf_engine_get_backend (terms->engine)->rates;
  const GcfStrategy offers[] = {
    { "cells", n_pixels * gcf_price_cells (terms) },
    { "layers",
        rates->wait +
            LAYER_PASSES * rates->launch * (gcf_defocus_kernel_count_layers (terms->kernel) + 1) +
            USUAL_DEPTH * n_pixels * terms->layer_cost },
  };

  return gcf_engine_pick (terms->engine, offers, G_N_ELEMENTS (offers)) == 0;
}

static gboolean
follow_kernel (GcfDefocus *defocus, GcfKernel *kernel, GcfLayout layout, GError **error)
{
  const gdouble n_pixels = (gdouble) layout.format.width * layout.format.height;
  GcfDefocusTerms *terms = &defocus->terms;

  gcf_layout_forget_levels (&layout);
  if (kernel == terms->kernel && gcf_layout_equal (&layout, &terms->layout))
    return TRUE;

  forget_map (defocus);
  g_clear_object (&terms->kernel);
  g_hash_table_remove_all (defocus->stamps);
  if (!gcf_engine_price_filter (terms->engine, &layout, kernel, &terms->plain_cost, error))
    return FALSE;

  terms->kernel = g_object_ref (kernel);
  terms->layout = layout;
  terms->coloured =
      gcf_kernel_get_taps (kernel)->n_planes > 1 && layout.format.model != GCF_MODEL_GRAY;
  terms->plain_cost /= n_pixels;
  terms->layer_cost = LAYER_BLURS * terms->plain_cost +
      LAYER_BYTES * gcf_engine_get_backend (terms->engine)->rates.byte;
  find_banks (terms);

  defocus->by_cells = picks_cells (terms, n_pixels);
  if (defocus->by_cells && !gcf_cell_plan_make (&defocus->cell_plan, terms, error))
    g_clear_object (&terms->kernel);
  return terms->kernel != NULL;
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
  defocus->lens = lens_of (focus, gcf_defocus_kernel_count_layers (defocus->terms.kernel));

  GcfJob *job = gcf_job_new (defocus->terms.engine, "map", frame->timed);
  add_places (defocus, job, map);
  if (defocus->by_cells ? gcf_job_run (job, error) : plan_layers (defocus, job, error))
    defocus->map = gcf_frame_ref (map);
  return defocus->map != NULL;
}

/* Returns the result, or NULL. It starts as the frame under @blur, the ground's, if there is one.
 */
static GcfOperand *
add_layers (const GcfDefocus *defocus, GcfJob *job, GcfFrame *frame, GcfForm *form, gint ground,
    GcfKernel *blur, GError **error)
{
  const GcfDefocusPlan *plan = &defocus->plan;
  const gboolean has_ground = defocus->by_cells ? blur != NULL : plan->has_ground;
  GcfOperand *image = gcf_job_unpack (job, frame, form);
  GcfOperand *result =
      has_ground ? gcf_job_filter (job, image, blur) : gcf_job_new_image (job, form);

  gcf_job_name_strategy (
      job, defocus->by_cells ? (has_ground ? "ground + cells" : "cells") : plan->strategies);
  if (defocus->by_cells) {
    gcf_job_lay_cells (job, &defocus->cell_plan, &defocus->lens, ground, image, defocus->places,
        defocus->cells, result);
    return result;
  }
  if (plan->n_layers == 0)
    return result;

  /* So that the first one folds into the ground's blur. */
  if (has_ground && gcf_layout_is_plain (&form->layout))
    image = gcf_job_unpack (job, frame, form);
  return gcf_job_lay_layers (
             job, plan, &defocus->terms, defocus->stamps, image, defocus->places, result, error)
      ? result
      : NULL;
}

gboolean
gcf_defocus_render (GcfDefocus *defocus, GcfFrame *frame, GcfFrame *map, GcfKernel *kernel,
    const GcfDefocusParams *params, const GcfTarget *target, GError **error)
{
  const GcfDefocusPlan *plan = &defocus->plan;
  GcfLayout layout;

  gcf_layout_init (
      &layout, &frame->format, &params->unpacking, gcf_kernel_get_taps (kernel)->n_planes > 1);
  if (!follow_kernel (defocus, kernel, layout, error) ||
      !follow_map (defocus, frame, map, params->focus, error))
    return FALSE;

  /* 0 for the sharp layer, and for none. */
  const gint ground = defocus->by_cells ? gcf_cell_choose_ground (&defocus->lens)
                                        : (plan->has_ground ? plan->ground : 0);
  GcfKernel *blur = ground != 0 ? gcf_defocus_kernel_for_layer (kernel, ground) : NULL;
  g_autoptr (GcfForm) form =
      gcf_engine_new_form (frame->engine, &layout, blur ? blur : kernel, error);
  if (!form)
    return FALSE;

  GcfJob *job = gcf_job_new (frame->engine, "defocus", frame->timed);
  GcfOperand *result = add_layers (defocus, job, frame, form, ground, blur, error);
  if (!result) {
    gcf_job_discard (job);
    return FALSE;
  }
  gcf_job_pack (job, result, frame, &params->levels, target);
  gcf_job_count_frame (job, form);
  return gcf_job_run (job, error);
}
