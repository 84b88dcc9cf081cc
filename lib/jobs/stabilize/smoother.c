/* Plans the window's path. For each frame it finds the offsets, over the frames in view and a guess
 * at those after them, that keep both the picture's acceleration and the offsets themselves small.
 * It takes the first, and plans again at the next frame. A steady pan costs nothing, so it has no
 * lag. Offsets cost more as they near the margin, so the window eases off before it gets there. */

#include "lib/jobs/stabilize/private.h"

#include <string.h>

#define N_GUESSED 30
#define MOST_PLANNED (GCF_MAX_LOOK_AHEAD + 1 + N_GUESSED)

/* Plans start from the last one's costs, so a longer look-ahead needs fewer for each frame. */
#define MOST_PLANS 8
#define LEAST_PLANS 2

/* In smoothing times: the period of a swing that is halved. */
#define HALVED_PERIOD 4

/* What a move differs from the course by is guessed to fade by this much a frame. */
#define INERTIA 0.75

/* After a cut little is known, so smoothing is held to this many times the frames seen. */
#define WARM_UP 5

/* A change of shape or size is more unpleasant than a shift, so it is undone sooner. */
#define SHAPE_COST 50

/* An offset's further cost at the margin, against that of an equal acceleration. It grows with
 * the tenth power of the offset. */
#define MARGIN_COST 0.02

/* A cost that is off by less than this part is left as it is. */
#define CLOSE_COST 0.02

/* Coordinates are planned as a shift on each axis, and what is left at each corner. */
enum {
  ACROSS,
  DOWN,
  SHAPE,
  N_PARTS
};
#define N_CURVES (SHAPE + 8)

typedef struct {
  gint length;
  gboolean is_free;                      /* it has no past to join */
  gdouble moves[MOST_PLANNED][N_CURVES]; /* of the picture, into each frame */
  gdouble offsets[MOST_PLANNED + 2][N_CURVES];
  gdouble costs[MOST_PLANNED][N_PARTS];

  /* The least squares, but for the costs. The acceleration into a frame is that of the moves less
   * the second difference of the offsets, so the matrix has two bands beside its diagonal. */
  gdouble bands[MOST_PLANNED + 2][3], sides[MOST_PLANNED + 2][N_CURVES];
} Plan;

static void
split (const gdouble coordinates[8], gdouble curves[N_CURVES])
{
  curves[ACROSS] = curves[DOWN] = 0;
  for (gint i = 0; i < 8; i++)
    curves[i % 2] += coordinates[i] / 4;
  for (gint i = 0; i < 8; i++)
    curves[SHAPE + i] = coordinates[i] - curves[i % 2];
}

static gdouble
find_margin (const GcfWindow *window, gint axis, gdouble zoom)
{
  return (axis == ACROSS ? window->width : window->height) * (1 - 1 / zoom) / 2;
}

static void
find_corners (const GcfWindow *window, gdouble zoom, GcfVector *corners)
{
  const gdouble *offset = window->offsets;

  for (gint i = 0; i < 4; i++, offset += 2) {
    const GcfVector edge = gcf_frame_corner (window->width, window->height, i);

    corners[i].x = edge.x - copysign (find_margin (window, ACROSS, zoom), edge.x) + offset[0];
    corners[i].y = edge.y - copysign (find_margin (window, DOWN, zoom), edge.y) + offset[1];
  }
}

static void
find_moves (const GcfVector *corners, const GcfHomography *map, gdouble *moves)
{
  for (gint i = 0; i < 4; i++) {
    const GcfVector moved = gcf_homography_apply (map, corners[i]);

    *moves++ = moved.x - corners[i].x;
    *moves++ = moved.y - corners[i].y;
  }
}

/* Draws the window into the frame, unless there is no zoom, and gives its map. */
static GcfHomography
place (GcfWindow *window, gdouble zoom)
{
  gdouble curves[N_CURVES], excess = 1;
  GcfVector corners[4];

  split (window->offsets, curves);
  for (gint i = 0; zoom > 1 && i < 8; i++)
    excess = MAX (excess, fabs (curves[SHAPE + i]) / find_margin (window, i % 2, zoom));
  for (gint i = 0; zoom > 1 && i < 8; i++) {
    const gdouble margin = find_margin (window, i % 2, zoom);

    curves[SHAPE + i] /= excess;
    curves[i % 2] = CLAMP (curves[i % 2], -margin - curves[SHAPE + i], margin - curves[SHAPE + i]);
  }
  for (gint i = 0; i < 8; i++)
    window->offsets[i] = curves[i % 2] + curves[SHAPE + i];
  find_corners (window, zoom, corners);
  return gcf_homography_onto (window->width, window->height, corners);
}

