/* From the tiles' shifts to the camera's motion: a consensus, and then reweighted least squares. */

#include "lib/jobs/stabilize/private.h"

#define N_GUESSES 32
#define N_REFINEMENTS 6

/* In samples: how near a tile must be to vote for a guess, and to count as agreeing at the end. */
#define VOTING_MISS 0.3
#define AGREEING_MISS 1.0

/* The tolerance shrinks until this part of the weight is left, so it is tight where a subject moves
 * over a flat scene, and loose where depth makes all parts differ. */
#define KEPT_WEIGHT 0.5
#define LEAST_TOLERANCE 0.05

/* Draws all but the shift towards 0, as a part of the tiles' weight. */
#define STIFFNESS 1e-3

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

typedef struct {
  gdouble terms[N_TERMS];
} Motion;

/* How each term moves a tile, and how that did move. */
typedef struct {
  gdouble x[N_TERMS], y[N_TERMS];
  GcfVector shift;
  gdouble weight;
} Equation;

static Equation
make_equation (const GcfTileShift *tile, gdouble radius)
{
  const gdouble x = tile->place.x / radius, y = tile->place.y / radius;

  return (Equation){ { 1, 0, -y, x, x, y, x * x, x * y }, { 0, 1, x, y, -y, x, x * y, y * y },
    tile->shift, tile->weight };
}

static gdouble
squared_miss (const Equation *equation, const Motion *motion, gint n_terms)
{
  GcfVector miss = equation->shift;

  for (gint i = 0; i < n_terms; i++) {
    miss.x -= motion->terms[i] * equation->x[i];
    miss.y -= motion->terms[i] * equation->y[i];
  }
  return miss.x * miss.x + miss.y * miss.y;
}

/* The shift, turn and growth that two tiles suggest, as far as there are such terms. */
static Motion
guess_from (const Equation *one, const Equation *other, gint n_terms)
{
  const GcfVector at = { one->x[GROW], one->y[GROW] };
  const GcfVector apart = { other->x[GROW] - at.x, other->y[GROW] - at.y };
  const GcfVector change = { other->shift.x - one->shift.x, other->shift.y - one->shift.y };
  const gdouble squared = apart.x * apart.x + apart.y * apart.y + 1e-9;
  const gdouble turn = n_terms > TURN ? (apart.x * change.y - apart.y * change.x) / squared : 0;
  const gdouble grow = n_terms > GROW ? (apart.x * change.x + apart.y * change.y) / squared : 0;

  return (Motion){ { one->shift.x + turn * at.y - grow * at.x,
      one->shift.y - turn * at.x - grow * at.y, turn, grow } };
}

/* No motion is the first guess. The pairs are scattered by two primes. */
static Motion
find_consensus (const Equation *equations, gint count, gint n_terms)
{
  Motion best = { 0 }, guess = { 0 };
  gdouble most_votes = 0;

  for (gint n = 0; n <= N_GUESSES; n++) {
    gdouble votes = 0;

    for (gint i = 0; i < count; i++) {
      votes += equations[i].weight /
          (VOTING_MISS * VOTING_MISS + squared_miss (&equations[i], &guess, GROW + 1));
    }
    if (votes > most_votes) {
      most_votes = votes;
      best = guess;
    }
    guess = guess_from (
        &equations[n * 7919 % count], &equations[(n * 3571 + count / 2) % count], n_terms);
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
    motion.terms[row] = rest / rows[row][row];
  }
  return motion;
}

/* Improves both @motion and the square of its @tolerance. */
static void
refine (const Equation *equations, gint count, gint n_terms, Motion *motion, gdouble *tolerance)
{
  gdouble rows[N_TERMS][N_TERMS + 1] = { 0 }, all = 0, kept = 0;

  for (gint n = 0; n < count; n++) {
    const Equation *it = &equations[n];
    const gdouble trust = *tolerance / (*tolerance + squared_miss (it, motion, N_TERMS));

    all += it->weight;
    kept += it->weight * trust;
    for (gint row = 0; row < n_terms; row++) {
      const gdouble x = it->weight * trust * trust * it->x[row];
      const gdouble y = it->weight * trust * trust * it->y[row];

      for (gint i = 0; i < N_TERMS; i++)
        rows[row][i] += x * it->x[i] + y * it->y[i];
      rows[row][N_TERMS] += x * it->shift.x + y * it->shift.y;
    }
  }
  for (gint i = TURN; i < n_terms; i++)
    rows[i][i] += STIFFNESS * rows[SHIFT_X][SHIFT_X];
  *motion = solve (rows, n_terms);
  *tolerance = CLAMP (*tolerance * pow (KEPT_WEIGHT * all / kept, 3),
      LEAST_TOLERANCE * LEAST_TOLERANCE, AGREEING_MISS * AGREEING_MISS);
}

GcfHomography
gcf_fit_camera (GcfCamera camera, GcfTileShift *shifts, gint count, gdouble radius)
{
  static const gint camera_terms[] = {
    [GCF_CAMERA_SHIFT] = TURN, [GCF_CAMERA_RIGID] = GROW, [GCF_CAMERA_PERSPECTIVE] = N_TERMS
  };
  const gint n_terms = camera_terms[camera];
  gdouble tolerance = VOTING_MISS * VOTING_MISS;
  g_autofree Equation *equations = g_new0 (Equation, count);

  for (gint i = 0; i < count; i++)
    equations[i] = make_equation (&shifts[i], radius);

  Motion motion = find_consensus (equations, count, n_terms);
  for (gint i = 0; i < N_REFINEMENTS; i++)
    refine (equations, count, n_terms, &motion, &tolerance);

  for (gint i = 0; i < count; i++)
    shifts[i].agrees =
        squared_miss (&equations[i], &motion, N_TERMS) < AGREEING_MISS * AGREEING_MISS;

  const gdouble *terms = motion.terms;
  const gdouble sine = sin (terms[TURN] / radius), stretch = terms[STRETCH] / radius;
  const gdouble scale = cos (terms[TURN] / radius) + terms[GROW] / radius;
  const gdouble shear = terms[SHEAR] / radius;
  return (GcfHomography){ { { scale + stretch, shear - sine, terms[SHIFT_X] },
      { shear + sine, scale - stretch, terms[SHIFT_Y] },
      { -terms[TILT_X] / (radius * radius), -terms[TILT_Y] / (radius * radius), 1 } } };
}
