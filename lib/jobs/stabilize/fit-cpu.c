/* From the tiles' shifts to the camera's motion: a consensus, and then reweighted least squares.
 * A GPU waits for it twice a frame, so it takes a vector of tiles at a time. */

#include "lib/cpu/backend.h"
#include "lib/graph/define.h"
#include "lib/jobs/stabilize/private.h"

#define N_GUESSES 32
#define N_REFINEMENTS 6

/* In samples: how near a tile must be to vote for a guess, and to count as agreeing at the end. */
#define VOTING_MISS 0.3f
#define AGREEING_MISS 1.0f

/* The tolerance shrinks until this part of the weight is left, so it is tight where a subject moves
 * over a flat scene, and loose where depth makes all parts differ. */
#define KEPT_WEIGHT 0.5f
#define LEAST_TOLERANCE 0.05f

/* Draws all but the shift towards 0, as a part of the tiles' weight. */
#define STIFFNESS 1e-3

/* Each term can suit this many tiles by chance. Where there are few, a motion is real if it gains
 * this part of them. */
#define CHANCE_TILES 1.5f
#define CERTAIN_GAIN 0.8f

/* A motion is a sum of these. Each camera has the first few. */
enum {
  SHIFT_X,
  SHIFT_Y,
  TURN,
  GROW,
  STRETCH,
  SHEAR,
  TILT_X,
  TILT_Y,
  N_TERMS
};

/* A term moves a tile at (x, y) by sign * x^across * y^down, on each axis. */
#define DEGREE 2
static const struct {
  gint sign, across, down;
} effects[N_TERMS][2] = {
  [SHIFT_X] = { { 1, 0, 0 }, { 0 } },
  [SHIFT_Y] = { { 0 }, { 1, 0, 0 } },
  [TURN] = { { -1, 0, 1 }, { 1, 1, 0 } },
  [GROW] = { { 1, 1, 0 }, { 1, 0, 1 } },
  [STRETCH] = { { 1, 1, 0 }, { -1, 0, 1 } },
  [SHEAR] = { { 1, 0, 1 }, { 1, 1, 0 } },
  [TILT_X] = { { 1, 2, 0 }, { 1, 1, 1 } },
  [TILT_Y] = { { 1, 1, 1 }, { 1, 0, 2 } },
};

typedef struct {
  gfloat terms[N_TERMS];
} Motion;

static inline gfloat
add_lanes (Vec lanes)
{
  gfloat sum = 0;

  UNROLLED
  for (gint i = 0; i < LANES; i++)
    sum += lanes[i];
  return sum;
}

/* Of the tiles from number @i on. Terms from @n_terms on are 0. */
static inline Vec
squared_misses (const GcfShifts *shifts, gint i, const Motion *motion, gint n_terms)
{
  const gfloat *terms = motion->terms;
  const Vec x = vec_load (shifts->x + i), y = vec_load (shifts->y + i);
  Vec across = terms[SHIFT_X] + terms[GROW] * x - terms[TURN] * y - vec_load (shifts->shift_x + i);
  Vec down = terms[SHIFT_Y] + terms[GROW] * y + terms[TURN] * x - vec_load (shifts->shift_y + i);

  if (n_terms > STRETCH) {
    const Vec tilt = terms[TILT_X] * x + terms[TILT_Y] * y;

    across += (tilt + terms[STRETCH]) * x + terms[SHEAR] * y;
    down += (tilt - terms[STRETCH]) * y + terms[SHEAR] * x;
  }
  return across * across + down * down;
}

/* The shift, turn and growth that two tiles suggest, as far as there are such terms. */
static Motion
guess_from (const GcfShifts *shifts, gint one, gint other, gint n_terms)
{
  const gfloat x = shifts->x[one], y = shifts->y[one];
  const gfloat apart_x = shifts->x[other] - x, apart_y = shifts->y[other] - y;
  const gfloat change_x = shifts->shift_x[other] - shifts->shift_x[one];
  const gfloat change_y = shifts->shift_y[other] - shifts->shift_y[one];
  const gfloat squared = apart_x * apart_x + apart_y * apart_y + 1e-9f;
  const gfloat turn = n_terms > TURN ? (apart_x * change_y - apart_y * change_x) / squared : 0;
  const gfloat grow = n_terms > GROW ? (apart_x * change_x + apart_y * change_y) / squared : 0;

  return (Motion){ { shifts->shift_x[one] + turn * y - grow * x,
      shifts->shift_y[one] - turn * x - grow * y, turn, grow } };
}