GcfHomography
gcf_window_follow (GcfWindow *window, const GcfHomography *pose, gdouble zoom)
{
  GcfVector corners[4];

  memset (window->offsets, 0, sizeof window->offsets);
  find_corners (window, zoom, corners);
  find_moves (corners, pose, window->offsets);
  return place (window, zoom);
}

/* For curves that had @offsets and @velocity in the last frame. */
static void
pose_equations (Plan *plan, const gdouble *offsets, const gdouble *velocity)
{
  static const gdouble difference[] = { 1, -2, 1 };

  memset (plan->bands, 0, (plan->length + 2) * sizeof *plan->bands);
  memset (plan->sides, 0, (plan->length + 2) * sizeof *plan->sides);
  for (gint n = plan->is_free ? 2 : 0; n < plan->length; n++) {
    gdouble wanted[N_CURVES];

    for (gint c = 0; c < N_CURVES; c++) {
      wanted[c] = plan->moves[n][c] + (n == 0 ? offsets[c] - velocity[c] : -plan->moves[n - 1][c]) -
          (n == 1 ? offsets[c] : 0);
    }
    for (gint i = MAX (2 - n, 0); i < 3; i++) {
      for (gint c = 0; c < N_CURVES; c++)
        plan->sides[n - 2 + i][c] += difference[i] * wanted[c];
      for (gint j = i; j < 3; j++)
        plan->bands[n - 2 + i][j - i] += difference[i] * difference[j];
    }
  }
}

/* By factors L D L^T, which the curves of a part share. */
static void
solve_offsets (Plan *plan)
{
  struct {
    gdouble next, after_next, pivot, per_pivot;
  } storage[MOST_PLANNED + 2][N_PARTS], (*factors)[N_PARTS] = storage + 2;
  gdouble forward[MOST_PLANNED + 2][N_CURVES];

  memset (storage, 0, 2 * sizeof *storage);
  memset (forward, 0, 2 * sizeof *forward);
  for (gint n = 0; n < plan->length; n++) {
    for (gint p = 0; p < N_PARTS; p++) {
      const gdouble near = factors[n - 1][p].next * factors[n - 1][p].pivot;
      const gdouble far = factors[n - 2][p].after_next * factors[n - 2][p].pivot;
      const gdouble pivot = plan->bands[n][0] + plan->costs[n][p] - near * factors[n - 1][p].next -
          far * factors[n - 2][p].after_next;

      factors[n][p].pivot = pivot;
      factors[n][p].per_pivot = 1 / pivot;
      factors[n][p].next = (plan->bands[n][1] - near * factors[n - 1][p].after_next) * (1 / pivot);
      factors[n][p].after_next = plan->bands[n][2] * (1 / pivot);
    }
#pragma GCC unroll 10
    for (gint c = 0; c < N_CURVES; c++) {
      forward[n + 2][c] = plan->sides[n][c] -
          factors[n - 1][MIN (c, SHAPE)].next * forward[n + 1][c] -
          factors[n - 2][MIN (c, SHAPE)].after_next * forward[n][c];
    }
  }
  memset (plan->offsets + plan->length, 0, 2 * sizeof *plan->offsets);
  for (gint n = plan->length - 1; n >= 0; n--) {
#pragma GCC unroll 10
    for (gint c = 0; c < N_CURVES; c++) {
      const gint p = MIN (c, SHAPE);

      plan->offsets[n][c] = forward[n + 2][c] * factors[n][p].per_pivot -
          factors[n][p].next * plan->offsets[n + 1][c] -
          factors[n][p].after_next * plan->offsets[n + 2][c];
    }
  }
}

/* Moves each cost a quarter of the way, on a log scale, to what the planned offsets call for.
 * Longer strides would swing to and fro. Returns whether any cost was far off. */
