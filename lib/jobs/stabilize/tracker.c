/* Measures motion from coarse to fine. Each round warps the new picture back by the motion so far,
 * correlates its tiles with the old one's, and fits what is left. */

#include "lib/jobs/motion/motion.h"
#include "lib/jobs/stabilize/correlate.h"
#include "lib/jobs/stabilize/private.h"

/* Measuring starts on a level whose sides are at most this, so that a tile spans a large step, and
 * ends on the first that has no more than this many samples. */
#define COARSEST_SIDE 80
#define FINEST_AREA 300000

/* The window pulls a shift towards 0, so the finest level is measured again if it moved by more
 * than this many samples. */
#define SETTLED 0.05

/* Smoothing forgives errors that holding a view would show, so it makes do with fewer tiles. */
#define TILES_FOR_SMOOTHING 256
#define MOST_TILES 1024

/* The deviation of a peak, in samples. */
#define PEAK_WIDTH 1.1

/* A higher peak is no surer, and would only let a sharp subject outvote a soft background. */
#define SURE_HEIGHT 0.5

/* Of a tile at the centre. One in a corner has 2 more. */
#define CENTRE_WEIGHT 0.5

/* The parts of the tiles that must agree on the finest level, or failing that on the one before. */
#define LEAST_FINE_SHARE 0.3
#define LEAST_MIDDLE_SHARE 0.5
#define LEAST_MIDDLE_TILES 20

/* If this much agrees, nothing else needs a look. */
#define UNRIVALLED_SHARE 0.8

/* Tiles that have been agreeing count this much more, so the fit does not flit between depths. */
#define TRUST_WEIGHT 3

/* Of each new frame, in the course and the trust. */
#define RECENT_WEIGHT 0.2

/* A frame's brightness. It owns its images, and is all zeros if there is none. */
typedef struct {
  GcfOperand *whole;
  gint channel;
  GcfPyramid pyramid;
  GcfHomography pose; /* from the locked view */
} Picture;

struct GcfTracker {
  GcfStabilizeSetup setup;
  GcfCorrelateArguments tables;
  Picture last, reference;
  GcfVector course;          /* the recent mean of the shifts */
  gdouble course_weight;     /* of all the frames in that, with the last at 1 */
  gdouble trust[MOST_TILES]; /* how often each tile of the finest level has agreed of late */
};

/* A guess at the motion between two pictures, and what the last round made of it. */
typedef struct {
  const GcfTracker *tracker;
  GcfFrame *frame;
  const Picture *before, *now;
  gint finest; /* level */
  GcfHomography map;

  GcfHomography start; /* the map that the tiles were measured under */
  GcfTileShift shifts[MOST_TILES];
  gint n_shifts;
  gdouble support, share; /* the weight that agrees, and its part of all */
  gdouble change;         /* at the corners, in samples */
} Search;

static void
picture_clear (Picture *picture)
{
  g_clear_pointer (&picture->whole, gcf_operand_unref);
  gcf_pyramid_clear (&picture->pyramid);
}

static void
picture_copy (Picture *to, const Picture *from)
{
  picture_clear (to);
  *to = *from;
  gcf_operand_ref (to->whole);
  for (gint i = 0; i < to->pyramid.n_levels; i++)
    gcf_operand_ref (to->pyramid.levels[i]);
}

/* Level 0 is the whole picture. */
static GcfOperand *
level_of (const Picture *picture, gint level)
{
  return level > 0 ? picture->pyramid.levels[level - 1] : picture->whole;
}

static const GcfChannel *
size_of (const Picture *picture, gint level)
{
  return level_of (picture, level)->form->layout.channels;
}

/* From the frame's pixels. */
static GcfHomography
to_level (gint level)
{
  const gdouble scale = ldexp (1, -level);

  return gcf_homography_scaling (scale, scale, (GcfVector){ (scale - 1) / 2, (scale - 1) / 2 });
}

/* Green stands in for the luma of RGB. */
static gboolean
picture_take (Picture *picture, GcfFrame *frame, GError **error)
{
  GcfFormat format = frame->format;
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

  GcfJob *job = gcf_job_new (frame->engine, "pyramid", frame->timed);
  picture->whole = gcf_operand_ref (gcf_job_unpack (job, frame, form));
  picture->channel = format.model == GCF_MODEL_RGB;
  gcf_pyramid_build (&picture->pyramid, job, picture->whole, picture->channel);
  return gcf_job_run (job, error);
}

