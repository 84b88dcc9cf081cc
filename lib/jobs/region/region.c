#include "lib/graph/canvas.h"
#include "lib/graph/fill.h"
#include "lib/jobs/region/private.h"

struct GcfRegionFilter {
  GcfRegionPlan plan;

  /* Each has memory from when it is first needed. */
  GcfCanvas atlas, filtered, saved;
};

/* One frame's work. */
typedef struct {
  GcfRegionFilter *filter;
  GcfFrame *frame;
  const GcfRegionParams *params;
  GcfUnpacking unpacking;
  GcfRegionTerms terms;
  GcfCanvas target;
  GcfFrame *copy; /* of the frame, if it is to be changed before it is filtered; or NULL */
} Work;

GcfRegionFilter *
gcf_region_filter_new (void)
{
  return g_new0 (GcfRegionFilter, 1);
}

void
gcf_region_filter_free (GcfRegionFilter *filter)
{
  gcf_region_plan_clear (&filter->plan);
  gcf_canvas_clear (&filter->atlas);
  gcf_canvas_clear (&filter->filtered);
  gcf_canvas_clear (&filter->saved);
  g_free (filter);
}

/* Whether some of the original has to be kept from conceal's paint. That covers whole boxes, and
 * only an ellipse leaves some of its box to the original. */
static gboolean
saves_original (const Work *work)
{
  const GcfRegionTerms *terms = &work->terms;

  return !work->copy && terms->in_place && terms->style.conceal > 0 &&
      terms->style.shape == GCF_REGION_ELLIPSE;
}

/* Scans only what the kernel reads, where that is known. */
static gboolean
find_opacity (const Work *work, GcfOpacity *opacity, GError **error)
{
  const GcfRegionPlan *plan = &work->filter->plan;
  const GcfFormat *format = &work->frame->format;

  *opacity = GCF_OPAQUE;
  if (!plan->strategy || !gcf_format_may_have_holes (format))
    return TRUE;
  if (!plan->has_atlas)
    return gcf_frame_get_opacity (work->frame, opacity, error);

  const GArray *patches = plan->atlas.patches;
  const GcfRect whole = { 0, 0, format->width, format->height };
  g_autofree GcfRect *parts = g_new (GcfRect, patches->len);
  for (guint i = 0; i < patches->len; i++) {
    const GcfRect read =
        gcf_atlas_add_halo (&plan->atlas, g_array_index (patches, GcfPatch, i).wanted);

    /* Past its edges these borders repeat parts of the frame that may lie anywhere. */
    parts[i] = gcf_rect_intersect (read, whole);
    if (memcmp (&parts[i], &read, sizeof read) != 0 &&
        work->terms.layout.border != GCF_BORDER_REPLICATE &&
        work->terms.layout.border != GCF_BORDER_CONSTANT)
      return gcf_frame_get_opacity (work->frame, opacity, error);
  }
  return gcf_frame_scan_parts (work->frame, parts, (gint) patches->len, opacity, error);
}

static gboolean
make_copy (Work *work, GError **error)
{
  const GcfRegionStyle *style = &work->terms.style;
  GcfOpacity opacity;

  if (!find_opacity (work, &opacity, error))
    return FALSE;
  if (opacity != GCF_HOLED && !(style->invert && style->conceal > 0))
    return TRUE;
  work->copy = gcf_frame_new_copy (work->frame, error);
  return work->copy && (opacity != GCF_HOLED || gcf_frame_fill_holes (work->copy, error));
}

/* Makes room for what is filtered, and returns its form, or NULL. */
static GcfForm *
prepare_filtering (const Work *work, GError **error)
{
  GcfRegionFilter *filter = work->filter;
  const GcfRegionPlan *plan = &filter->plan;
  GcfEngine *engine = work->frame->engine;
  GcfLayout layout = work->terms.layout;
  GcfFormat format = layout.format;

  if (saves_original (work) && !gcf_canvas_fit (&filter->saved, engine, &format, error))
    return NULL;
  if (plan->has_atlas) {
    gcf_format_resize (&format, plan->atlas.width, plan->atlas.height);
    if (!gcf_canvas_fit (&filter->atlas, engine, &format, error))
      return NULL;
    gcf_layout_init (&layout, &format, &work->unpacking, layout.to_rgb);
  }
  if (plan->strategy && !gcf_canvas_fit (&filter->filtered, engine, &format, error))
    return NULL;
  return gcf_engine_new_form (engine, &layout, work->params->kernel, error);
}

