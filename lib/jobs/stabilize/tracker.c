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

/* More than agrees in a picture that is almost lost in noise. */
#define CLEAR_SHARE 0.6

/* If this much agrees, and spans more of the picture than a subject, nothing else needs a look. */
#define UNRIVALLED_SHARE 0.8
#define SUBJECT_SPREAD 0.5

/* To span more is no further sign of a background, since captions in the corners do so too. */
#define BACKGROUND_SPREAD 0.7

/* Fewer tiles can agree on another motion by chance. */
#define LEAST_RIVALS 4

/* In samples: a step that the middle level measures well by itself. */
#define SHORT_STEP 3

/* Tiles that have been agreeing count this much more, so the fit does not flit between depths. */
#define TRUST_WEIGHT 3

/* Of each new frame, in the course and the trust. */
#define RECENT_WEIGHT 0.2f

/* A frame's brightness. Reference-counted; it owns its images. */
typedef struct {
  GcfOperand *levels[GCF_N_LEVELS]; /* each from when it is first wanted */
  GcfOperand *soft[GCF_N_LEVELS];   /* likewise */
  gint channel;                     /* of a level that is the whole picture */
  GcfHomography pose;               /* from the locked view */
  gboolean is_lost;                 /* nothing matched it, so that is a guess */
} Picture;

struct GcfTracker {
  GcfStabilizeSetup setup;
  GcfTrackedLevel levels[GCF_N_LEVELS];
  GcfOperand *peaks;
  GcfFrame *frame;                 /* while it is measured */
  Picture *now, *last, *reference; /* or NULL */
  GcfVector course;                /* the recent mean of the shifts */
  gdouble course_weight;           /* of all the frames in that, with the last at 1 */
  gfloat trust[GCF_MOST_TILES];    /* how often each tile of the finest level has agreed of late */
};

/* What the tiles of one level made of a guess at the motion. */
typedef struct {
  GcfHomography guess, map;
  GcfShifts shifts;
  gint n_agreeing;
  gdouble support, share; /* the weight that agrees, and its part of all */
  gdouble change;         /* at the corners, in samples */
} Round;

static void
picture_clear (gpointer data)
{
  Picture *picture = data;

  for (gint i = 0; i < GCF_N_LEVELS; i++) {
    g_clear_pointer (&picture->levels[i], gcf_operand_unref);
    g_clear_pointer (&picture->soft[i], gcf_operand_unref);
  }
}

static void
picture_unref (Picture *picture)
{
  g_rc_box_release_full (picture, picture_clear);
}

static void
set_picture (Picture **slot, Picture *picture)
{
  g_clear_pointer (slot, picture_unref);
  *slot = g_rc_box_acquire (picture);
}

/* Green stands in for the luma of RGB. */
static gboolean
take_picture (GcfTracker *tracker, GError **error)
{
  GcfFormat format = tracker->frame->format;
  Picture *picture = tracker->now = g_rc_box_new0 (Picture);
  GcfLayout layout;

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

  GcfJob *job = gcf_job_new (tracker->frame->engine, "brightness", tracker->frame->timed);
  picture->channel = format.model == GCF_MODEL_RGB;
  picture->levels[GCF_FINEST] =
      gcf_operand_ref (gcf_job_shrink (job, gcf_job_unpack (job, tracker->frame, form),
          picture->channel, 1 << tracker->levels[GCF_FINEST].number));
  picture->pose = GCF_NO_MOTION;
  return gcf_job_run (job, error);
}

GcfTracker *
gcf_tracker_new (const GcfStabilizeSetup *setup)
{
  GcfTracker *tracker = g_new0 (GcfTracker, 1);

  tracker->setup = *setup;
  return tracker;
}

void
gcf_tracker_free (GcfTracker *tracker)
{
  g_clear_pointer (&tracker->last, picture_unref);
  g_clear_pointer (&tracker->reference, picture_unref);
  g_clear_pointer (&tracker->peaks, gcf_operand_unref);
  g_free (tracker);
}

/* Both pictures go through this, so that equal ones show no motion at all. The first result is
 * kept, and its last raster is as for no @map, which the next frame will want. */
