/* Measures motion from coarse to fine. Each round warps the new picture back by the motion so far,
 * correlates its tiles with the old one's, and fits what is left. */

#include "lib/jobs/motion/motion.h"
#include "lib/jobs/stabilize/private.h"

/* The window pulls a shift towards 0, so the finest level is measured again if it moved by more
 * than this many samples. Smoothing forgives more. */
#define SETTLED 0.05
#define SETTLED_FOR_SMOOTHING 0.75

/* A higher peak is no surer, and would only let a sharp subject outvote a soft background. */
#define SURE_HEIGHT 0.5f

/* The parts of the tiles that must agree on the finest level, or failing that on the one before. */
#define LEAST_FINE_SHARE 0.3
#define LEAST_MIDDLE_SHARE 0.5
#define LEAST_MIDDLE_TILES 20

/* If this much agrees, and spans more of the picture than a subject, nothing else needs a look. */
#define UNRIVALLED_SHARE 0.8
#define SUBJECT_SPREAD 0.5

/* Spreads count only between these. */
#define LEAST_SPREAD 0.3
#define BACKGROUND_SPREAD 0.7

/* In samples: a shift below this may be none. */
#define PINNED 0.25

/* Staying put is better than a leap of this many samples if it has this part of the leap's support,
 * and this part is the same tiles. */
#define LEAST_LEAP 1.5
#define NEAR_TIE 0.8
#define COMMON_PART 0.4

/* Tiles of two scenes have lower peaks than this, and those of one higher, however it moves. */
#define CUT_LIKENESS 0.33

/* In samples: a step that the middle level measures well by itself. */
#define SHORT_STEP 3

/* Tiles that have been agreeing count this much more, so the fit does not flit between depths. */
#define TRUST_WEIGHT 3

/* Of each new frame, in the trust. */
#define RECENT_WEIGHT 0.2f

struct GcfAligner {
  GcfStabilizeSetup setup;
  GcfTrackedLevel levels[GCF_N_LEVELS];
  GcfOperand *peaks;
  GcfFrame *frame;              /* the newest, while it is measured */
  GcfPicture *now;              /* likewise */
  gfloat trust[GCF_MOST_TILES]; /* how often each tile of the finest level has agreed of late */
};

/* What the tiles of one level made of a guess at the motion. */
typedef struct {
  GcfHomography guess, map;
  GcfShifts shifts;
  gdouble likeness;       /* the mean height of the peaks */
  gdouble support, share; /* the weight that agrees, and its part of all */
  gdouble change;         /* at the corners, in samples */
} Round;

GcfAligner *
gcf_aligner_new (const GcfStabilizeSetup *setup, const GcfFormat *format)
{
  GcfAligner *aligner = g_new0 (GcfAligner, 1);

  aligner->setup = *setup;
  gcf_choose_levels (aligner->levels, setup, format);
  return aligner;
}

void
gcf_aligner_free (GcfAligner *aligner)
{
  g_clear_pointer (&aligner->peaks, gcf_operand_unref);
  g_free (aligner);
}

static void
picture_clear (gpointer data)
{
  GcfPicture *picture = data;

  for (gint i = 0; i < GCF_N_LEVELS; i++) {
    g_clear_pointer (&picture->levels[i], gcf_operand_unref);
    g_clear_pointer (&picture->soft[i], gcf_operand_unref);
  }
}

void
gcf_picture_unref (GcfPicture *picture)
{
  g_rc_box_release_full (picture, picture_clear);
}

/* Green stands in for the luma of RGB. */
gboolean
gcf_aligner_take (GcfAligner *aligner, GcfFrame *frame, GcfPicture *picture, GError **error)
{
  GcfFormat format = frame->format;
  GcfLayout layout;

  aligner->frame = frame;
  aligner->now = picture;
  format.interlaced = FALSE;
  if (format.model == GCF_MODEL_YUV) {
    format.model = GCF_MODEL_GRAY;
    format.extra = GCF_EXTRA_NONE;
    format.n_planes = 1;
  }
  gcf_layout_init (
      &layout, &format, &(GcfUnpacking){ .fills = format.type == GCF_SAMPLE_F32 }, FALSE);

  g_autoptr (GcfForm) form = gcf_form_new (&layout, GCF_AXES_BOTH, TRUE, NULL, NULL, error);
  if (!form)
    return FALSE;

  GcfJob *job = gcf_job_new (frame->engine, "brightness", frame->timed);
  picture->channel = format.model == GCF_MODEL_RGB;
  picture->levels[GCF_FINEST] =
      gcf_operand_ref (gcf_job_shrink (job, gcf_job_unpack (job, frame, form), picture->channel,
          1 << aligner->levels[GCF_FINEST].number));
  return gcf_job_run (job, error);
}

