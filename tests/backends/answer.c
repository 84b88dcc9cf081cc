#include "tests/backends/answer.h"

#include "tests/backends/plain.h"

/* Fills in the channel's rasters, and returns the largest magnitude that the taps meet. */
static gdouble
convolve_channel (Answer *answer, gint index, const GcfTaps *taps)
{
  const GcfPixels *pixels = &answer->scene->pixels;
  const gint width = pixels->layout.channels[index].width;
  const gint height = pixels->layout.channels[index].height;
  const gint left = taps->width - 1 - taps->anchor_x, top = taps->height - 1 - taps->anchor_y;
  const gint pitch = width + taps->width - 1, rows = height + taps->height - 1;
  g_autofree gdouble *extended = g_new0 (gdouble, (gsize) pitch * rows);
  gdouble peak = 1;

  for (gint i = 0; i < pitch * rows; i++) {
    extended[i] = plain_load (pixels, index, i % pitch - left, i / pitch - top);
    peak = MAX (peak, fabs (extended[i]));
  }
  for (gint y = 0; y < height; y++) {
    g_autofree gdouble *sums = g_new0 (gdouble, width);

    for (gint j = 0; j < taps->height; j++) {
      const gdouble *last = extended + (gsize) (y + taps->height - 1 - j) * pitch + taps->width - 1;

      for (gint i = 0; i < taps->width; i++) {
        const gdouble tap = gcf_taps_row (taps, 0, j)[i];

        for (gint x = 0; x < width; x++)
          sums[x] += tap * last[x - i];
      }
    }
    for (gint x = 0; x < width; x++) {
      gcf_raster_row (&answer->unpacked.rasters[index], y)[x] =
          (gfloat) extended[(y + top) * pitch + x + left];
      gcf_raster_row (&answer->filtered.rasters[index], y)[x] = (gfloat) sums[x];
    }
  }
  return peak;
}

static GcfImage
shift_by_tolerances (const Answer *answer, gint sign)
{
  const GcfImage shifted = scene_new_floats (answer->scene);

  for (gint i = 0; i < shifted.n_rasters; i++) {
    const GcfRaster *raster = &shifted.rasters[i];

    for (gint n = 0; n < raster->pitch * raster->height; n++)
      raster->data[n] =
          answer->filtered.rasters[i].data[n] + (gfloat) (sign * answer->tolerances[i]);
  }
  return shifted;
}

Answer
answer_for (Scene *scene, gdouble accuracy)
{
  Answer answer = { scene, scene_new_floats (scene), scene_new_floats (scene) };
  GcfPixels pixels = scene->pixels;

  for (const GcfGroup *group = scene->groups; group < scene->groups + scene->n_groups; group++) {
    for (gint i = 0; i < group->n_channels; i++) {
      answer.tolerances[group->channels[i]] =
          accuracy * scene->weight * convolve_channel (&answer, group->channels[i], group->taps[i]);
    }
  }
  answer.lowered = shift_by_tolerances (&answer, -1);
  answer.raised = shift_by_tolerances (&answer, 1);
  answer.packed = pixels.target = scene_new_target (scene);
  plain_pack (&pixels, &answer.filtered);
  return answer;
}

static gchar *
check_image (const Answer *answer, const GcfImage *image, const GcfImage *right, gdouble factor)
{
  for (gint i = 0; i < right->n_rasters; i++) {
    for (gint y = 0; y < right->rasters[i].height; y++) {
      for (gint x = 0; x < right->rasters[i].width; x++) {
        const gdouble found = gcf_raster_at (&image->rasters[i], x, y);
        const gdouble wanted = gcf_raster_at (&right->rasters[i], x, y);

        if (!(fabs (found - wanted) <= factor * answer->tolerances[i]))
          return g_strdup_printf ("channel %d has %.9g at %d,%d, not %.9g within %.2g", i, found, x,
              y, wanted, factor * answer->tolerances[i]);
      }
    }
  }
  return NULL;
}

gchar *
answer_check_unpacked (const Answer *answer, const GcfImage *image)
{
  return check_image (answer, image, &answer->unpacked, 1 / answer->scene->weight);
}

gchar *
answer_check_filtered (const Answer *answer, const GcfImage *image)
{
  return check_image (answer, image, &answer->filtered, 1);
}

/* How far a code moves if each channel in turn is off by its tolerance. */
static gfloat
find_slack (const Answer *answer, gint component, gint x, gint y)
{
  const GcfPixels *pixels = &answer->scene->pixels;
  const gfloat exact = plain_code (pixels, &answer->filtered, component, x, y);
  gfloat slack = 0;

  for (gint i = 0; i < answer->filtered.n_rasters; i++) {
    GcfImage lowered = answer->filtered, raised = answer->filtered;

    lowered.rasters[i] = answer->lowered.rasters[i];
    raised.rasters[i] = answer->raised.rasters[i];
    slack += fmaxf (fabsf (plain_code (pixels, &lowered, component, x, y) - exact),
        fabsf (plain_code (pixels, &raised, component, x, y) - exact));
  }
  return slack;
}

static gboolean
is_near (const Answer *answer, gint component, gint x, gint y, gfloat found, gfloat wanted)
{
  const GcfLayout *layout = &answer->scene->pixels.layout;
  const gfloat code = layout->format.type == GCF_SAMPLE_F32 ? MAX (1, fabsf (wanted)) / 65535 : 1;

  if (component == GCF_COMPONENT_EXTRA && !layout->premultiply)
    return found == wanted;
  return fabsf (found - wanted) <= code ||
      (!gcf_layout_is_plain (layout) &&
          fabsf (found - wanted) <= code + find_slack (answer, component, x, y));
}

gchar *
answer_check_packed (const Answer *answer, const GcfPlanes *target)
{
  const GcfLayout *layout = &answer->scene->pixels.layout;
  const GcfFormat *format = &layout->format;

  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++) {
    for (gint y = 0; y < format->components[i].height; y++) {
      const gint field = y % layout->n_fields, row = y / layout->n_fields;

      for (gint x = 0; x < format->components[i].width; x++) {
        const guint8 *right = gcf_sample_address (layout, &answer->packed, i, field, x, row);
        guint8 *address = gcf_sample_address (layout, target, i, field, x, row);
        const gfloat wanted = gcf_code_read (format, right),
                     found = gcf_code_read (format, address);

        if (!is_near (answer, i, x, y, found, wanted))
          return g_strdup_printf (
              "component %d has %.9g at %d,%d, not %.9g", i, found, x, y, wanted);

        /* So that only bits which belong to no sample can differ below. */
        for (gint byte = 0; found != wanted && byte < gcf_format_sample_bytes (format); byte++)
          address[byte] = right[byte];
      }
    }
  }
  for (gint i = 0; i < format->n_planes; i++) {
    if (memcmp (target->data[i], answer->packed.data[i], scene_plane_bytes (answer->scene, i)) != 0)
      return g_strdup_printf ("plane %d is changed outside its samples", i);
  }
  return NULL;
}