/* No motion is the first guess. The pairs are scattered by two primes. */
static Motion
find_consensus (const GcfShifts *shifts, gint n_terms)
{
  const gint count = shifts->count;
  Motion best = { 0 }, guess = { 0 };
  gfloat most_votes = 0;

  for (gint n = 0; n <= N_GUESSES; n++) {
    Vec votes = { 0 };

    for (gint i = 0; i < count; i += LANES) {
      votes += vec_load (shifts->weights + i) /
          (VOTING_MISS * VOTING_MISS + squared_misses (shifts, i, &guess, GROW + 1));
    }
    if (add_lanes (votes) > most_votes) {
      most_votes = add_lanes (votes);
      best = guess;
    }
    guess = guess_from (shifts, n * 7919 % count, (n * 3571 + count / 2) % count, n_terms);
  }
  return best;
}

/* Each row ends with its right-hand side. The matrix is positive definite, and only its upper
 * triangle is read. */
static Motion
solve (gdouble rows[N_TERMS][N_TERMS + 1], gint n_terms)
{
  Motion motion = { 0 };

  for (gint pivot = 0; pivot < n_terms; pivot++) {
    for (gint row = pivot + 1; row < n_terms; row++) {
      const gdouble factor = rows[pivot][row] / rows[pivot][pivot];

      for (gint i = row; i <= N_TERMS; i++)
        rows[row][i] -= factor * rows[pivot][i];
    }
  }
  for (gint row = n_terms - 1; row >= 0; row--) {
    gdouble rest = rows[row][N_TERMS];

    for (gint i = row + 1; i < n_terms; i++)
      rest -= rows[row][i] * motion.terms[i];
    motion.terms[row] = (gfloat) (rest / rows[row][row]);
  }
  return motion;
}

/* Sums of some weights times x^across * y^down. */
typedef Vec Moments[2 * DEGREE + 1][2 * DEGREE + 1];
typedef gfloat Totals[2 * DEGREE + 1][2 * DEGREE + 1];

static inline void
add_moments (Moments moments, gint degree, Vec weights, Vec x, Vec y)
{
  UNROLLED
  for (gint across = 0; across <= degree; across++, weights *= x) {
    Vec product = weights;

    UNROLLED
    for (gint down = 0; across + down <= degree; down++, product *= y)
      moments[across][down] += product;
  }
}

static void
total_moments (Moments moments, gint degree, Totals totals)
{
  for (gint across = 0; across <= degree; across++) {
    for (gint down = 0; across + down <= degree; down++)
      totals[across][down] = add_lanes (moments[across][down]);
  }
}

/* Improves both @motion and the square of its @tolerance. */
static void
refine (const GcfShifts *shifts, gint n_terms, Motion *motion, gfloat *tolerance)
{
  gdouble rows[N_TERMS][N_TERMS + 1] = { 0 };
  Moments plain = { 0 }, moved[2] = { 0 };
  Totals totals, moved_totals[2];
  Vec all = { 0 }, kept = { 0 };

  for (gint i = 0; i < shifts->count; i += LANES) {
    const Vec x = vec_load (shifts->x + i), y = vec_load (shifts->y + i);
    const Vec trust = *tolerance / (*tolerance + squared_misses (shifts, i, motion, N_TERMS));
    const Vec own = vec_load (shifts->weights + i), weights = own * trust * trust;

    all += own;
    kept += own * trust;
    add_moments (plain, 2 * DEGREE, weights, x, y);
    add_moments (moved[0], DEGREE, weights * vec_load (shifts->shift_x + i), x, y);
    add_moments (moved[1], DEGREE, weights * vec_load (shifts->shift_y + i), x, y);
  }
  total_moments (plain, 2 * DEGREE, totals);
  for (gint axis = 0; axis < 2; axis++)
    total_moments (moved[axis], DEGREE, moved_totals[axis]);
  for (gint row = 0; row < n_terms; row++) {
    for (gint axis = 0; axis < 2; axis++) {
      const gint across = effects[row][axis].across, down = effects[row][axis].down;
      const gdouble sign = effects[row][axis].sign;

      for (gint i = row; i < n_terms; i++) {
        rows[row][i] += sign * effects[i][axis].sign *
            totals[across + effects[i][axis].across][down + effects[i][axis].down];
      }
      rows[row][N_TERMS] += sign * moved_totals[axis][across][down];
    }
  }
  for (gint i = TURN; i < n_terms; i++)
    rows[i][i] += STIFFNESS * rows[SHIFT_X][SHIFT_X];
  *motion = solve (rows, n_terms);

  const gfloat factor = KEPT_WEIGHT * add_lanes (all) / add_lanes (kept);
  *tolerance = gcf_clamp (*tolerance * factor * factor * factor, LEAST_TOLERANCE * LEAST_TOLERANCE,
      AGREEING_MISS * AGREEING_MISS);
}

