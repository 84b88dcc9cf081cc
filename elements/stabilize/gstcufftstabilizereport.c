#include "elements/stabilize/gstcufftstabilizereport.h"

#include "elements/common/gstcufftanalytics.h"
#include "elements/common/gstcufftpads.h"

typedef struct {
  const GcfSteadyFrame *steady;
  const GstCufftPicture *picture;
} Move;

static void
add_matrix (GstStructure *fields, GcfHomography map)
{
  GValue array = G_VALUE_INIT, number = G_VALUE_INIT;

  gst_value_array_init (&array, 9);
  g_value_init (&number, G_TYPE_DOUBLE);
  for (gint i = 0; i < 9; i++) {
    g_value_set_double (&number, map.m[i / 3][i % 3] / map.m[2][2]);
    gst_value_array_append_value (&array, &number);
  }
  gst_structure_take_value (fields, "matrix", &array);
}

void
gst_cufft_report_motion (
    GstBaseTransform *element, GstBuffer *buffer, const GcfSteadyFrame *steady, gdouble aspect)
{
  const GcfVector centre = { (steady->width - 1) / 2.0, (steady->height - 1) / 2.0 };
  const GcfHomography *map = &steady->step.map;
  const GcfVector moved = gcf_homography_apply (map, centre);
  const GcfVector right = gcf_homography_apply (map, (GcfVector){ centre.x + 1, centre.y });
  const GcfVector below = gcf_homography_apply (map, (GcfVector){ centre.x, centre.y + 1 });
  const gdouble cosine = (right.x - moved.x + below.y - moved.y) / 2;
  const gdouble sine = ((right.y - moved.y) / aspect - (below.x - moved.x) * aspect) / 2;
  GstStructure *fields = gst_structure_new ("cufftstabilize", "x", G_TYPE_DOUBLE,
      moved.x - centre.x, "y", G_TYPE_DOUBLE, moved.y - centre.y, "angle", G_TYPE_DOUBLE,
      atan2 (-sine, cosine) * 180 / G_PI, "scale", G_TYPE_DOUBLE, hypot (sine, cosine),
      "confidence", G_TYPE_DOUBLE, steady->step.confidence, NULL);

  add_matrix (fields, gcf_homography_invert (steady->view));
  gst_cufft_post_frame_message (element, buffer, fields);
}

/* Gives the bounds of what a view shows of @box, which may be nothing. */
static GstVideoRectangle
move_in_view (const Move *move, GstVideoRectangle box, gint view_x, gint view_y)
{
  const GcfSteadyFrame *steady = move->steady;
  const GcfHomography map = gcf_homography_invert (steady->view);
  const gdouble x = (gdouble) box.x - move->picture->box.x - view_x;
  const gdouble y = (gdouble) box.y - move->picture->box.y - view_y;
  const gdouble xs[] = { MAX (x, 0), MIN (x + box.w, steady->width) };
  const gdouble ys[] = { MAX (y, 0), MIN (y + box.h, steady->height) };
  GcfVector low = { steady->width, steady->height }, high = { 0, 0 };

  for (gint i = 0; i < 4 && xs[0] < xs[1] && ys[0] < ys[1]; i++) {
    const GcfVector corner =
        gcf_homography_apply (&map, (GcfVector){ xs[i % 2] - 0.5, ys[i / 2] - 0.5 });

    /* The allowance keeps rounding from growing a box that has not moved. */
    low.x = fmin (low.x, fmax (floor (corner.x + 0.51), 0));
    low.y = fmin (low.y, fmax (floor (corner.y + 0.51), 0));
    high.x = fmax (high.x, fmin (ceil (corner.x + 0.49), steady->width));
    high.y = fmax (high.y, fmin (ceil (corner.y + 0.49), steady->height));
  }
  if (high.x <= low.x || high.y <= low.y)
    return (GstVideoRectangle){ 0 };
  return (GstVideoRectangle){ move->picture->box.x + view_x + (gint) low.x,
    move->picture->box.y + view_y + (gint) low.y, (gint) (high.x - low.x),
    (gint) (high.y - low.y) };
}

/* A box may reach into both views of a stereo frame. In any other frame these are the same. */
static void
move_box (gpointer data, GstVideoRectangle *box)
{
  const Move *move = data;
  const GcfFormat *whole = &move->picture->format;
  const GstVideoRectangle one = move_in_view (move, *box, 0, 0);
  const GstVideoRectangle other = move_in_view (
      move, *box, whole->width - move->steady->width, whole->height - move->steady->height);

  *box = one.w > 0 ? one : other;
  if (one.w > 0 && other.w > 0) {
    box->x = MIN (one.x, other.x);
    box->y = MIN (one.y, other.y);
    box->w = MAX (one.x + one.w, other.x + other.w) - box->x;
    box->h = MAX (one.y + one.h, other.y + other.h) - box->y;
  }
}

gboolean
gst_cufft_move_metas (
    GstBuffer *output, const GcfSteadyFrame *steady, const GstCufftPicture *picture, GError **error)
{
  Move move = { steady, picture };
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (output, &state));) {
    if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      GstVideoRegionOfInterestMeta *roi = (GstVideoRegionOfInterestMeta *) meta;

      /* Detectors store a corner that is left of the frame, or above it, as a negative number. */
      GstVideoRectangle box = { (gint) roi->x, (gint) roi->y, (gint) MIN (roi->w, G_MAXINT),
        (gint) MIN (roi->h, G_MAXINT) };

      move_box (&move, &box);
      roi->x = box.x;
      roi->y = box.y;
      roi->w = box.w;
      roi->h = box.h;
    } else if (!gst_cufft_analytics_move (meta, move_box, &move, error)) {
      return FALSE;
    }
  }
  return TRUE;
}