GcfTracker *
gcf_tracker_new (const GcfStabilizeSetup *setup)
{
  GcfTracker *tracker = g_new0 (GcfTracker, 1);
  GcfCorrelateArguments *tables = &tracker->tables;

  tracker->setup = *setup;
  for (gint i = 0; i < GCF_SIDE; i++) {
    const gdouble frequency = 2 * G_PI * MIN (i, GCF_SIDE - i) / GCF_SIDE;

    tables->taper[i] = (gfloat) (exp (-pow (PEAK_WIDTH * frequency, 2) / 2) * PEAK_WIDTH *
        sqrt (2 * G_PI) / GCF_SIDE);
    tables->reversed[i] = tables->reversed[i / 2] / 2 + i % 2 * GCF_SIDE / 2;
    if (i < GCF_SIDE / 2) {
      tables->cosines[i] = (gfloat) cos (frequency);
      tables->sines[i] = (gfloat) sin (frequency);
    }
  }
  return tracker;
}

void
gcf_tracker_free (GcfTracker *tracker)
{
  picture_clear (&tracker->last);
  picture_clear (&tracker->reference);
  g_free (tracker);
}

/* A Hann window of @length, and its sum. */
static gfloat
fill_window (gfloat *window, gint length)
{
  for (gint i = 0; i < length; i++)
    window[i] = (gfloat) pow (sin (G_PI * (i + 1) / (length + 1)), 2);
  return (gfloat) (length + 1) / 2;
}

/* Tiles overlap by half, or less where that would make too many. */
static GcfTileGrid
lay_tiles (const GcfTracker *tracker, const GcfChannel *size)
{
  const gint most = tracker->setup.mode == GCF_STABILIZE_SMOOTH ? TILES_FOR_SMOOTHING : MOST_TILES;
  const gint spare_x = MAX (size->width - GCF_SIDE, 0), spare_y = MAX (size->height - GCF_SIDE, 0);

  for (gint step = GCF_SIDE / 2;; step++) {
    const gint gaps_x = divide_up (spare_x, step), gaps_y = divide_up (spare_y, step);

    if ((gaps_x + 1) * (gaps_y + 1) <= most) {
      return (GcfTileGrid){ gaps_x + 1, gaps_y + 1, (gfloat) spare_x / (gfloat) MAX (gaps_x, 1),
        (gfloat) spare_y / (gfloat) MAX (gaps_y, 1) };
    }
  }
}

/* A tile at the edge stands for more of the picture than the others, and is less likely to show the
 * subject. */
static gdouble
weigh_tile (const GcfChannel *size, GcfVector from_centre, gdouble height)
{
  const gdouble x = 2 * from_centre.x / size->width, y = 2 * from_centre.y / size->height;

  return pow (MIN (height, SURE_HEIGHT), 2) * (CENTRE_WEIGHT + x * x + y * y);
}

/* Both pictures go through this, so that equal ones show no motion at all. */
static GcfOperand *
soften (GcfJob *job, const Picture *picture, gint level, GcfHomography map)
{
  const GcfChannel *size = size_of (picture, level);
  GcfOperand *soft = gcf_job_new_floats (job, size->width, size->height, 1);

  gcf_job_reproject (
      job, level_of (picture, level), level > 0 ? 0 : picture->channel, soft, 0, map, GCF_B_SPLINE);
  return soft;
}

