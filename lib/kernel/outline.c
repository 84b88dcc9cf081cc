/* Every outline is convex, so each row is one run of ones with a few partly covered taps at its
 * ends. The run is solved for, and only those few are worked out one by one. */
#include "lib/kernel/outline.h"

#include "lib/error.h"
#include "lib/kernel/doubles.h"
#include "lib/kernel/warp.h"

/* Less coverage than this is the rounding of a sine, and must not make the array larger. */
#define LEAST_COVERAGE 1e-9

/* A straight side covers level - normal . (x, y) of a tap, before clipping. */
typedef struct {
  GcfVector normal;
  gdouble level;
} Side;

typedef struct {
  GcfShape shape;
  gdouble radius;
  GcfWarp unwarp;   /* from the array back to where a disc is round */
  gdouble steepest; /* the most that it lengthens a step by */
  Side *sides;
  gint n_sides;
} Outline;

/* Offsets from the centre, both included. Empty if first > last. */
typedef struct {
  gint first, last;
} Span;

static gdouble
length (GcfVector vector)
{
  return sqrt (vector.x * vector.x + vector.y * vector.y);
}

static GcfVector
unit_vector (GcfVector vector)
{
  return (GcfVector){ vector.x / length (vector), vector.y / length (vector) };
}

/* Where the motion's unit step ends up. A line stays one tap thick, however it is stretched. */
static GcfVector
motion_step (const GcfRecipe *recipe, const GcfWarp *warp)
{
  const GcfVector along = gcf_direction (recipe->angle);

  return gcf_warp_apply (warp, along.x, along.y);
}

/* Adds the side that lay at @distance along @normal before the warp. A tap on it is @covered. */
static void
add_side (Outline *outline, GcfVector normal, gdouble distance, gdouble covered)
{
  const GcfVector slope = gcf_warp_apply_transposed (&outline->unwarp, normal.x, normal.y);

  outline->sides[outline->n_sides++] =
      (Side){ unit_vector (slope), covered + distance / length (slope) };
}

static void
outline_init (Outline *outline, const GcfRecipe *recipe)
{
  const GcfWarp warp = gcf_warp (recipe, 1), unwarp = gcf_warp_invert (&warp);
  const gdouble radius = recipe->radius * recipe->scale;

  *outline = (Outline){ recipe->shape, radius, unwarp };
  if (recipe->shape == GCF_SHAPE_DISC) {
    outline->steepest =
        (hypot (unwarp.right.x + unwarp.down.y, unwarp.right.y - unwarp.down.x) +
            hypot (unwarp.right.x - unwarp.down.y, unwarp.right.y + unwarp.down.x)) /
        2;
  } else if (recipe->shape == GCF_SHAPE_POLYGON) {
    outline->sides = g_new (Side, recipe->blades);
    for (gint i = 0; i < recipe->blades; i++) {
      add_side (outline,
          gcf_direction (fmod (recipe->angle, 360) + (i + 0.5) * 360 / recipe->blades),
          radius * cos (G_PI / recipe->blades), 0.5);
    }
  } else if (recipe->shape == GCF_SHAPE_BOX) {
    outline->sides = g_new (Side, 4);
    for (gint i = 0; i < 4; i++)
      add_side (outline, gcf_direction (90 * i), radius, 1);
  } else {
    const GcfVector step = motion_step (recipe, &warp), along = unit_vector (step);
    const gdouble end = 1 + radius * length (step);
    const Side sides[] = { { along, end }, { { -along.x, -along.y }, end },
      { { along.y, -along.x }, 1 }, { { -along.y, along.x }, 1 } };

    outline->sides = g_memdup2 (sides, sizeof sides);
    outline->n_sides = G_N_ELEMENTS (sides);
  }
}

static void
outline_clear (Outline *outline)
{
  g_free (outline->sides);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outline, outline_clear)

static inline gdouble
clip (gdouble value)
{
  return value < LEAST_COVERAGE ? 0 : MIN (value, 1);
}

/* The distance to an ellipse is taken to the tangent where the ray from its centre crosses it. */
static gdouble
disc_coverage (const Outline *outline, gint x, gint y)
{
  const GcfVector point = gcf_warp_apply (&outline->unwarp, x, y);
  const GcfVector slope = gcf_warp_apply_transposed (&outline->unwarp, point.x, point.y);

  if (x == 0 && y == 0)
    return clip (0.5 + outline->radius / outline->steepest);
  return clip (0.5 + (outline->radius - length (point)) * (length (point) / length (slope)));
}

static gdouble
coverage (const Outline *outline, gint x, gint y)
{
  gdouble covered = 1;

  if (outline->shape == GCF_SHAPE_DISC)
    return disc_coverage (outline, x, y);
  for (gint i = 0; i < outline->n_sides; i++) {
    const Side *side = &outline->sides[i];
    const gdouble share = clip (side->level - side->normal.x * x - side->normal.y * y);

    covered = outline->shape == GCF_SHAPE_POLYGON ? MIN (covered, share) : covered * share;
  }
  return covered;
}

