#include "elements/region/gstcufftregions.h"

#include "elements/common/gstcufftanalytics.h"
#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/jobs/region/region.h"

#define BETWEEN_REGIONS ";\r\n"
#define BETWEEN_NUMBERS " \t,"
#define BETWEEN_TYPES ",;"
#define MOST_QUOTED 40
#define FOUND_AT_A_TIME 256

/* For frames that have neither times nor durations. */
#define ASSUMED_INTERVAL (GST_SECOND / 30)

struct GstCufftRegions {
  gchar *text, *types; /* that were last set */
  GArray *fixed;
  GStrv wanted; /* NULL for all */

  /* A detector gives few types, so the last verdict mostly serves again. */
  GQuark last_type;
  gboolean wants_last_type;

  GArray *found; /* in the frame in hand */
  guint n_found; /* the part of that which is filled */
  GstCufftDetections detections;
  GstClockTime last_time;
  GArray *all;
};

GstCufftRegions *
gst_cufft_regions_new (void)
{
  GstCufftRegions *regions = g_new0 (GstCufftRegions, 1);

  regions->fixed = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  regions->found = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  regions->last_time = GST_CLOCK_TIME_NONE;
  regions->wants_last_type = TRUE;
  regions->all = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  return regions;
}

/* Returns FALSE if it is that string already. */
static gboolean
remember (gchar **kept, gchar *text)
{
  if (*kept == text)
    return FALSE;
  g_clear_pointer (kept, g_ref_string_release);
  *kept = text ? g_ref_string_acquire (text) : NULL;
  return TRUE;
}

void
gst_cufft_regions_free (GstCufftRegions *regions)
{
  remember (&regions->text, NULL);
  remember (&regions->types, NULL);
  g_array_unref (regions->fixed);
  g_strfreev (regions->wanted);
  g_array_unref (regions->found);
  gst_cufft_detections_forget (&regions->detections);
  g_array_unref (regions->all);
  g_free (regions);
}

/* Appends the rectangle that @text gives, unless that is blank or empty. Returns what is wrong with
 * it, or NULL. */
static const gchar *
parse_rect (const gchar *text, GArray *rects)
{
  const gchar *not_four = "is not four numbers";
  gdouble numbers[4];
  gint count = 0;

  for (gchar *end; *(text += strspn (text, BETWEEN_NUMBERS)); text = end) {
    const gdouble number = g_ascii_strtod (text, &end);

    if (count == 4 || !isfinite (number) || end != text + strcspn (text, BETWEEN_NUMBERS))
      return not_four;
    if (fabs (number) > GCF_MAX_REGION_REACH)
      return "has a number past the limit of " G_STRINGIFY (GCF_MAX_REGION_REACH);
    numbers[count++] = number;
  }
  if (count < 4)
    return count > 0 ? not_four : NULL;

  const gdouble x = numbers[0], y = numbers[1], width = numbers[2], height = numbers[3];
  if (width < 0 || height < 0)
    return "has a negative size";
  if (width == 0 || height == 0)
    return NULL;
  if (width < 1 || height < 1)
    return "is smaller than a pixel, so it may be in fractions of the frame";

  const GcfRect rect = gcf_region_around (x, y, x + width, y + height);
  if (rect.width > 0 && rect.height > 0)
    g_array_append_val (rects, rect);
  return NULL;
}

gboolean
gst_cufft_regions_set_fixed (GstCufftRegions *regions, gchar *text, GError **error)
{
  if (!remember (&regions->text, text))
    return TRUE;

  g_auto (GStrv) parts = g_strsplit_set (text ? text : "", BETWEEN_REGIONS, -1);
  g_autoptr (GArray) rects = g_array_new (FALSE, FALSE, sizeof (GcfRect));

  for (gchar **part = parts; *part; part++) {
    const gchar *fault = parse_rect (*part, rects);

    if (fault) {
      const gsize length = strlen (g_strstrip (*part));
      g_autofree gchar *quoted = g_utf8_make_valid (*part, (gssize) MIN (length, MOST_QUOTED));

      g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
          "In regions, \"%s\" %s. Write \"x y width height\" in pixels, with ; between regions.",
          quoted, fault);
      return FALSE;
    }
  }
  g_array_unref (regions->fixed);
  regions->fixed = g_steal_pointer (&rects);
  return TRUE;
}

gboolean
gst_cufft_regions_check_fixed (
    const GstCufftRegions *regions, const GcfFormat *format, GError **error)
{
  for (guint i = 0; i < regions->fixed->len; i++) {
    const GcfRect rect = g_array_index (regions->fixed, GcfRect, i);
    const GcfRect seen =
        gcf_rect_intersect (rect, (GcfRect){ 0, 0, format->width, format->height });

    if (seen.width <= 0 || seen.height <= 0) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
          "In regions, \"%d %d %d %d\" is outside the %dx%d frames, so it hides nothing. Give x, "
          "y, width and height in their pixels, or leave it out.",
          rect.x, rect.y, rect.width, rect.height, format->width, format->height);
      return FALSE;
    }
  }
  return TRUE;
}

