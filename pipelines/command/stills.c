#include "stills.h"

#include "report.h"
#include "sequence.h"

struct Stills {
  const Options *options;
  GPtrArray *paths;
  GArray *numbers;
  guint first, next, end;
  Picture *peeked;
  GAsyncQueue *pulled;
};

static GstClockTime
time_of (Stills *self, guint index)
{
  return gst_util_uint64_scale (index, GST_SECOND * self->options->rate_d, self->options->rate_n);
}

static void
list_sequence (Stills *self, const gchar *pattern)
{
  const guint *numbers;

  self->numbers = sequence_list (pattern);
  numbers = (const guint *) self->numbers->data;
  if (self->numbers->len == 0)
    fail ("Cannot read '%s': no file has such a name, with a number for the %%d.", pattern);

  for (guint i = 0; i < self->numbers->len; i++) {
    g_ptr_array_add (self->paths, sequence_get_name (pattern, numbers[i]));
    if (i > 0 && numbers[i] != numbers[i - 1] + 1 && numbers[i - 1] == numbers[0] + i - 1)
      report_warning ("'%s' has gaps: after %u comes %u.", pattern, numbers[i - 1], numbers[i]);
  }
}

static gboolean
is_picture (const Input *input)
{
  return input->kind == INPUT_PNG || input->kind == INPUT_JPEG;
}

Stills *
stills_open (const gchar *path, const Options *options)
{
  g_autoptr (Input) single = sequence_is_pattern (path) ? NULL : input_open (path);
  Stills *self;

  if (single && !is_picture (single))
    return NULL;

  self = g_new0 (Stills, 1);
  self->options = options;
  self->paths = g_ptr_array_new_with_free_func (g_free);
  self->pulled = g_async_queue_new_full ((GDestroyNotify) picture_free);
  if (single)
    g_ptr_array_add (self->paths, g_strdup (path));
  else
    list_sequence (self, path);

  while (self->first < self->paths->len && time_of (self, self->first + 1) <= options->start)
    self->first++;
  /* A map of one picture serves at any time. */
  if (single && path != options->input)
    self->first = 0;
  self->next = self->end = self->first;
  while (
      self->end < self->paths->len && time_of (self, self->end - self->first) < options->duration)
    self->end++;
  if (!stills_peek (self))
    fail ("'%s' has no frame at or after --start=%g.", path, seconds (options->start));
  return self;
}

void
stills_close (Stills *self)
{
  g_clear_pointer (&self->peeked, picture_free);
  g_clear_pointer (&self->numbers, g_array_unref);
  g_ptr_array_unref (self->paths);
  g_async_queue_unref (self->pulled);
  g_free (self);
}

GstClockTime
stills_get_length (Stills *self)
{
  return time_of (self, self->end - self->first);
}

const Picture *
stills_peek (Stills *self)
{
  g_autoptr (Input) input = NULL;

  if (self->peeked || self->next == self->end)
    return self->peeked;

  input = input_open (self->paths->pdata[self->next]);
  if (!is_picture (input))
    fail ("'%s' is neither a PNG nor a JPEG.", input->path);
  self->peeked = input->kind == INPUT_PNG ? png_load (input) : jpeg_load (input);
  self->peeked->number = self->numbers ? g_array_index (self->numbers, guint, self->next) : 1;
  picture_settle_exif (self->peeked);
  report_activity ();
  return self->peeked;
}

GstSample *
stills_pull (Stills *self)
{
  g_autoptr (Picture) picture = NULL;
  g_autoptr (GstBuffer) frame = NULL;
  g_autoptr (GstCaps) caps = NULL;
  guint index = self->next - self->first;

  if (!stills_peek (self))
    return NULL;
  picture = g_steal_pointer (&self->peeked);
  self->next++;

  frame = gst_buffer_copy (gst_sample_get_buffer (picture->pixels));
  GST_BUFFER_PTS (frame) = time_of (self, index);
  GST_BUFFER_DURATION (frame) = time_of (self, index + 1) - GST_BUFFER_PTS (frame);
  caps = gst_caps_copy (gst_sample_get_caps (picture->pixels));
  gst_caps_set_simple (
      caps, "framerate", GST_TYPE_FRACTION, self->options->rate_n, self->options->rate_d, NULL);
  g_clear_pointer (&picture->pixels, gst_sample_unref);

  if (self->options->output_type & FILE_STILL)
    g_async_queue_push (self->pulled, g_steal_pointer (&picture));
  else if (picture->profile || picture->exif)
    report_warning (
        "The pictures' colour profile and Exif data are not kept: a video has neither.");
  return gst_sample_new (frame, caps, NULL, NULL);
}

Picture *
stills_take_pulled (Stills *self)
{
  return g_async_queue_pop (self->pulled);
}
