#include "cli/redact.h"

#include <gst/video/video.h>
#include <math.h>

/* A row's time may have been rounded down, by half a frame or this many seconds. */
#define MAX_ROUNDING 0.02
/* Long enough for the element to learn a detection's speed, and then to hold it. */
#define REHEARSAL (1000 * MILLISECOND)

typedef struct {
  const Step *step;
  const Source *source;
  gint width, height; /* as shown */
  gdouble factor;     /* from shown columns to stored ones */
  GArray *boxes;      /* of the file; or NULL */
  GSList *present;    /* those that have begun, and whose way to the next has not ended */
  guint n_begun;
  gint64 index; /* of the next frame, from the first that is written */
  gboolean by_frame;
  gdouble reached; /* rows before this were for earlier frames */
  GArray *hidden;  /* a Span for each frame in which something was */
} Redaction;

static void
redaction_free (Redaction *self)
{
  g_clear_pointer (&self->boxes, g_array_unref);
  g_slist_free (self->present);
  g_array_unref (self->hidden);
  g_free (self);
}

static gboolean
is_outside (const Redaction *self, Box box)
{
  return box.x >= self->width || box.y >= self->height || box.x + box.width <= 0 ||
      box.y + box.height <= 0;
}

/* Positions are in the picture as it is shown, and the element's in the pixels that are stored. */
static void
append_region (const Redaction *self, GString *regions, Box box)
{
  g_string_append_printf (regions, "%f %f %f %f;", box.x * self->factor, box.y,
      MAX (box.width * self->factor, 1), box.height);
}

/* The element cannot quote a rectangle that has been moved, so it gets faulty ones as they are. */
static gboolean
set_fixed (const Redaction *self, GstElement *element, const gchar *text, GError **error)
{
  g_auto (GStrv) parts = g_strsplit_set (text, ";\r\n", -1);
  g_autoptr (GString) regions = g_string_new (NULL);

  for (gchar **part = parts; *part; part++) {
    gchar *rest = g_strstrip (g_strdelimit (*part, ",", ' '));
    gdouble x = g_ascii_strtod (rest, &rest), y = g_ascii_strtod (rest, &rest);
    gdouble width = g_ascii_strtod (rest, &rest), height = g_ascii_strtod (rest, &rest);
    Box box = { 0, x, y, width, height };

    if (*rest || width < 1 || height < 1 || self->factor == 1)
      g_string_append_printf (regions, "%s;", *part);
    else if (is_outside (self, box))
      return fail_usage (error,
          "In regions, \"%s\" is outside the %dx%d picture, so it hides nothing.", *part,
          self->width, self->height);
    else
      append_region (self, regions, box);
  }
  g_object_set (element, "regions", regions->str, NULL);
  return TRUE;
}

static Box
find_place (const Box *from, const Box *to, gdouble now)
{
  gdouble part = to == from ? 0 : CLAMP ((now - from->at) / (to->at - from->at), 0, 1);

#define ALONG(field) .field = (from->field + (to->field - from->field) * part)
  return (Box){ ALONG (x), ALONG (y), ALONG (width), ALONG (height) };
}

/* Rows with an id become the element's regions, and the others detections on the frame. */
static GstPadProbeReturn
before_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Redaction *self = data;
  GstBuffer *frame = info->data = gst_buffer_make_writable (info->data);
  gdouble now = (self->index ? (gint64) frame->pts : self->source->first_time) / 1e9;
  gdouble end = (frame->pts + frame->duration) / 1e9 - MIN (frame->duration / 2e9, MAX_ROUNDING);
  g_autoptr (GString) regions = g_string_new (NULL);
  g_autoptr (GSList) present = g_steal_pointer (&self->present);
  Box *boxes = (Box *) self->boxes->data;

  if (self->by_frame) {
    now = self->source->first_number + self->index;
    end = now + 0.5;
  }
  self->index++;
  while (self->n_begun < self->boxes->len && boxes[self->n_begun].at < end)
    present = g_slist_prepend (present, &boxes[self->n_begun++]);
  for (GSList *link = present; link; link = link->next) {
    const Box *from = link->data, *to = from->next ?: from;
    Box box = find_place (from, to, now);
    gint left = floor (box.x * self->factor), top = floor (box.y);

    if (to->at >= end)
      self->present = g_slist_prepend (self->present, link->data);
    if (to->at < self->reached || is_outside (self, box))
      continue;
    if (from->id)
      append_region (self, regions, box);
    else
      gst_buffer_add_video_region_of_interest_meta (frame, GST_OBJECT_NAME (GST_PAD_PARENT (pad)),
          left, top, ceil ((box.x + box.width) * self->factor) - left,
          ceil (box.y + box.height) - top);
  }
  self->reached = end;
  g_object_set (GST_PAD_PARENT (pad), "regions", regions->str, NULL);
  return GST_PAD_PROBE_OK;
}