/* Lists the tiles that have detail, and that the search's map leaves in the picture. */
static gboolean
correlate (Search *search, gint level, GError **error)
{
  const GcfChannel *size = size_of (search->now, level);
  const gint width = MIN (size->width, GCF_SIDE), height = MIN (size->height, GCF_SIDE);
  const gdouble aspect = search->tracker->setup.pixel_aspect;
  const GcfTileGrid grid = lay_tiles (search->tracker, size);
  const gint n_tiles = grid.n_across * grid.n_down;
  GcfCorrelateArguments arguments = search->tracker->tables;
  const GcfHomography map = gcf_homography_rebase (search->map, to_level (level));
  GcfTilePeak peaks[MOST_TILES];

  arguments.grid = grid;
  arguments.window_sum =
      fill_window (arguments.window_x, width) * fill_window (arguments.window_y, height);

  GcfJob *job = gcf_job_new (search->frame->engine, "correlate", search->frame->timed);
  GcfOperand *before = soften (job, search->before, level, GCF_NO_MOTION);
  GcfOperand *now = soften (job, search->now, level, map);
  GcfOperand *found = gcf_job_new_buffer (job, sizeof peaks);
  gcf_job_for_items (
      job, &gcf_correlate_function, &arguments, GCF_IMAGES (before, now, found), n_tiles);
  gcf_job_read (job, found, peaks, n_tiles * sizeof *peaks);
  if (!gcf_job_run (job, error))
    return FALSE;

  search->start = search->map;
  search->n_shifts = 0;
  for (gint i = 0; i < n_tiles; i++) {
    const GcfVector place = { gcf_tile_left (&grid, i) + (width - 1) / 2.0,
      gcf_tile_top (&grid, i) + (height - 1) / 2.0 };
    const GcfVector source = gcf_homography_apply (&map, place);
    const gdouble trust = level == search->finest ? search->tracker->trust[i] : 0;

    if (peaks[i].height > 1e-3f && MIN (source.x, size->width - 1 - source.x) > width / 4.0 &&
        MIN (source.y, size->height - 1 - source.y) > height / 4.0) {
      const GcfVector from_centre = { place.x - (size->width - 1) / 2.0,
        place.y - (size->height - 1) / 2.0 };

      search->shifts[search->n_shifts++] =
          (GcfTileShift){ { aspect * from_centre.x, from_centre.y },
            { aspect * peaks[i].x, peaks[i].y },
            weigh_tile (size, from_centre, peaks[i].height) * (1 + TRUST_WEIGHT * trust), i };
    }
  }
  return TRUE;
}

/* A level with few tiles cannot tell much more than a shift. */
static GcfCamera
limit_camera (GcfCamera camera, const GcfChannel *size)
{
  if (MAX (size->width, size->height) <= COARSEST_SIDE)
    return GCF_CAMERA_SHIFT;
  return MIN (size->width, size->height) <= 2 * GCF_SIDE ? MIN (camera, GCF_CAMERA_RIGID) : camera;
}

/* Makes the map its start, and what the shifts say is left. */
static void
fit (Search *search, gint level, GcfCamera camera)
{
  const GcfChannel *size = size_of (search->now, level);
  const gdouble aspect = search->tracker->setup.pixel_aspect;
  const GcfHomography to_centre = gcf_homography_scaling (
      aspect, 1, (GcfVector){ -aspect * (size->width - 1) / 2, -(size->height - 1) / 2.0 });
  const gdouble radius = MAX (aspect * size->width, size->height) / 2;
  gdouble all = 0;

  search->map = search->start;
  search->support = search->share = search->change = 0;
  if (search->n_shifts == 0)
    return;

  const GcfHomography rest =
      gcf_fit_camera (limit_camera (camera, size), search->shifts, search->n_shifts, radius);
  for (gint i = 0; i < 4; i++) {
    const GcfVector corner =
        gcf_homography_apply (&to_centre, gcf_frame_corner (size->width, size->height, i));
    const GcfVector moved = gcf_homography_apply (&rest, corner);
    const gdouble change = hypot (moved.x - corner.x, moved.y - corner.y);

    /* Tiles cannot see so far, so the fit is wild. */
    if (!(change < MIN (GCF_SIDE, radius)))
      return;
    search->change = MAX (search->change, change);
  }
  for (gint i = 0; i < search->n_shifts; i++) {
    all += search->shifts[i].weight;
    search->support += search->shifts[i].agrees ? search->shifts[i].weight : 0;
  }
  search->share = search->support / all;

  const GcfHomography to_frame =
      gcf_homography_invert (gcf_homography_chain (to_level (level), to_centre));
  search->map = gcf_homography_chain (gcf_homography_rebase (rest, to_frame), search->start);
}

static gboolean
run_round (Search *search, gint level, GError **error)
{
  if (!correlate (search, level, error))
    return FALSE;
  fit (search, level, search->tracker->setup.camera);
  return TRUE;
}

/* Takes a search from the @middle level to the finest. A bold subject fills many coarse tiles, so
 * those that disagreed get a round too, and the small tiles decide. */
static gboolean
descend (Search *search, gint middle, GError **error)
{
  Search rival = *search;

  rival.n_shifts = 0;
  for (gint i = 0; i < search->n_shifts; i++) {
    if (!search->shifts[i].agrees)
      rival.shifts[rival.n_shifts++] = search->shifts[i];
  }
  if (!run_round (search, search->finest, error))
    return FALSE;
  if (search->share > UNRIVALLED_SHARE || rival.n_shifts < 2)
    return TRUE;

  fit (&rival, middle, MIN (search->tracker->setup.camera, GCF_CAMERA_RIGID));
  if (!run_round (&rival, search->finest, error))
    return FALSE;
  if (rival.support > search->support)
    *search = rival;
  return TRUE;
}

