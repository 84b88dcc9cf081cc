/* Plans the window's path. For each frame it finds the offsets, over the frames in view and a guess
 * at those after them, that keep both the picture's acceleration and the offsets themselves small.
 * It takes the first, and plans again at the next frame. A steady pan costs nothing, so it has no
 * lag. Offsets cost more as they near the margin, so the window eases off before it gets there. */

#include "lib/jobs/stabilize/private.h"

#include <string.h>

#define N_GUESSED 30
#define MOST_PLANNED (GCF_MAX_LOOK_AHEAD + 1 + N_GUESSED)
#define N_PLANS 8

/* In smoothing times: the period of a swing that is halved. */
#define HALVED_PERIOD 4

/* What a move differs from the course by is guessed to fade by this much a frame. */
#define INERTIA 0.75

/* After a cut little is known, so smoothing is held to this many times the frames seen. */
#define WARM_UP 5

/* A change of shape or size is more unpleasant than a shift, so it is undone sooner. */
#define SHAPE_COST 50

/* An offset's further cost at the margin, against that of an equal acceleration. */
#define MARGIN_COST 0.02
#define MARGIN_POWER 10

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
  gdouble moves[N_CURVES][MOST_PLANNED]; /* of the picture, into each frame */
  gdouble offsets[N_CURVES][MOST_PLANNED];
  gdouble costs[N_PARTS][MOST_PLANNED];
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

static GcfVector
find_corner (const GcfWindow *window, gint index, gdouble zoom)
{
  const GcfVector edge = gcf_frame_corner (window->width, window->height, index);
  const gdouble *offset = window->offsets + (gsize) 2 * index;

  return (GcfVector){ edge.x - copysign (find_margin (window, ACROSS, zoom), edge.x) + offset[0],
    edge.y - copysign (find_margin (window, DOWN, zoom), edge.y) + offset[1] };
}