/* Both pictures go through this, so that equal ones show no motion at all. The first result is
 * kept, and its last raster is as for no @map, which the next frame will want. */
static GcfOperand *
soften (const GcfAligner *aligner, GcfJob *job, GcfPicture *picture, gint index,
    const GcfHomography *map)
{
  const GcfTrackedLevel *levels = aligner->levels;

  for (gint i = GCF_MIDDLE; i <= index; i++) {
    if (!picture->levels[i])
      picture->levels[i] = gcf_operand_ref (gcf_job_shrink (job, picture->levels[i - 1],
          levels[i - 1].number > 0 ? 0 : picture->channel,
          1 << (levels[i].number - levels[i - 1].number)));
  }

  const gint channel = levels[index].number > 0 ? 0 : picture->channel;
  const GcfHomography maps[] = { map ? *map : GCF_NO_MOTION, GCF_NO_MOTION };
  GcfOperand *soft = gcf_job_new_floats (
      job, levels[index].width, levels[index].height, map && !picture->soft[index] ? 2 : 1);

  gcf_job_reproject (job, picture->levels[index], soft, maps,
      &(GcfReprojectArguments){ .channels = { channel, channel },
          .border = GCF_BORDER_REPLICATE,
          .cubic = GCF_B_SPLINE });
  if (!picture->soft[index])
    picture->soft[index] = gcf_operand_ref (soft);
  return soft;
}

/* @map is in the level's samples. */
static gboolean
find_peaks (GcfAligner *aligner, GcfPicture *before, gint index, GcfHomography map,
    GcfTilePeak *peaks, GError **error)
{
  const GcfTrackedLevel *level = &aligner->levels[index];
  GcfJob *job = gcf_job_new (aligner->frame->engine, "correlate", aligner->frame->timed);
  const gboolean moves = gcf_homography_reach (&map, level->width, level->height) > 0;
  GcfOperand *now = soften (aligner, job, aligner->now, index, moves ? &map : NULL);

  if (!before->soft[index])
    soften (aligner, job, before, index, NULL);
  if (!aligner->peaks)
    aligner->peaks = gcf_operand_ref (gcf_job_new_result (job, GCF_MOST_TILES * sizeof *peaks));
  gcf_job_for_items (job, &gcf_correlate_function, &level->arguments,
      GCF_IMAGES (before->soft[index], now, aligner->peaks), level->n_tiles);
  gcf_job_read (job, aligner->peaks, peaks, level->n_tiles * sizeof *peaks);
  return gcf_job_run (job, error);
}

/* Whether most of a @tile lies in the picture after @map. */
static gboolean
keeps_tile (const GcfTrackedLevel *level, const GcfHomography *map, gint tile)
{
  const GcfVector centre = gcf_homography_apply (map, level->centres[tile]);

  return MIN (centre.x, level->width - 1 - centre.x) > MIN (level->width, GCF_SIDE) / 4.0 &&
      MIN (centre.y, level->height - 1 - centre.y) > MIN (level->height, GCF_SIDE) / 4.0;
}

static void
add_shift (GcfShifts *shifts, const GcfShifts *from, gint i, GcfTilePeak peak, gfloat weight)
{
  const gint at = shifts->count++;

  shifts->x[at] = from->x[i];
  shifts->y[at] = from->y[i];
  shifts->shift_x[at] = peak.x;
  shifts->shift_y[at] = peak.y;
  shifts->weights[at] = from->weights[i] * weight;
  shifts->tiles[at] = i;
}

/* Makes the map the guess, and what the shifts say is left. */
static void
fit (const GcfAligner *aligner, Round *round, gint index, GcfCamera camera)
{
  const GcfTrackedLevel *level = &aligner->levels[index];
  GcfShifts *shifts = &round->shifts;
  gfloat all = 0, support = 0;

  round->map = round->guess;
  round->support = round->share = round->change = 0;
  if (shifts->count == 0)
    return;

  const gboolean from_rest = index == GCF_FINEST && aligner->setup.mode != GCF_STABILIZE_MEASURE &&
      gcf_homography_reach (&round->guess, level->width, level->height) < GCF_LEAST_MOVE;
  const GcfHomography rest = gcf_homography_rebase (
      gcf_fit_camera (MIN (camera, level->camera), shifts, level->radius, from_rest),
      gcf_homography_invert (level->to_centre));
  const gdouble change = gcf_homography_reach (&rest, level->width, level->height);

  /* Tiles cannot see so far, so the fit is wild. */
  if (change >= MIN (GCF_SIDE, level->radius))
    return;
  round->change = change;
  for (gint i = 0; i < shifts->count; i++) {
    all += shifts->weights[i];
    support += shifts->agree[i] ? shifts->weights[i] : 0;
  }
  round->support = support;
  round->share = support / all;
  round->map = gcf_homography_chain (
      gcf_homography_rebase (rest, gcf_homography_invert (level->from_frame)), round->guess);
}