static void
update_trust (GcfTracker *tracker, const Search *search)
{
  for (gint i = 0; i < MOST_TILES; i++)
    tracker->trust[i] *= search->share >= LEAST_FINE_SHARE ? 1 - RECENT_WEIGHT : 0;
  for (gint i = 0; search->share >= LEAST_FINE_SHARE && i < search->n_shifts; i++)
    tracker->trust[search->shifts[i].tile] += search->shifts[i].agrees ? RECENT_WEIGHT : 0;
}

/* Starts from @step's map, which is also the answer if nothing matches. */
static gboolean
find_step (GcfTracker *tracker, GcfFrame *frame, const Picture *before, const Picture *now,
    GcfStep *step, GError **error)
{
  const gint top = now->pyramid.n_levels;
  gint finest = 0;

  while (finest < top && size_of (now, finest)->width * size_of (now, finest)->height > FINEST_AREA)
    finest++;

  gint coarsest = finest;
  while (coarsest < top &&
      MAX (size_of (now, coarsest)->width, size_of (now, coarsest)->height) > COARSEST_SIDE)
    coarsest++;

  const gint middle = (finest + coarsest + 1) / 2;
  Search search = { tracker, frame, before, now, finest, step->map };
  if ((coarsest > middle && !run_round (&search, coarsest, error)) ||
      !run_round (&search, middle, error))
    return FALSE;

  /* That has to do for a frame that is blurred by its motion. */
  if (search.share >= LEAST_MIDDLE_SHARE && search.n_shifts >= LEAST_MIDDLE_TILES)
    *step = (GcfStep){ search.map, search.share * LEAST_FINE_SHARE };
  if (!descend (&search, middle, error) ||
      (search.change > SETTLED && !run_round (&search, finest, error)))
    return FALSE;
  if (search.share >= LEAST_FINE_SHARE)
    *step = (GcfStep){ search.map, search.share };
  step->is_cut = step->confidence == 0 && search.n_shifts > 0;
  update_trust (tracker, &search);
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
step_from_last (GcfTracker *tracker, GcfFrame *frame, Picture *now, GcfStep *step, GError **error)
{
  if (!find_step (tracker, frame, &tracker->last, now, step, error))
    return FALSE;

  if (step->is_cut) {
    tracker->course = (GcfVector){ 0, 0 };
    tracker->course_weight = 0;
  } else if (step->confidence == 0) {
    step->map = gcf_homography_scaling (1, 1, tracker->course);
  } else {
    const GcfVector shift = find_shift (frame, &step->map);

    tracker->course_weight = (1 - RECENT_WEIGHT) * tracker->course_weight + 1;
    tracker->course.x += (shift.x - tracker->course.x) / tracker->course_weight;
    tracker->course.y += (shift.y - tracker->course.y) / tracker->course_weight;
  }
  return TRUE;
}

/* Each frame is compared with the reference, so errors do not add up. Only when that no longer
 * matches, and the last frame does, is it replaced. */
static gboolean
step_from_reference (
    GcfTracker *tracker, GcfFrame *frame, Picture *now, GcfStep *step, GError **error)
{
  Picture *reference = &tracker->reference;
  const GcfHomography guess =
      gcf_homography_chain (gcf_homography_invert (reference->pose), tracker->last.pose);

  step->map = guess;
  if (!find_step (tracker, frame, reference, now, step, error))
    return FALSE;
  if (step->confidence == 0) {
    step->map = GCF_NO_MOTION;
    if (!find_step (tracker, frame, &tracker->last, now, step, error))
      return FALSE;
    if (step->confidence > 0)
      picture_copy (reference, &tracker->last);
    else
      step->map = guess;
  }
  now->pose = step->map = gcf_homography_chain (reference->pose, step->map);
  return TRUE;
}

gboolean
gcf_tracker_measure (GcfTracker *tracker, GcfFrame *frame, GcfStep *step, GError **error)
{
  const gboolean locks = tracker->setup.mode == GCF_STABILIZE_LOCK;
  Picture now = { .pose = GCF_NO_MOTION };
  gboolean ok = picture_take (&now, frame, error);

  *step = (GcfStep){ GCF_NO_MOTION, .is_cut = TRUE };
  if (ok && tracker->last.whole)
    ok = (locks ? step_from_reference : step_from_last) (tracker, frame, &now, step, error);
  else if (ok && locks)
    picture_copy (&tracker->reference, &now);
  picture_clear (&tracker->last);
  tracker->last = now;
  return ok;
}
