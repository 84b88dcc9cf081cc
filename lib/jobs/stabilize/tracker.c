/* Follows the camera through a clip: from frame to frame, or from the view that is locked. */

#include "lib/jobs/stabilize/private.h"

/* Of each new frame, in the course. */
#define RECENT_WEIGHT 0.2

/* This much must agree with a former reference for it to displace one that still matches. */
#define CLEAR_SHARE 0.6

/* In frames. */
#define RETRY_INTERVAL 8

struct GcfTracker {
  GcfStabilizeSetup setup;
  GcfAligner *aligner;                   /* from the first frame on */
  GcfPicture *last, *reference, *former; /* or NULL */
  GcfVector course;                      /* the recent mean of the shifts */
  gdouble course_weight;                 /* of all the frames in that, with the last at 1 */
};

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
  g_clear_pointer (&tracker->last, gcf_picture_unref);
  g_clear_pointer (&tracker->reference, gcf_picture_unref);
  g_clear_pointer (&tracker->former, gcf_picture_unref);
  g_clear_pointer (&tracker->aligner, gcf_aligner_free);
  g_free (tracker);
}

static void
set_picture (GcfPicture **slot, GcfPicture *picture)
{
  g_clear_pointer (slot, gcf_picture_unref);
  *slot = g_rc_box_acquire (picture);
}

static GcfVector
find_shift (const GcfFormat *format, const GcfHomography *map)
{
  const GcfVector centre = { (format->width - 1) / 2.0, (format->height - 1) / 2.0 };
  const GcfVector moved = gcf_homography_apply (map, centre);

  return (GcfVector){ moved.x - centre.x, moved.y - centre.y };
}

static gboolean
step_from_last (GcfTracker *tracker, const GcfFormat *format, GcfStep *step, GError **error)
{
  if (!gcf_aligner_find_step (tracker->aligner, tracker->last, step, error))
    return FALSE;

  if (step->is_cut) {
    tracker->course = (GcfVector){ 0, 0 };
    tracker->course_weight = 0;
  } else if (step->confidence == 0) {
    step->map = gcf_homography_scaling (1, 1, tracker->course);
  } else {
    const GcfVector shift = find_shift (format, &step->map);

    tracker->course_weight = (1 - RECENT_WEIGHT) * tracker->course_weight + 1;
    tracker->course.x += (shift.x - tracker->course.x) / tracker->course_weight;
    tracker->course.y += (shift.y - tracker->course.y) / tracker->course_weight;
  }
  return TRUE;
}

/* Of the earlier references, the one that served longest is kept. */
static void
make_reference (GcfTracker *tracker, GcfPicture *picture)
{
  GcfPicture *old = tracker->reference;

  tracker->reference = g_rc_box_acquire (picture);
  if (!tracker->former || tracker->former == picture || old->n_matches > tracker->former->n_matches)
    set_picture (&tracker->former, old);
  gcf_picture_unref (old);
}

/* If @before agrees by more than @least with the new picture, whose pose is near @guess, it becomes
 * the reference and gives the @step. */
static gboolean
try_reference (GcfTracker *tracker, GcfPicture *before, GcfHomography guess, gdouble least,
    GcfStep *step, GError **error)
{
  GcfStep found = { gcf_homography_chain (gcf_homography_invert (before->pose), guess) };

  if (!gcf_aligner_find_step (tracker->aligner, before, &found, error))
    return FALSE;
  if (found.confidence <= least)
    return TRUE;

  if (before != tracker->reference)
    make_reference (tracker, before);
  *step = (GcfStep){ gcf_homography_chain (before->pose, found.map), found.confidence };
  before->n_matches++;
  before->latest = step->map;
  return TRUE;
}

/* Each frame is compared with the reference, so errors do not add up. Only when that no longer
 * matches, and the last frame does, is it replaced. Something may just have been in the way, so the
 * pose is kept, and a former one that served longer is tried again now and then. */
static gboolean
step_from_reference (GcfTracker *tracker, GcfStep *step, GError **error)
{
  GcfPicture *former = tracker->former;
  const GcfHomography guess = tracker->last->pose;

  *step = (GcfStep){ guess };
  if (!try_reference (tracker, tracker->reference, guess, 0, step, error))
    return FALSE;

  const guint64 n_matches = tracker->reference->n_matches;
  if (former && former->n_matches > n_matches &&
      (step->confidence == 0 || n_matches % RETRY_INTERVAL == 0) &&
      !try_reference (
          tracker, former, former->latest, step->confidence > 0 ? CLEAR_SHARE : 0, step, error))
    return FALSE;
  return step->confidence > 0 || try_reference (tracker, tracker->last, guess, 0, step, error);
}

gboolean
gcf_tracker_measure (GcfTracker *tracker, GcfFrame *frame, GcfStep *step, GError **error)
{
  const gboolean locks = tracker->setup.mode == GCF_STABILIZE_LOCK;
  GcfPicture *now = g_rc_box_new0 (GcfPicture);

  if (!tracker->aligner)
    tracker->aligner = gcf_aligner_new (&tracker->setup, &frame->format);
  *step = (GcfStep){ GCF_NO_MOTION, .is_cut = TRUE };

  gboolean ok = gcf_aligner_take (tracker->aligner, frame, now, error);
  if (ok && tracker->last) {
    ok = locks ? step_from_reference (tracker, step, error)
               : step_from_last (tracker, &frame->format, step, error);
  } else if (locks) {
    set_picture (&tracker->reference, now);
  }
  now->pose = step->map;
  set_picture (&tracker->last, now);
  gcf_picture_unref (now);
  return ok;
}