static GcfOperand *
soften (
    const GcfTracker *tracker, GcfJob *job, Picture *picture, gint index, const GcfHomography *map)
{
  const GcfTrackedLevel *levels = tracker->levels;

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
find_peaks (GcfTracker *tracker, Picture *before, gint index, GcfHomography map, GcfTilePeak *peaks,
    GError **error)
{
  const GcfTrackedLevel *level = &tracker->levels[index];
  GcfJob *job = gcf_job_new (tracker->frame->engine, "correlate", tracker->frame->timed);
  const gboolean moves = gcf_homography_reach (&map, level->width, level->height) > 0;
  GcfOperand *now = soften (tracker, job, tracker->now, index, moves ? &map : NULL);

  if (!before->soft[index])
    soften (tracker, job, before, index, NULL);
  if (!tracker->peaks)
    tracker->peaks = gcf_operand_ref (gcf_job_new_result (job, GCF_MOST_TILES * sizeof *peaks));
  gcf_job_for_items (job, &gcf_correlate_function, &level->arguments,
      GCF_IMAGES (before->soft[index], now, tracker->peaks), level->n_tiles);
  gcf_job_read (job, tracker->peaks, peaks, level->n_tiles * sizeof *peaks);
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
fit (Round *round, const GcfTrackedLevel *level, GcfCamera camera)
{
  GcfShifts *shifts = &round->shifts;
  gfloat all = 0, support = 0;

  round->map = round->guess;
  round->n_agreeing = 0;
  round->support = round->share = round->change = 0;
  if (shifts->count == 0)
    return;

  const gboolean from_rest =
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
    round->n_agreeing += shifts->agree[i];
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
run_round (GcfTracker *tracker, Picture *before, gint index, GcfHomography guess, Round *round,
    GError **error)
{
  const GcfTrackedLevel *level = &tracker->levels[index];
  const GcfHomography map = gcf_homography_rebase (guess, level->from_frame);
  GcfTilePeak peaks[GCF_MOST_TILES];

  if (!find_peaks (tracker, before, index, map, peaks, error))
    return FALSE;
  round->guess = guess;
  round->shifts.count = 0;
  for (gint i = 0; i < level->n_tiles; i++) {
    const gfloat height = MIN (peaks[i].height, SURE_HEIGHT);
    const gfloat trust = index == GCF_FINEST ? tracker->trust[i] : 0;

    peaks[i].x *= (gfloat) tracker->setup.pixel_aspect;
    if (height > 1e-3f && keeps_tile (level, &map, i))
      add_shift (&round->shifts, &level->at_rest, i, peaks[i],
          height * height * (1 + TRUST_WEIGHT * trust));
  }
  fit (round, level, tracker->setup.camera);
  return TRUE;
}

/* Most steps are short, and need no coarser level. */
static gboolean
run_middle (GcfTracker *tracker, Picture *before, GcfHomography guess, Round *round, GError **error)
{
  if (!run_round (tracker, before, GCF_MIDDLE, guess, round, error))
    return FALSE;
  return (round->share > UNRIVALLED_SHARE && round->change < SHORT_STEP) ||
      tracker->levels[GCF_COARSEST].number == tracker->levels[GCF_MIDDLE].number ||
      (run_round (tracker, before, GCF_COARSEST, guess, round, error) &&
          run_round (tracker, before, GCF_MIDDLE, round->map, round, error));
}

/* A subject may have most of the detail, but a background spans more of the picture. */
static gdouble
weigh_as_background (const GcfTrackedLevel *level, const Round *round)
{
  return round->support * pow (MIN (gcf_find_spread (level, &round->shifts), BACKGROUND_SPREAD), 3);
}

/* Goes from a @middle round, which it spoils, to a @fine one. A bold subject fills many coarse
 * tiles, so those that disagreed get a round too, and the small tiles decide. */
static gboolean
descend (GcfTracker *tracker, Picture *before, Round *middle, Round *fine, GError **error)
{
  const GcfTrackedLevel *finest = &tracker->levels[GCF_FINEST];
  GcfShifts *rivals = &middle->shifts;
  const gint count = rivals->count;

  if (!run_round (tracker, before, GCF_FINEST, middle->map, fine, error))
    return FALSE;
  rivals->count = 0;
  for (gint i = 0; i < count; i++) {
    if (!rivals->agree[i])
      add_shift (rivals, rivals, i, (GcfTilePeak){ rivals->shift_x[i], rivals->shift_y[i] }, 1);
  }
  if (rivals->count < LEAST_RIVALS ||
      (fine->share > UNRIVALLED_SHARE && gcf_find_spread (finest, &fine->shifts) > SUBJECT_SPREAD))
    return TRUE;

  fit (middle, &tracker->levels[GCF_MIDDLE], MIN (tracker->setup.camera, GCF_CAMERA_RIGID));
  if (middle->n_agreeing < LEAST_RIVALS)
    return TRUE;
  if (!run_round (tracker, before, GCF_FINEST, middle->map, middle, error))
    return FALSE;
  if (weigh_as_background (finest, middle) > weigh_as_background (finest, fine))
    *fine = *middle;
  return TRUE;
}

static void
update_trust (GcfTracker *tracker, const Round *fine)
{
  const gboolean matched = fine->share >= LEAST_FINE_SHARE;

  for (gint i = 0; i < tracker->levels[GCF_FINEST].n_tiles; i++)
    tracker->trust[i] *= matched ? 1 - RECENT_WEIGHT : 0;
  for (gint i = 0; matched && i < fine->shifts.count; i++)
    tracker->trust[fine->shifts.tiles[i]] += fine->shifts.agree[i] ? RECENT_WEIGHT : 0;
}

/* Starts from @step's map, which is also the answer if nothing matches. */
static gboolean
find_step (GcfTracker *tracker, Picture *before, GcfStep *step, GError **error)
{
  const gdouble settled =
      tracker->setup.mode == GCF_STABILIZE_SMOOTH ? SETTLED_FOR_SMOOTHING : SETTLED;
  Round middle, fine;

  if (!run_middle (tracker, before, step->map, &middle, error))
    return FALSE;

  /* That has to do for a frame that is blurred by its motion. */
  if (middle.share >= LEAST_MIDDLE_SHARE && middle.shifts.count >= LEAST_MIDDLE_TILES)
    *step = (GcfStep){ middle.map, middle.share * LEAST_FINE_SHARE };
  if (!descend (tracker, before, &middle, &fine, error) ||
      (fine.change > settled && !run_round (tracker, before, GCF_FINEST, fine.map, &fine, error)))
    return FALSE;
  if (fine.share >= LEAST_FINE_SHARE)
    *step = (GcfStep){ fine.map, fine.share };
  step->is_cut = step->confidence == 0 && fine.shifts.count > 0;
  update_trust (tracker, &fine);
  return TRUE;
}

static GcfVector
find_shift (const GcfFrame *frame, const GcfHomography *map)
{
  const GcfVector centre = { (frame->format.width - 1) / 2.0, (frame->format.height - 1) / 2.0 };
  const GcfVector moved = gcf_homography_apply (map, centre);

  return (GcfVector){ moved.x - centre.x, moved.y - centre.y };
}

static gboolean
step_from_last (GcfTracker *tracker, GcfStep *step, GError **error)
{
  if (!find_step (tracker, tracker->last, step, error))
    return FALSE;

  if (step->is_cut) {
    tracker->course = (GcfVector){ 0, 0 };
    tracker->course_weight = 0;
  } else if (step->confidence == 0) {
    step->map = gcf_homography_scaling (1, 1, tracker->course);
  } else {
    const GcfVector shift = find_shift (tracker->frame, &step->map);

    tracker->course_weight = (1 - RECENT_WEIGHT) * tracker->course_weight + 1;
    tracker->course.x += (shift.x - tracker->course.x) / tracker->course_weight;
    tracker->course.y += (shift.y - tracker->course.y) / tracker->course_weight;
  }
  return TRUE;
}

/* Each frame is compared with the reference, so errors do not add up. Only when that no longer
 * matches, and the last frame does, is it replaced. A frame that matches neither may be a passing
 * fault, and is the start of a new scene only once the next clearly matches it. */
static gboolean
step_from_reference (GcfTracker *tracker, GcfStep *step, GError **error)
{
  const GcfHomography guess =
      gcf_homography_chain (gcf_homography_invert (tracker->reference->pose), tracker->last->pose);

  step->map = guess;
  if (!find_step (tracker, tracker->reference, step, error))
    return FALSE;
  if (step->confidence == 0) {
    step->map = GCF_NO_MOTION;
    if (!find_step (tracker, tracker->last, step, error))
      return FALSE;
    if (tracker->last->is_lost && step->confidence > CLEAR_SHARE)
      tracker->last->pose = GCF_NO_MOTION;
    tracker->now->is_lost = step->confidence == 0;
    if (step->confidence > 0)
      set_picture (&tracker->reference, tracker->last);
    else
      step->map = guess;
  }
  tracker->now->pose = step->map = gcf_homography_chain (tracker->reference->pose, step->map);
  return TRUE;
}

gboolean
gcf_tracker_measure (GcfTracker *tracker, GcfFrame *frame, GcfStep *step, GError **error)
{
  const gboolean locks = tracker->setup.mode == GCF_STABILIZE_LOCK;

  if (!tracker->last)
    gcf_choose_levels (tracker->levels, &tracker->setup, &frame->format);
  tracker->frame = frame;
  *step = (GcfStep){ GCF_NO_MOTION, .is_cut = TRUE };

  gboolean ok = take_picture (tracker, error);
  if (ok && tracker->last)
    ok = (locks ? step_from_reference : step_from_last) (tracker, step, error);
  else if (ok && locks)
    set_picture (&tracker->reference, tracker->now);
  set_picture (&tracker->last, tracker->now);
  g_clear_pointer (&tracker->now, picture_unref);
  return ok;
}