void
gst_cufft_regions_set_types (GstCufftRegions *regions, gchar *types)
{
  if (!remember (&regions->types, types))
    return;
  g_strfreev (regions->wanted);
  regions->wanted = types ? g_strsplit_set (types, BETWEEN_TYPES, -1) : NULL;
  for (gchar **name = regions->wanted; name && *name; name++)
    g_strstrip (*name);
  regions->last_type = 0;
  regions->wants_last_type = TRUE;
}

/* A detection without a type may be of any. */
static gboolean
is_wanted (const GstCufftRegions *regions, GQuark type)
{
  for (gchar **name = regions->wanted; type && name && *name; name++) {
    if (g_ascii_strcasecmp (*name, g_quark_to_string (type)) == 0)
      return TRUE;
  }
  return !regions->wanted || !type;
}

static inline void
add_found (gpointer data, GQuark type, gint64 x, gint64 y, gint64 width, gint64 height)
{
  GstCufftRegions *regions = data;
  const GcfRect rect = gcf_region_between (x, y, x + width, y + height);

  if (type != regions->last_type) {
    regions->last_type = type;
    regions->wants_last_type = is_wanted (regions, type);
  }
  if (rect.width <= 0 || rect.height <= 0 || !regions->wants_last_type)
    return;

  /* Appending each by itself would cost more than reading its meta. */
  if (regions->n_found == regions->found->len)
    g_array_set_size (regions->found, regions->n_found + FOUND_AT_A_TIME);
  g_array_index (regions->found, GcfRect, regions->n_found++) = rect;
}

static gboolean
find_in_metas (GstCufftRegions *regions, GstBuffer *buffer, GError **error)
{
  const GType roi_api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  gpointer state = NULL;

  if (regions->wanted && !regions->wanted[0])
    return TRUE;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (buffer, &state));) {
    const GstVideoRegionOfInterestMeta *roi = (const GstVideoRegionOfInterestMeta *) meta;

    /* Detectors store a corner that is left of the frame, or above it, as a negative number. */
    if (meta->info->api == roi_api)
      add_found (regions, roi->roi_type, (gint) roi->x, (gint) roi->y, roi->w, roi->h);
    else if (!gst_cufft_analytics_foreach (meta, add_found, regions, error))
      return FALSE;
  }
  return TRUE;
}

/* Times run backwards in reverse playback. */
static GstClockTime
measure_interval (GstCufftRegions *regions, GstBuffer *buffer)
{
  const GstClockTime before = regions->last_time, time = GST_BUFFER_PTS (buffer);

  regions->last_time = time;
  if (GST_CLOCK_TIME_IS_VALID (before) && GST_CLOCK_TIME_IS_VALID (time) && time != before)
    return MAX (before, time) - MIN (before, time);
  return GST_BUFFER_DURATION_IS_VALID (buffer) && GST_BUFFER_DURATION (buffer) > 0
      ? GST_BUFFER_DURATION (buffer)
      : ASSUMED_INTERVAL;
}

gboolean
gst_cufft_regions_see (GstCufftRegions *regions, GstBuffer *buffer, const GcfFormat *format,
    GstCufftHold hold, GError **error)
{
  regions->n_found = 0;
  if (!find_in_metas (regions, buffer, error))
    return FALSE;
  gst_cufft_detections_add (&regions->detections, (const GcfRect *) regions->found->data,
      regions->n_found, format->width, format->height, measure_interval (regions, buffer), hold);
  return TRUE;
}

const GArray *
gst_cufft_regions_list (GstCufftRegions *regions, const GstCufftPicture *picture,
    gdouble fixed_margin, gdouble detected_margin)
{
  GArray *all = g_array_set_size (regions->all, 0);

  g_array_append_vals (all, regions->fixed->data, regions->fixed->len);
  for (guint i = 0; fixed_margin > 0 && i < all->len; i++)
    g_array_index (all, GcfRect, i) =
        gcf_region_add_margin (g_array_index (all, GcfRect, i), fixed_margin);
  gst_cufft_detections_list (&regions->detections, detected_margin, all);

  for (guint i = 0; (picture->box.x != 0 || picture->box.y != 0) && i < all->len; i++) {
    g_array_index (all, GcfRect, i).x -= picture->box.x;
    g_array_index (all, GcfRect, i).y -= picture->box.y;
  }
  return all;
}

void
gst_cufft_regions_forget (GstCufftRegions *regions)
{
  gst_cufft_detections_forget (&regions->detections);
}