/* The taps of row @y, within @reach, that may be covered at all (@level 0) or surely are in full
 * (@level 1). */
static Span
find_span (const Outline *outline, gint y, gdouble level, gint reach)
{
  const Span empty = { 1, 0 };
  gdouble first = -reach, last = reach;

  if (outline->shape == GCF_SHAPE_DISC) {
    const GcfVector step = outline->unwarp.right, down = outline->unwarp.down;
    const gdouble radius = outline->radius + (0.5 - level) * outline->steepest;
    const gdouble step_squared = step.x * step.x + step.y * step.y;
    const gdouble height = y * gcf_warp_area (&outline->unwarp);
    const gdouble chord_squared = step_squared * radius * radius - height * height;
    const gdouble middle = -y * (step.x * down.x + step.y * down.y);

    if (radius < 0 || chord_squared < 0)
      return empty;
    first = MAX (first, (middle - sqrt (chord_squared)) / step_squared);
    last = MIN (last, (middle + sqrt (chord_squared)) / step_squared);
  }
  for (gint i = 0; i < outline->n_sides; i++) {
    const Side *side = &outline->sides[i];
    const gdouble room = side->level - level - side->normal.y * y;

    if (side->normal.x > 0)
      last = MIN (last, room / side->normal.x);
    else if (side->normal.x < 0)
      first = MAX (first, room / side->normal.x);
    else if (room < 0)
      return empty;
  }
  return first <= last ? (Span){ (gint) ceil (first), (gint) floor (last) } : empty;
}

GcfVector
gcf_outline_bound (const GcfRecipe *recipe)
{
  const GcfWarp warp = gcf_warp (recipe, 1);
  const gdouble radius = recipe->radius * recipe->scale;
  GcfVector extent;

  if (recipe->shape == GCF_SHAPE_DISC || recipe->shape == GCF_SHAPE_POLYGON) {
    const gdouble fringe = recipe->shape == GCF_SHAPE_DISC ? 0.5 : 1;

    extent = gcf_warp_reach (&warp);
    extent = (GcfVector){ radius * extent.x + fringe, radius * extent.y + fringe };
  } else {
    const gboolean box = recipe->shape == GCF_SHAPE_BOX;
    const GcfVector step = box ? warp.right : motion_step (recipe, &warp),
                    along = unit_vector (step);
    const GcfVector across = box ? unit_vector (warp.down) : (GcfVector){ along.y, along.x };
    const gdouble half_length = radius * length (step) + 1;
    const gdouble half_width = box ? radius * length (warp.down) + 1 : 1;

    extent = (GcfVector){ half_length * fabs (along.x) + half_width * fabs (across.x),
      half_length * fabs (along.y) + half_width * fabs (across.y) };
  }
  return (GcfVector){ ceil (extent.x) - 1, ceil (extent.y) - 1 };
}

GcfTaps
gcf_outline_measure (const GcfRecipe *recipe, GcfVector bound)
{
  g_auto (Outline) outline = { 0 };
  gint reach_x = 0, reach_y = 0;

  outline_init (&outline, recipe);
  for (gint y = -(gint) bound.y; y <= (gint) bound.y; y++) {
    Span span = find_span (&outline, y, 0, (gint) bound.x);

    if (ABS (y) <= reach_y && MAX (-span.first, span.last) <= reach_x)
      continue;
    while (span.first <= span.last && coverage (&outline, span.first, y) == 0)
      span.first++;
    while (span.first < span.last && coverage (&outline, span.last, y) == 0)
      span.last--;
    if (span.first <= span.last) {
      reach_x = MAX (reach_x, MAX (-span.first, span.last));
      reach_y = MAX (reach_y, ABS (y));
    }
  }
  return gcf_taps_of_size (2 * reach_x + 1, 2 * reach_y + 1, 1);
}

gboolean
gcf_outline_draw (const GcfRecipe *recipe, GcfTaps *taps, GError **error)
{
  g_auto (Outline) outline = { 0 };

  outline_init (&outline, recipe);
  for (gint y = -taps->anchor_y; y <= taps->anchor_y; y++) {
    gdouble *row = gcf_taps_row (taps, 0, taps->anchor_y + y) + taps->anchor_x;
    const Span touched = find_span (&outline, y, 0, taps->anchor_x);
    const Span full = find_span (&outline, y, 1, taps->anchor_x);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = touched.first; x <= touched.last; x++) {
      if (x == full.first && x <= full.last) {
        gcf_doubles_fill (row + x, full.last - x + 1, 1);
        x = full.last;
      } else {
        row[x] = coverage (&outline, x, y);
      }
    }
  }
  return TRUE;
}