static void
find_moves (const GcfWindow *window, const GcfHomography *map, gdouble zoom, gdouble *moves)
{
  for (gint i = 0; i < 4; i++) {
    const GcfVector corner = find_corner (window, i, zoom);
    const GcfVector moved = gcf_homography_apply (map, corner);

    *moves++ = moved.x - corner.x;
    *moves++ = moved.y - corner.y;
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
  for (gint i = 0; i < 4; i++)
    corners[i] = find_corner (window, i, zoom);
  return gcf_homography_onto (window->width, window->height, corners);
}

GcfHomography
gcf_window_follow (GcfWindow *window, const GcfHomography *pose, gdouble zoom)
{
  gdouble moves[8];

  memset (window->offsets, 0, sizeof window->offsets);
  find_moves (window, pose, zoom, moves);
  memcpy (window->offsets, moves, sizeof moves);
  return place (window, zoom);
}

/* Least squares for one curve, which had @offset and @velocity in the last frame. The acceleration
 * into frame n is that of the moves less the second difference of the offsets, so the matrix has
 * two bands beside its diagonal. */
static void
solve_curve (Plan *plan, gint curve, gdouble offset, gdouble velocity)
{
  static const gdouble difference[] = { 1, -2, 1 };
  const gdouble *moves = plan->moves[curve];
  gdouble bands[MOST_PLANNED + 2][3] = { 0 }, sides[MOST_PLANNED + 2] = { 0 };

  for (gint n = plan->is_free ? 2 : 0; n < plan->length; n++) {
    const gdouble wanted =
        moves[n] + (n == 0 ? offset - velocity : -moves[n - 1]) - (n == 1 ? offset : 0);

    for (gint i = MAX (2 - n, 0); i < 3; i++) {
      sides[n - 2 + i] += difference[i] * wanted;
      for (gint j = i; j < 3; j++)
        bands[n - 2 + i][j - i] += difference[i] * difference[j];
    }
  }
  for (gint n = 0; n < plan->length; n++) {
    bands[n][0] += plan->costs[MIN (curve, SHAPE)][n];
    for (gint i = 1; i < 3; i++) {
      const gdouble factor = bands[n][i] / bands[n][0];

      sides[n + i] -= factor * sides[n];
      for (gint j = i; j < 3; j++)
        bands[n + i][j - i] -= factor * bands[n][j];
    }
  }
  for (gint n = plan->length - 1; n >= 0; n--) {
    sides[n] = (sides[n] - bands[n][1] * sides[n + 1] - bands[n][2] * sides[n + 2]) / bands[n][0];
    plan->offsets[curve][n] = sides[n];
  }
}

/* Moves each cost a quarter of the way, on a log scale, to what the planned offsets call for.
 * Longer strides would swing to and fro. */
static void
price_offsets (Plan *plan, const GcfWindow *window, gdouble zoom, gdouble least)
{
  for (gint n = 0; n < plan->length; n++) {
    gdouble used[N_PARTS] = { 0 };

    for (gint i = 0; i < 8; i++) {
      const gdouble offset = plan->offsets[i % 2][n] + plan->offsets[SHAPE + i][n];

      used[i % 2] = MAX (used[i % 2], fabs (offset) / find_margin (window, i % 2, zoom));
    }
    used[SHAPE] = MAX (used[ACROSS], used[DOWN]);
    for (gint part = 0; part < N_PARTS; part++) {
      const gdouble strain = MARGIN_COST * pow (MIN (used[part], 2), MARGIN_POWER);
      const gdouble cost = least * (part == SHAPE ? SHAPE_COST : 1) + strain;

      plan->costs[part][n] *= sqrt (sqrt (cost / plan->costs[part][n]));
    }
  }
}

/* Fills in the moves up to the next cut or the end, or else goes on past the steps along their
 * course. */
static void
foresee (Plan *plan, GcfWindow *window, GcfOutlook outlook, gdouble smoothing, gdouble zoom)
{
  gdouble moves[8] = { 0 }, course[8], curves[N_CURVES];
  const GcfStep *steps = outlook.steps;
  const gint n_steps = outlook.n_steps, end = n_steps + (outlook.ends_clip ? 0 : N_GUESSED);
  gint n = 0;

  memcpy (course, window->course, sizeof course);
  for (; n < end && (n == 0 || n >= n_steps || !steps[n].is_cut); n++) {
    const gdouble memory = CLAMP (smoothing, 1, MAX (window->age + n, 1));

    if (n < n_steps)
      find_moves (window, &steps[n].map, zoom, moves);
    for (gint i = 0; i < 8; i++) {
      if (n < n_steps)
        course[i] += (moves[i] - course[i]) / memory;
      else
        moves[i] = course[i] + INERTIA * (moves[i] - course[i]);
    }
    if (n == 0)
      memcpy (window->course, course, sizeof course);
    split (moves, curves);
    for (gint i = 0; i < N_CURVES; i++)
      plan->moves[i][n] = curves[i];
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
  const gdouble least = pow (2 * G_PI / (HALVED_PERIOD * span), 4);
  for (gint n = 0; n < plan.length; n++) {
    plan.costs[ACROSS][n] = plan.costs[DOWN][n] = least;
    plan.costs[SHAPE][n] = SHAPE_COST * least;
  }
  for (gint n = 0; n < (zoom > 1 ? N_PLANS : 1); n++) {
    if (n > 0)
      price_offsets (&plan, window, zoom, least);
    for (gint i = 0; i < N_CURVES; i++)
      solve_curve (&plan, i, offsets[i], velocity[i]);
  }

  /* The velocity into a first frame is unknown, so it gets that into the second. */
  const gint next = plan.is_free && plan.length > 1;
  for (gint i = 0; i < 8; i++) {
    const gdouble planned = plan.offsets[i % 2][0] + plan.offsets[SHAPE + i][0];

    window->velocity[i] = plan.moves[i % 2][next] + plan.moves[SHAPE + i][next] +
        (next ? planned : window->offsets[i]) -
        (plan.offsets[i % 2][next] + plan.offsets[SHAPE + i][next]);
    window->offsets[i] = planned;
  }
  window->age = MIN (window->age + 1, G_MAXINT / 2);
  return place (window, zoom);
}