/* Fills in @round from the tiles that have detail, and that @guess leaves in the picture. */
static gboolean
run_round (GcfAligner *aligner, GcfPicture *before, gint index, GcfHomography guess, Round *round,
    GError **error)
{
  const GcfTrackedLevel *level = &aligner->levels[index];
  const GcfHomography map = gcf_homography_rebase (guess, level->from_frame);
  GcfTilePeak peaks[GCF_MOST_TILES];

  if (!find_peaks (aligner, before, index, map, peaks, error))
    return FALSE;
  round->guess = guess;
  round->likeness = 0;
  round->shifts.count = 0;
  for (gint i = 0; i < level->n_tiles; i++) {
    const gfloat height = MIN (peaks[i].height, SURE_HEIGHT);
    const gfloat trust = index == GCF_FINEST ? aligner->trust[i] : 0;

    peaks[i].x *= (gfloat) aligner->setup.pixel_aspect;
    if (height > 1e-3f && keeps_tile (level, &map, i)) {
      add_shift (&round->shifts, &level->at_rest, i, peaks[i],
          height * height * (1 + TRUST_WEIGHT * trust));
      round->likeness += peaks[i].height;
    }
  }
  round->likeness /= MAX (round->shifts.count, 1);
  fit (aligner, round, index, aligner->setup.camera);
  return TRUE;
}

/* Whether most of @round's support has stayed in its place along an axis. Each tile is asked, as
 * the fit to the edges of black bars is too loose to show that. */
static gboolean
is_pinned (const GcfTrackedLevel *level, const Round *round)
{
  const GcfHomography guess = gcf_homography_rebase (
      gcf_homography_rebase (round->guess, level->from_frame), level->to_centre);
  const GcfShifts *shifts = &round->shifts;
  gdouble pinned = 0;

  for (gint i = 0; i < shifts->count; i++) {
    const GcfVector from = { shifts->x[i] * level->radius, shifts->y[i] * level->radius };
    const GcfVector to = gcf_homography_apply (
        &guess, (GcfVector){ from.x + shifts->shift_x[i], from.y + shifts->shift_y[i] });

    if (shifts->agree[i] && MIN (fabs (to.x - from.x), fabs (to.y - from.y)) < PINNED)
      pinned += shifts->weights[i];
  }
  return pinned > round->support / 2;
}

/* A subject may have most of the detail, but a background spans more of the picture. So do captions
 * and black bars, but those are pinned. Returns a factor for @round's support. */
static gdouble
weigh_spread (const GcfTrackedLevel *level, const Round *round, const Round *other)
{
  const gdouble spread = MIN (gcf_find_spread (level, &round->shifts), BACKGROUND_SPREAD);

  if (is_pinned (level, round))
    return 1;
  return pow (MAX (spread / MAX (gcf_find_spread (level, &other->shifts), LEAST_SPREAD), 1), 3);
}

/* A view that is locked goes by the detail alone, or water would carry it away from its shore. */
static gboolean
is_background (const GcfAligner *aligner, const Round *round, const Round *other)
{
  const GcfTrackedLevel *level = &aligner->levels[GCF_FINEST];

  if (aligner->setup.mode == GCF_STABILIZE_LOCK)
    return round->support > other->support;
  return round->support * weigh_spread (level, round, other) >
      other->support * weigh_spread (level, other, round);
}

/* A bold subject fills many coarse tiles, so those of @middle that disagreed get a round too, and
 * the small tiles decide. It spoils @middle. */
static gboolean
hear_rivals (GcfAligner *aligner, GcfPicture *before, Round *middle, Round *fine, GError **error)
{
  GcfShifts *rivals = &middle->shifts;
  const gint count = rivals->count;

  rivals->count = 0;
  for (gint i = 0; i < count; i++) {
    if (!rivals->agree[i])
      add_shift (rivals, rivals, i, (GcfTilePeak){ rivals->shift_x[i], rivals->shift_y[i] }, 1);
  }
  if (rivals->count < 2 ||
      (fine->share > UNRIVALLED_SHARE &&
          gcf_find_spread (&aligner->levels[GCF_FINEST], &fine->shifts) > SUBJECT_SPREAD))
    return TRUE;
  fit (aligner, middle, GCF_MIDDLE, MIN (aligner->setup.camera, GCF_CAMERA_RIGID));
  if (!run_round (aligner, before, GCF_FINEST, middle->map, middle, error))
    return FALSE;
  if (is_background (aligner, middle, fine))
    *fine = *middle;
  return TRUE;
}

