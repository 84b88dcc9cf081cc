#include "elements/base/gstcufftregions.h"

#include "elements/base/gstcufftanalytics.h"
#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/pixel/image.h"

#define BETWEEN_REGIONS ";\r\n"
#define BETWEEN_NUMBERS " \t,"
#define MOST_QUOTED 40
#define FOUND_AT_A_TIME 256

struct GstCufftRegions {
  gchar *text, *types; /* that were last set */
  GArray *fixed;
  GStrv wanted; /* NULL for all */

  /* A detector gives few types, so the last verdict mostly serves again. */
  GQuark last_type;
  gboolean wants_last_type;

  GArray *found;  /* oldest first */
  guint n_found;  /* while metas are read, the part of that which is filled */
  GArray *counts; /* of guint: how many each frame that is held gave */
  GArray *all;
};

GstCufftRegions *
gst_cufft_regions_new (void)
{
  GstCufftRegions *regions = g_new0 (GstCufftRegions, 1);

  regions->fixed = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  regions->found = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  regions->counts = g_array_new (FALSE, FALSE, sizeof (guint));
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
  g_array_unref (regions->counts);
  g_array_unref (regions->all);
  g_free (regions);
}

static gint
within_reach (gint64 position)
{
  return (gint) CLAMP (position, -GCF_MAX_REGION_REACH, GCF_MAX_REGION_REACH);
}

static GcfRect
rect_between (gint64 left, gint64 top, gint64 right, gint64 bottom)
{
  return (GcfRect){ within_reach (left), within_reach (top),
    within_reach (right) - within_reach (left), within_reach (bottom) - within_reach (top) };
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

  const GcfRect rect = rect_between ((gint64) floor (x), (gint64) floor (y),
      (gint64) ceil (x + width), (gint64) ceil (y + height));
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

void
gst_cufft_regions_set_types (GstCufftRegions *regions, gchar *types)
{
  if (!remember (&regions->types, types))
    return;
  g_strfreev (regions->wanted);
  regions->wanted = types ? g_strsplit (types, ",", -1) : NULL;
  for (gchar **name = regions->wanted; name && *name; name++)
    g_strstrip (*name);
  regions->last_type = 0;
  regions->wants_last_type = !types;
}

static gboolean
is_wanted (const GstCufftRegions *regions, GQuark type)
{
  for (gchar **name = regions->wanted; type && name && *name; name++) {
    if (g_ascii_strcasecmp (*name, g_quark_to_string (type)) == 0)
      return TRUE;
  }
  return !regions->wanted;
}

static inline void
add_found (gpointer data, GQuark type, gint64 x, gint64 y, gint64 width, gint64 height)
{
  GstCufftRegions *regions = data;
  const GcfRect rect = rect_between (x, y, x + width, y + height);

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

static void
drop_stale (GstCufftRegions *regions, guint hold_frames)
{
  const guint n_frames = regions->counts->len - MIN (hold_frames, regions->counts->len);
  guint n_stale = 0;

  for (guint i = 0; i < n_frames; i++)
    n_stale += g_array_index (regions->counts, guint, i);
  if (n_frames > 0)
    g_array_remove_range (regions->counts, 0, n_frames);
  if (n_stale > 0)
    g_array_remove_range (regions->found, 0, n_stale);
}

static gboolean
add_frame (GstCufftRegions *regions, GstBuffer *buffer, GError **error)
{
  const guint n_held = regions->n_found = regions->found->len;
  const gboolean ok = find_in_metas (regions, buffer, error);
  const guint count = regions->n_found - n_held;

  g_array_set_size (regions->found, regions->n_found);
  g_array_append_val (regions->counts, count);
  return ok;
}

const GArray *
gst_cufft_regions_collect (GstCufftRegions *regions, GstBuffer *buffer,
    const GstCufftPicture *picture, guint hold_frames, GError **error)
{
  GArray *found = regions->found, *fixed = regions->fixed, *all = regions->all;

  drop_stale (regions, hold_frames);
  if (!add_frame (regions, buffer, error))
    return NULL;
  if ((found->len == 0 || fixed->len == 0) && picture->box.x == 0 && picture->box.y == 0)
    return found->len > 0 ? found : fixed;

  g_array_set_size (all, fixed->len + found->len);
  for (guint i = 0; i < all->len; i++) {
    GcfRect rect = i < fixed->len ? g_array_index (fixed, GcfRect, i)
                                  : g_array_index (found, GcfRect, i - fixed->len);

    rect.x -= picture->box.x;
    rect.y -= picture->box.y;
    g_array_index (all, GcfRect, i) = rect;
  }
  return all;
}

void
gst_cufft_regions_forget (GstCufftRegions *regions)
{
  g_array_set_size (regions->found, 0);
  g_array_set_size (regions->counts, 0);
}
