#include "tests/jobs/match-reference.h"

#include <math.h>

void
set_template (Rig *rig, const Kernel *template)
{
  g_autoptr (GstSample) sample = template ? kernel_to_sample (template) : NULL;

  g_object_set (rig_element (rig, "match"), "template", sample, NULL);
}

Rig *
new_matcher (const Setup *setup, const Kernel *template, const gchar *rest)
{
  Rig *rig = rig_new ("cufftmatch name=match backend=%s %s", setup->backend, rest);

  set_template (rig, template);
  return rig;
}

gdouble
luma_at (const Frame *frame, gint x, gint y)
{
  if (frame->is_yuv || frame->n_colours == 1)
    return *frame_at (frame, 0, x, y);
  return 0.2126 * *frame_at (frame, 0, x, y) + 0.7152 * *frame_at (frame, 1, x, y) +
      0.0722 * *frame_at (frame, 2, x, y);
}

/* Values are taken from the middle one, so that little cancels. */
Window
reference (const Frame *frame, const Kernel *template, gint left, gint top)
{
  gdouble total = 0, t = 0, w = 0, tt = 0, ww = 0, tw = 0;

  if (left + template->width > frame->width || top + template->height > frame->height)
    return (Window){ 0, 0 };

  const gdouble middle = luma_at (frame, left + template->width / 2, top + template->height / 2);
  for (gint y = 0; y < template->height; y++) {
    for (gint x = 0; x < template->width; x++) {
      const gdouble tap = *kernel_at (template, 0, x, y);
      const gdouble alpha = template->planes == 2 ? *kernel_at (template, 1, x, y) : 1;
      const gdouble value = luma_at (frame, left + x, top + y) - middle;

      total += alpha;
      t += alpha * tap;
      w += alpha * value;
      tt += alpha * tap * tap;
      ww += alpha * value * value;
      tw += alpha * tap * value;
    }
  }

  const gdouble deviation = sqrt (fmax (ww - w * w / total, 0) / total);
  const gdouble score = (tw - t * w / total) / (deviation * sqrt (total * tt - t * t));
  return (Window){ deviation > 0 ? score : 0, deviation };
}

GArray *
find (Rig *rig, const Frame *frame)
{
  GArray *found = g_array_new (FALSE, TRUE, sizeof (Found));

  rig_push (rig, frame);
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  for (gint id = 0; expect (sample != NULL, "no frame came out"); id++) {
    GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta_id (gst_sample_get_buffer (sample), id);
    if (!region)
      break;

    Found match = { (gint) region->x, (gint) region->y };
    gst_structure_get (gst_video_region_of_interest_meta_get_param (region, "cufftmatch"), "x",
        G_TYPE_DOUBLE, &match.exact_x, "y", G_TYPE_DOUBLE, &match.exact_y, "score", G_TYPE_DOUBLE,
        &match.score, NULL);
    g_array_append_val (found, match);
  }
  return found;
}