static void
add_filtering (GcfJob *job, const Work *work, GcfFrame *input, GcfForm *form)
{
  GcfRegionFilter *filter = work->filter;
  const GcfRegionPlan *plan = &filter->plan;

  if (plan->has_atlas) {
    GcfMoveArguments move = gcf_move_arguments (&work->terms.layout, work->terms.border_value);

    move.source = input->planes;
    move.target = filter->atlas.frame.planes;
    move.pieces = gcf_table_find (&plan->table, plan->gathers);
    gcf_job_for_items (job, &gcf_move_function, &move, NULL, plan->gathers.length);
    input = &filter->atlas.frame;
  }
  gcf_job_pack (job, gcf_job_filter (job, gcf_job_unpack (job, input, form), work->params->kernel),
      input, &work->params->levels, &filter->filtered.target);
  gcf_job_name_strategy (job, plan->strategy);
  gcf_job_count_frame (job, form);
}

/* For a blend of @original with itself into @target, which copies it. */
static GcfBlendArguments
describe_blend (const Work *work, const GcfFrame *original, const GcfFrame *target)
{
  return (GcfBlendArguments){
    .format = work->frame->format,
    .original = original->planes,
    .filtered = original->planes,
    .target = target->planes,
    .regions = work->filter->plan.regions,
  };
}

static void
add_blend (GcfJob *job, const Work *work, GcfBlendArguments blend)
{
  const gboolean by_stencil =
      !blend.shifts && !blend.regions.ellipses && blend.regions.feather == 0;

  blend.block_width = gcf_engine_get_backend (work->frame->engine)->rates.piece_width;
  blend.block_height = by_stencil ? GCF_STENCIL_HEIGHT : GCF_CELL;
  gcf_job_for_items (job, by_stencil ? &gcf_stencil_function : &gcf_blend_function, &blend, NULL,
      gcf_blend_count_items (&blend));
}

/* Conceals the frame in @input, which is the copy or else the target. Returns the picture that then
 * holds the original. */
static const GcfFrame *
add_concealing (GcfJob *job, const Work *work, const GcfFrame *input)
{
  const GcfRegionPlan *plan = &work->filter->plan;
  const GcfFrame *original = work->frame;

  if (saves_original (work)) {
    GcfBlendArguments near_regions = describe_blend (work, original, &work->filter->saved.frame);

    near_regions.coarse = near_regions.has_original = TRUE;
    add_blend (job, work, near_regions);
    original = &work->filter->saved.frame;
  } else if (!work->terms.in_place && !work->copy) {
    GcfBlendArguments everywhere = describe_blend (work, original, &work->target.frame);

    everywhere.regions.count = 0;
    add_blend (job, work, everywhere);
  }
  gcf_job_conceal (job, &plan->concealment, &plan->table, input);
  return original;
}

static gboolean
draw (gpointer data, const GcfPlanes *planes, GError **error)
{
  Work *work = data;
  const GcfRegionPlan *plan = &work->filter->plan;
  const gboolean conceals = work->params->style.conceal > 0;
  GcfFrame *frame = work->frame;
  g_autoptr (GcfForm) form = prepare_filtering (work, error);

  if (!form)
    return FALSE;
  work->target = gcf_canvas_over (frame->engine, &frame->format, planes);

  GcfFrame *input = work->copy ? work->copy : (conceals ? &work->target.frame : frame);
  GcfJob *job = gcf_job_new (frame->engine, "region", frame->timed);
  GcfBlendArguments blend = describe_blend (
      work, conceals ? add_concealing (job, work, input) : frame, &work->target.frame);

  if (plan->strategy) {
    add_filtering (job, work, input, form);
    blend.filtered = work->filter->filtered.frame.planes;
  }
  blend.shifts = plan->has_atlas ? gcf_table_find (&plan->table, plan->shifts) : NULL;
  blend.invert = work->params->style.invert;
  blend.has_original = work->terms.in_place || input == &work->target.frame;
  add_blend (job, work, blend);
  return gcf_job_run (job, error);
}

gboolean
gcf_region_filter_render (GcfRegionFilter *filter, GcfFrame *frame, const GcfRegionParams *params,
    const GcfTarget *target, GError **error)
{
  const GcfTaps *taps = gcf_kernel_get_taps (params->kernel);
  Work work = { filter, frame, params, params->unpacking,
    { .style = params->style,
        .reach_x = gcf_taps_reach_x (taps),
        .reach_y = gcf_taps_reach_y (taps),
        .border_value = params->unpacking.border_value,
        .in_place = target->planes.data[0] == frame->planes.data[0] } };

  /* Holes are filled in the frame, and not in the pictures that are made from it. */
  work.unpacking.fills = FALSE;
  gcf_layout_init (&work.terms.layout, &frame->format, &work.unpacking, taps->n_planes > 1);

  const gboolean ok = gcf_region_plan_update (&filter->plan, frame->engine, &work.terms,
                          params->rects, params->kernel, error) &&
      make_copy (&work, error) &&
      gcf_target_draw (target, frame->engine, &frame->format, draw, &work, error);
  g_clear_pointer (&work.copy, gcf_frame_unref);
  return ok;
}