static gboolean
price_offsets (Plan *plan, const GcfWindow *window, gdouble zoom, const gdouble *least)
{
  const gdouble per_margin[] = { 1 / find_margin (window, ACROSS, zoom),
    1 / find_margin (window, DOWN, zoom) };
  gboolean changed = FALSE;

  for (gint n = 0; n < plan->length; n++) {
    const gdouble *offsets = plan->offsets[n];
    gdouble used[N_PARTS] = { 0 };

#pragma GCC unroll 8
    for (gint i = 0; i < 8; i++)
      used[i % 2] =
          MAX (used[i % 2], fabs (offsets[i % 2] + offsets[SHAPE + i]) * per_margin[i % 2]);
    used[SHAPE] = MAX (used[ACROSS], used[DOWN]);
    for (gint part = 0; part < N_PARTS; part++) {
      const gdouble square = MIN (used[part] * used[part], 4), fourth = square * square;
      const gdouble cost = least[part] + MARGIN_COST * fourth * fourth * square;

      if (fabs (cost - plan->costs[n][part]) > CLOSE_COST * cost) {
        plan->costs[n][part] *= sqrtf (sqrtf ((gfloat) (cost / plan->costs[n][part])));
        changed = TRUE;
      }
    }
  }
  return changed;
}

/* Fills in the moves up to the next cut or the end, or else goes on past the steps along their
 * course. */
static void
foresee (Plan *plan, GcfWindow *window, GcfOutlook outlook, gdouble smoothing, gdouble zoom)
{
  gdouble moves[8] = { 0 }, course[8];
  const GcfStep *steps = outlook.steps;
  const gint n_steps = outlook.n_steps, end = n_steps + (outlook.ends_clip ? 0 : N_GUESSED);
  GcfVector corners[4];
  gint n = 0;

  find_corners (window, zoom, corners);
  memcpy (course, window->course, sizeof course);
  for (; n == 0 || (n < end && (n >= n_steps || !steps[n].is_cut)); n++) {
    const gdouble weight = 1 / CLAMP (smoothing, 1, MAX (window->age + n, 1));

    if (n < n_steps)
      find_moves (corners, &steps[n].map, moves);
    for (gint i = 0; i < 8; i++) {
      if (n < n_steps)
        course[i] += (moves[i] - course[i]) * weight;
      else
        moves[i] = course[i] + INERTIA * (moves[i] - course[i]);
    }
    if (n == 0)
      memcpy (window->course, course, sizeof course);
    split (moves, plan->moves[n]);
  }
  plan->length = n;
}

GcfHomography
gcf_window_glide (GcfWindow *window, GcfOutlook outlook, gdouble smoothing, gdouble zoom)
{
  gdouble offsets[N_CURVES], velocity[N_CURVES];
  Plan plan;

  plan.is_free = outlook.steps->is_cut;
  if (plan.is_free)
    *window = (GcfWindow){ window->width, window->height };
  foresee (&plan, window, outlook, smoothing, zoom);
  split (window->offsets, offsets);
  split (window->velocity, velocity);

  const gdouble span =
      CLAMP (WARM_UP * (window->age + outlook.n_steps), 0.01, MAX (smoothing, 0.01));
  const gdouble shift_cost = pow (2 * G_PI / (HALVED_PERIOD * span), 4);
  const gdouble least[N_PARTS] = { shift_cost, shift_cost, SHAPE_COST * shift_cost };
  const gint n_plans = zoom > 1 ? MAX (MOST_PLANS - outlook.n_steps / 2, LEAST_PLANS) : 1;
  for (gint n = 0; n < plan.length; n++) {
    for (gint part = 0; part < N_PARTS; part++) {
      const gdouble strain = zoom > 1 && n + 1 < outlook.n_steps ? window->strains[n + 1][part] : 0;

      plan.costs[n][part] = least[part] + strain;
    }
  }
  pose_equations (&plan, offsets, velocity);
  solve_offsets (&plan);
  for (gint n = 1; n < n_plans && price_offsets (&plan, window, zoom, least); n++)
    solve_offsets (&plan);
  for (gint n = 0; n < MIN (plan.length, GCF_MAX_LOOK_AHEAD + 1); n++) {
    for (gint part = 0; part < N_PARTS; part++)
      window->strains[n][part] = MAX (plan.costs[n][part] - least[part], 0);
  }

  /* The velocity into a first frame is unknown, so it gets that into the second. */
  const gint next = plan.is_free && plan.length > 1;
  for (gint i = 0; i < 8; i++) {
    const gdouble planned = plan.offsets[0][i % 2] + plan.offsets[0][SHAPE + i];

    window->velocity[i] = plan.moves[next][i % 2] + plan.moves[next][SHAPE + i] +
        (next ? planned : window->offsets[i]) -
        (plan.offsets[next][i % 2] + plan.offsets[next][SHAPE + i]);
    window->offsets[i] = planned;
  }
  window->age = MIN (window->age + 1, G_MAXINT / 2);
  return place (window, zoom);
}