/* Whether @motion suits the tiles better than none, by more than chance. Along a horizon, say,
 * their shifts are all noise, and to follow that would shake a still picture. */
static gboolean
is_significant (const GcfShifts *shifts, gint n_terms, const Motion *motion, gfloat tolerance)
{
  Vec moved = { 0 }, still = { 0 }, squares = { 0 };

  for (gint i = 0; i < shifts->count; i += LANES) {
    const Vec weights = vec_load (shifts->weights + i);
    const Vec own = weights * tolerance / (tolerance + squared_misses (shifts, i, motion, N_TERMS));

    moved += own;
    still += weights * tolerance / (tolerance + squared_misses (shifts, i, &(Motion){ 0 }, 0));
    squares += own * weights;
  }

  const gfloat kept = add_lanes (moved), a_tile = add_lanes (squares) / kept;
  return kept - add_lanes (still) >
      MIN (CHANCE_TILES * (gfloat) n_terms * a_tile, CERTAIN_GAIN * kept);
}

static GcfHomography
fit_camera (GcfCamera camera, GcfShifts *shifts, gdouble radius, gboolean from_rest)
{
  static const gint camera_terms[] = {
    [GCF_CAMERA_SHIFT] = TURN, [GCF_CAMERA_RIGID] = GROW, [GCF_CAMERA_PERSPECTIVE] = N_TERMS
  };
  const gint n_terms = camera_terms[camera];
  gfloat tolerance = VOTING_MISS * VOTING_MISS;

  for (gint i = shifts->count; i % LANES != 0; i++)
    shifts->x[i] = shifts->y[i] = shifts->shift_x[i] = shifts->shift_y[i] = shifts->weights[i] = 0;

  Motion motion = find_consensus (shifts, n_terms);
  for (gint i = 0; i < N_REFINEMENTS; i++)
    refine (shifts, n_terms, &motion, &tolerance);
  if (from_rest && !is_significant (shifts, n_terms, &motion, tolerance))
    motion = (Motion){ 0 };

  for (gint i = 0; i < shifts->count; i += LANES) {
    const Vec misses = squared_misses (shifts, i, &motion, N_TERMS);

    for (gint lane = 0; lane < LANES; lane++)
      shifts->agree[i + lane] = misses[lane] < AGREEING_MISS * AGREEING_MISS;
  }

  const gfloat *terms = motion.terms;
  const gdouble sine = sin (terms[TURN] / radius), stretch = terms[STRETCH] / radius;
  const gdouble scale = cos (terms[TURN] / radius) + terms[GROW] / radius;
  const gdouble shear = terms[SHEAR] / radius;
  return (GcfHomography){ { { scale + stretch, shear - sine, terms[SHIFT_X] },
      { shear + sine, scale - stretch, terms[SHIFT_Y] },
      { -terms[TILT_X] / (radius * radius), -terms[TILT_Y] / (radius * radius), 1 } } };
}

typedef struct {
  GcfCamera camera;
  GcfShifts *shifts;
  gdouble radius;
  gboolean from_rest;
  GcfHomography *motion;
} FitArguments;

GCF_DEFINE_CPU_CODE (fit, FitArguments)
{
  const FitArguments *fit = call->arguments;

  *fit->motion = fit_camera (fit->camera, fit->shifts, fit->radius, fit->from_rest);
  return TRUE;
}

#ifdef GCF_GATHERS_CODE
GcfHomography
gcf_fit_camera (GcfCamera camera, GcfShifts *shifts, gdouble radius, gboolean from_rest)
{
  GcfHomography motion;
  const FitArguments arguments = { camera, shifts, radius, from_rest, &motion };

  gcf_cpu_find_code (&gcf_fit_function) (NULL, &(GcfCall){ &arguments }, NULL);
  return motion;
}
#endif
