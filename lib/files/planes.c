#include "lib/files/planes.h"

#include <math.h>

#include "lib/error.h"

typedef struct {
  gboolean alpha_varies, colour_varies, visible_colour_varies;
  gboolean colour_differs; /* from alpha */
} Survey;

/* The colour planes come first, so their count is also the index of alpha. */
static gint
count_colours (const GcfTaps *taps)
{
  return taps->n_planes >= 3 ? 3 : 1;
}

/* Gives the colour and the alpha of the most opaque pixel. */
static gboolean
find_solid_pixel (const GPtrArray *slices, gdouble pixel[4], GError **error)
{
  const gint n_colours = count_colours (slices->pdata[0]);

  pixel[n_colours] = -INFINITY;
  for (guint s = 0; s < slices->len; s++) {
    const GcfTaps *taps = slices->pdata[s];

    for (gint y = 0; y < taps->height; y++) {
      const gdouble *alpha = gcf_taps_row (taps, n_colours, y);

      if (!gcf_may_continue (error))
        return FALSE;
      for (gint x = 0; x < taps->width; x++)
        for (gint plane = 0; plane <= n_colours && alpha[x] > pixel[n_colours]; plane++)
          pixel[plane] = gcf_taps_row (taps, plane, y)[x];
    }
  }
  return TRUE;
}

static gboolean
survey_alpha (const GcfLoaded *loaded, Survey *survey, GError **error)
{
  const gint n_colours = count_colours (gcf_loaded_get_taps (loaded));
  gdouble solid[4] = { 0 };

  /* Programs that draw in premultiplied bytes save a soft edge's colour up to a code / alpha off.
   */
  const gdouble tolerance = loaded->white == G_MAXUINT8 ? G_MAXUINT8 - 1 : 0;

  if (!find_solid_pixel (loaded->slices, solid, error))
    return FALSE;
  for (guint s = 0; s < loaded->slices->len; s++) {
    const GcfTaps *taps = loaded->slices->pdata[s];

    for (gint i = 0; i < n_colours * taps->height; i++) {
      const gdouble *colour = gcf_taps_row (taps, 0, i), usual = solid[i / taps->height];
      const gdouble *alpha = gcf_taps_row (taps, n_colours, i % taps->height);

      if (!gcf_may_continue (error))
        return FALSE;
      for (gint x = 0; x < taps->width; x++) {
        survey->alpha_varies |= alpha[x] != solid[n_colours];
        survey->colour_varies |= colour[x] != usual;
        survey->visible_colour_varies |= fabs ((colour[x] - usual) * alpha[x]) > tolerance;
        survey->colour_differs |= colour[x] != alpha[x];
      }
    }
  }
  return TRUE;
}

/* Copies the alpha of @from to the first plane of @to: as stored, or from 0 to 1 given a @white. */
static gboolean
copy_alpha (const GcfTaps *from, const GcfTaps *to, gdouble white, GError **error)
{
  for (gint y = 0; y < from->height; y++) {
    const gdouble *alpha = gcf_taps_row (from, count_colours (from), y);
    gdouble *row = gcf_taps_row (to, 0, y);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < from->width; x++)
      row[x] = white > 0 ? CLAMP (alpha[x] / white, 0, 1) : alpha[x];
  }
  return TRUE;
}

static gboolean
weigh_by_alpha (const GcfTaps *taps, gdouble white, GError **error)
{
  for (gint i = 0; i < count_colours (taps) * taps->height; i++) {
    const gdouble *alpha = gcf_taps_row (taps, count_colours (taps), i % taps->height);
    gdouble *colour = gcf_taps_row (taps, 0, i);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++)
      colour[x] *= alpha[x] / white;
  }
  return TRUE;
}

static void
keep_planes (const GPtrArray *slices, gint n_planes)
{
  for (guint s = 0; s < slices->len; s++) {
    GcfTaps *taps = slices->pdata[s];
    gdouble *shrunk = g_try_renew (gdouble, taps->values, gcf_taps_plane_size (taps) * n_planes);

    taps->n_planes = n_planes;
    if (shrunk)
      taps->values = shrunk;
  }
}

static gboolean
settle_alpha (GcfLoaded *loaded, GcfLoadAs as, gboolean premultiplied, GError **error)
{
  const GcfTaps *first = gcf_loaded_get_taps (loaded);
  Survey survey = { 0 };

  if (!survey_alpha (loaded, &survey, error))
    return FALSE;

  /* A picture keeps its colours if they show anything: a dark shape must not turn bright. */
  const gboolean is_shape = survey.alpha_varies &&
      !(as >= GCF_LOAD_PICTURE ? survey.colour_varies : survey.visible_colour_varies);
  if (is_shape) {
    for (guint s = 0; s < loaded->slices->len; s++)
      if (!copy_alpha (loaded->slices->pdata[s], loaded->slices->pdata[s], 0, error))
        return FALSE;
  } else if (survey.alpha_varies && as >= GCF_LOAD_PICTURE) {
    loaded->is_silhouette = !survey.visible_colour_varies;
    loaded->alpha = gcf_taps_new (first->width, first->height, 1, error);
    if (!loaded->alpha || !copy_alpha (first, loaded->alpha, loaded->white, error))
      return FALSE;
  } else if (survey.alpha_varies && survey.colour_differs && !premultiplied) {
    for (guint s = 0; s < loaded->slices->len; s++)
      if (!weigh_by_alpha (loaded->slices->pdata[s], loaded->white, error))
        return FALSE;
  }
  keep_planes (loaded->slices, is_shape ? 1 : count_colours (first));
  return TRUE;
}

gboolean
gcf_planes_settle (GcfLoaded *loaded, GcfLoadAs as, gboolean premultiplied, GError **error)
{
  const GcfTaps *first = gcf_loaded_get_taps (loaded);

  if (first->n_planes > count_colours (first) && !settle_alpha (loaded, as, premultiplied, error))
    return FALSE;
  for (guint s = 0; s < loaded->slices->len; s++)
    if (gcf_taps_have_colour (loaded->slices->pdata[s]))
      return gcf_may_continue (error);
  keep_planes (loaded->slices, 1);
  return TRUE;
}