/* The element gets the detections from before --start on copies of the first frame. */
static GstPadProbeReturn
rehearse (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Redaction *self = data;
  const GstBuffer *first = info->data;
  gint64 time = self->source->first_time, number = self->source->first_number;
  gint64 usual = av_rescale_q (1, av_inv_q (self->source->rate), NANOSECONDS);
  gint64 step = MAX (MIN ((gint64) (first->pts + first->duration) - time, usual), MILLISECOND);
  guint held;

  gst_pad_remove_probe (pad, info->id);
  g_object_get (GST_PAD_PARENT (pad), "hold-frames", &held, NULL);
  gint64 n = MIN (held + REHEARSAL / step, self->by_frame ? number : (time + step - 1) / step);
  self->index = -n;
  self->reached = self->by_frame ? number - n - 0.5 : (time - n * step) / 1e9 - MAX_ROUNDING;
  for (GstFlowReturn flow = GST_FLOW_OK; n > 0 && flow == GST_FLOW_OK; n--) {
    GstBuffer *copy = gst_buffer_copy (first);

    copy->pts = MAX (time - n * step, 0);
    copy->duration = step;
    flow = gst_pad_chain (pad, copy);
  }
  return GST_PAD_PROBE_OK;
}

/* Drops the copies of rehearse(), and notes the frames in which something is hidden. */
static GstPadProbeReturn
after_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Redaction *self = data;
  const GstBuffer *frame = info->data;
  Span span = { frame->pts, frame->pts + frame->duration };
  g_autoptr (GstStructure) stats = NULL;

  if (span.from < self->source->first_time)
    return GST_PAD_PROBE_DROP;
  g_object_get (GST_PAD_PARENT (pad), "stats", &stats, NULL);
  if (span_weigh (&self->step->span, frame->pts, frame->duration) > 0 &&
      g_strcmp0 (gst_structure_get_string (stats, "path"), "passthrough") != 0)
    g_array_append_val (self->hidden, span);
  return GST_PAD_PROBE_OK;
}

static gboolean
follow_file (Redaction *self, GstElement *element, const gchar *path, GError **error)
{
  self->boxes = g_array_new (FALSE, FALSE, sizeof (Box));
  if (!boxes_read (path, self->boxes, &self->by_frame, error))
    return FALSE;
  /* A track may well begin or end out of sight. */
  for (guint i = 0; i < self->boxes->len; i++) {
    Box box = g_array_index (self->boxes, Box, i);

    if (!box.id && is_outside (self, box))
      return fail (error, "Line %u is outside the %dx%d picture, so it hides nothing.", box.line,
          self->width, self->height);
  }
  gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, rehearse, self, NULL);
  gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, before_frame, self, NULL);
  return TRUE;
}

gboolean
redact_prepare (GstElement *element, const Step *step, const Filter *filter, GError **error)
{
  const AVFrame *shape = filter->size ?: filter->first;
  const gchar *regions = step_get (step, "regions");
  gint width = frame_get_shown_width (shape);
  Redaction *self = g_new (Redaction, 1);

  *self = (Redaction){ step, &filter->parent, width, shape->height, (gdouble) shape->width / width,
    .hidden = g_array_new (FALSE, FALSE, sizeof (Span)) };
  g_object_set_data_full (G_OBJECT (element), "redaction", self, (GDestroyNotify) redaction_free);
  gst_pad_add_probe (element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, after_frame, self, NULL);
  /* What another effect of the chain has marked is not for this one. */
  g_object_set (element, "regions", NULL, "roi-types", GST_OBJECT_NAME (element), NULL);
  if (!step_has_boxes (step))
    return set_fixed (self, element, regions, error);
  return follow_file (self, element, regions, error) || blame (error, "use", regions);
}

gboolean
redact_report (GstElement *element, gint64 begin, gint64 end, GError **error)
{
  Redaction *self = g_object_get_data (G_OBJECT (element), "redaction");
  g_autoptr (GString) gaps = g_string_new (NULL);
  gint64 reached = begin;

  g_array_append_val (self->hidden, ((Span){ end, end }));
  const Span *first = (Span *) self->hidden->data;
  if (first->from >= end)
    return fail (error, "The regions cover none of the picture, so nothing is hidden.");
  for (const Span *span = first; reached < end; reached = span++->to) {
    if (MIN (span->from, end) > reached + MILLISECOND)
      g_string_append_printf (gaps, "\n  %.2f-%.2f", reached / 1e9, MIN (span->from, end) / 1e9);
  }
  if (self->boxes && gaps->len)
    g_message ("Nothing is hidden in these seconds of the input:%s", gaps->str);
  return TRUE;
}