static void
update_trust (GcfAligner *aligner, const Round *fine)
{
  const gboolean matched = fine->share >= LEAST_FINE_SHARE;

  for (gint i = 0; i < aligner->levels[GCF_FINEST].n_tiles; i++)
    aligner->trust[i] *= matched ? 1 - RECENT_WEIGHT : 0;
  for (gint i = 0; matched && i < fine->shifts.count; i++)
    aligner->trust[fine->shifts.tiles[i]] += fine->shifts.agree[i] ? RECENT_WEIGHT : 0;
}

/* In samples of a level. */
static gdouble
find_distance (const GcfTrackedLevel *level, GcfHomography from, GcfHomography to)
{
  const GcfHomography map = gcf_homography_rebase (
      gcf_homography_chain (gcf_homography_invert (from), to), level->from_frame);

  return gcf_homography_reach (&map, level->width, level->height);
}

/* The weight that agrees with @round, of those tiles that also agree with @other. */
static gdouble
find_common_support (const Round *round, const Round *other)
{
  gboolean agrees[GCF_MOST_TILES] = { FALSE };
  gdouble support = 0;

  for (gint i = 0; i < other->shifts.count; i++)
    agrees[other->shifts.tiles[i]] = other->shifts.agree[i];
  for (gint i = 0; i < round->shifts.count; i++)
    support +=
        round->shifts.agree[i] && agrees[round->shifts.tiles[i]] ? round->shifts.weights[i] : 0;
  return support;
}

/* Coarse tiles can follow noise along a horizon, or to the next post of a fence. Then the same
 * small tiles do about as well by staying at the first @guess. Other tiles that stay may be a
 * caption, so they count only under lock, where what moves is a passer-by. */
static gboolean
try_staying (
    GcfAligner *aligner, GcfPicture *before, GcfHomography guess, Round *fine, GError **error)
{
  Round staying;

  if (!run_round (aligner, before, GCF_FINEST, guess, &staying, error))
    return FALSE;

  const gboolean leaps =
      find_distance (&aligner->levels[GCF_FINEST], staying.map, fine->map) > LEAST_LEAP;
  const gboolean ties = staying.support > NEAR_TIE * fine->support &&
      find_common_support (fine, &staying) > COMMON_PART * fine->support;
  const gboolean outweighs =
      aligner->setup.mode == GCF_STABILIZE_LOCK && staying.support > fine->support;
  if (leaps ? ties || outweighs : staying.change < GCF_LEAST_MOVE)
    *fine = staying;
  return TRUE;
}

gboolean
gcf_aligner_find_step (GcfAligner *aligner, GcfPicture *before, GcfStep *step, GError **error)
{
  const GcfTrackedLevel *levels = aligner->levels;
  const GcfHomography guess = step->map;
  const gdouble settled =
      aligner->setup.mode == GCF_STABILIZE_SMOOTH ? SETTLED_FOR_SMOOTHING : SETTLED;
  Round middle, fine;

  if (!run_round (aligner, before, GCF_MIDDLE, guess, &middle, error))
    return FALSE;

  /* Most steps are short, and need no coarser level. */
  const gboolean is_plain = middle.share > UNRIVALLED_SHARE && middle.change < SHORT_STEP;
  if (!is_plain && levels[GCF_COARSEST].number > levels[GCF_MIDDLE].number &&
      !(run_round (aligner, before, GCF_COARSEST, guess, &middle, error) &&
          run_round (aligner, before, GCF_MIDDLE, middle.map, &middle, error)))
    return FALSE;

  /* That has to do for a frame that is blurred by its motion. */
  if (middle.share >= LEAST_MIDDLE_SHARE && middle.shifts.count >= LEAST_MIDDLE_TILES)
    *step = (GcfStep){ middle.map, middle.share * LEAST_FINE_SHARE };

  const gboolean is_unlike = middle.likeness < CUT_LIKENESS;
  if (!run_round (aligner, before, GCF_FINEST, middle.map, &fine, error) ||
      !hear_rivals (aligner, before, &middle, &fine, error))
    return FALSE;

  if ((!is_plain || fine.share <= UNRIVALLED_SHARE) &&
      !try_staying (aligner, before, guess, &fine, error))
    return FALSE;
  if (fine.change > settled && !run_round (aligner, before, GCF_FINEST, fine.map, &fine, error))
    return FALSE;
  if (fine.share >= LEAST_FINE_SHARE)
    *step = (GcfStep){ fine.map, fine.share };
  step->is_cut = step->confidence == 0 && fine.shifts.count > 0 && is_unlike;
  update_trust (aligner, &fine);
  return TRUE;
}
