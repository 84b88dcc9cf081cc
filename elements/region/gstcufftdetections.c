#include "elements/region/gstcufftdetections.h"

#include "lib/jobs/region/region.h"

/* Pairing takes time by the square of a frame's boxes, so those of a larger crowd are only held. */
#define MOST_FOLLOWED 256

/* A detector's boxes tremble, so a speed is taken over about this many seconds. */
#define SPEED_MEMORY 0.2

/* What stands still may only be turning round, so its top speed takes this many to fade. */
#define TOP_SPEED_MEMORY 2.0

typedef struct {
  gdouble x, y; /* pixels a second */
  gdouble top_speed;
  gdouble seconds;     /* for which it has been followed */
  gboolean seen_again; /* a later box stands for it */
} Course;

/* One frame's detections. */
typedef struct {
  GstClockTime time;
  guint count;
  GcfRect *boxes;
  Course *courses; /* NULL unless they are followed */
} Sighting;

static void
sighting_free (gpointer data)
{
  g_autofree Sighting *sighting = data;

  g_free (sighting->boxes);
  g_free (sighting->courses);
}

void
gst_cufft_detections_forget (GstCufftDetections *detections)
{
  g_queue_clear_full (&detections->sightings, sighting_free);
}

static void
scale (Sighting *sighting, gdouble across, gdouble down)
{
  for (guint i = 0; i < sighting->count; i++) {
    const GcfRect box = sighting->boxes[i];

    sighting->boxes[i] = gcf_region_around (
        box.x * across, box.y * down, (box.x + box.width) * across, (box.y + box.height) * down);
    if (sighting->courses) {
      sighting->courses[i].x *= across;
      sighting->courses[i].y *= down;
      sighting->courses[i].top_speed *= MAX (across, down);
    }
  }
}

static gdouble
seconds_since (const GstCufftDetections *detections, const Sighting *sighting)
{
  return (gdouble) (detections->now - sighting->time) / GST_SECOND;
}

/* Continues the course of the earlier box that would now be nearest to @box, if that is within half
 * its size. */
static Course
find_course (GstCufftDetections *detections, GcfRect box)
{
  Course course = { 0 }, *earlier = NULL;
  gdouble nearest = 0.5;

  for (const GList *link = detections->sightings.head; link; link = link->next) {
    const Sighting *sighting = link->data;
    const gdouble age = seconds_since (detections, sighting);

    for (guint i = 0; sighting->courses && age > 0 && i < sighting->count; i++) {
      Course *before = &sighting->courses[i];
      const GcfRect was = sighting->boxes[i];
      const gdouble miss_x = box.x - was.x + (box.width - was.width) / 2.0 - before->x * age;
      const gdouble miss_y = box.y - was.y + (box.height - was.height) / 2.0 - before->y * age;
      const gdouble miss = MAX (fabs (miss_x) / box.width, fabs (miss_y) / box.height);
      const gdouble span = MIN (before->seconds, SPEED_MEMORY) + age;

      if (!before->seen_again && miss < nearest) {
        nearest = miss;
        earlier = before;
        course = (Course){ before->x + miss_x / span, before->y + miss_y / span,
          before->top_speed * exp (-age / TOP_SPEED_MEMORY), span };
      }
    }
  }
  if (earlier)
    earlier->seen_again = TRUE;
  course.top_speed = MAX (course.top_speed, hypot (course.x, course.y));
  return course;
}

void
gst_cufft_detections_add (GstCufftDetections *detections, const GcfRect *boxes, guint n_boxes,
    gint frame_width, gint frame_height, GstClockTime interval, GstCufftHold hold)
{
  GQueue *sightings = &detections->sightings;

  detections->now += interval;
  while (sightings->length > hold.frames ||
      (sightings->head && detections->now - ((Sighting *) sightings->head->data)->time > hold.time))
    sighting_free (g_queue_pop_head (sightings));

  for (GList *link = sightings->head;
       link && (frame_width != detections->width || frame_height != detections->height);
       link = link->next)
    scale (link->data, (gdouble) frame_width / detections->width,
        (gdouble) frame_height / detections->height);
  detections->width = frame_width;
  detections->height = frame_height;

  Sighting *own = g_new (Sighting, 1);
  *own = (Sighting){ detections->now, n_boxes, g_memdup2 (boxes, n_boxes * sizeof *boxes),
    hold.follows && n_boxes <= MOST_FOLLOWED ? g_new (Course, n_boxes) : NULL };
  for (guint i = 0; own->courses && i < n_boxes; i++)
    own->courses[i] = find_course (detections, boxes[i]);
  g_queue_push_tail (sightings, own);
}

void
gst_cufft_detections_list (const GstCufftDetections *detections, gdouble margin, GArray *rects)
{
  for (const GList *link = detections->sightings.head; link; link = link->next) {
    const Sighting *sighting = link->data;
    const gdouble age = seconds_since (detections, sighting);

    g_array_append_vals (rects, sighting->boxes, sighting->count);
    for (guint i = 0; (margin > 0 || sighting->courses) && i < sighting->count; i++) {
      GcfRect *box = &g_array_index (rects, GcfRect, rects->len - sighting->count + i);

      *box = gcf_region_add_margin (*box, margin);
      if (sighting->courses && !sighting->courses[i].seen_again) {
        const gdouble reach = MIN (sighting->courses[i].top_speed * age, GCF_MAX_REGION_REACH);

        *box = gcf_region_around (box->x - reach, box->y - reach, box->x + box->width + reach,
            box->y + box->height + reach);
      }
    }
  }
}
