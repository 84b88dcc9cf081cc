#include "elements/common/gstcufftanalytics.h"

#include "lib/error.h"

#include <gmodule.h>

#define LIBRARY "libgstanalytics-1.0.so.0"
#define ANY_RELATION G_MAXINT

/* A GstAnalyticsMtd. */
typedef struct {
  guint id;
  GstMeta *meta;
} Object;

/* How the data of a detection and of a mask begin. The library has no call that moves them. */
typedef struct {
  GQuark type;
  GstVideoRectangle box;
  gfloat angle; /* from 1.26 */
} BoxData;

typedef struct {
  gint type;
  GstBuffer *pixels;
  GstVideoRectangle box;
} MaskData;

typedef struct {
  guintptr (*get_kind) (void);
  gboolean (*iterate) (GstMeta *meta, gpointer *state, guintptr kind, Object *object);
  gboolean (*get_location) (
      const Object *object, gint *x, gint *y, gint *width, gint *height, gfloat *confidence);
  GQuark (*get_type) (const Object *object);
  gboolean (*iterate_related) (
      GstMeta *meta, guint id, gint relations, guintptr kind, gpointer *state, Object *related);
  gpointer (*get_data) (GstMeta *meta, guint id);

  /* NULL before 1.26. */
  gboolean (*get_oriented_location) (const Object *object, gint *x, gint *y, gint *width,
      gint *height, gfloat *angle, gfloat *confidence);
  guintptr (*get_mask_kind) (void);
  GstBuffer *(*get_mask) (const Object *mask, gint *x, gint *y, guint *width, guint *height);
} Library;

static gboolean
find (GModule *module, const gchar *name, gpointer function)
{
  g_autofree gchar *symbol = g_strconcat ("gst_analytics_", name, NULL);

  return g_module_symbol (module, symbol, function);
}

static gpointer
open_library (gpointer data)
{
  GModule *module = g_module_open (LIBRARY, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  Library *it = data;
  const gboolean ok = module && find (module, "od_mtd_get_mtd_type", &it->get_kind) &&
      find (module, "relation_meta_iterate", &it->iterate) &&
      find (module, "od_mtd_get_location", &it->get_location) &&
      find (module, "od_mtd_get_obj_type", &it->get_type) &&
      find (module, "relation_meta_get_mtd_data", &it->get_data) &&
      find (module, "relation_meta_get_direct_related", &it->iterate_related);

  if (ok)
    find (module, "od_mtd_get_oriented_location", &it->get_oriented_location);
  if (ok && find (module, "segmentation_mtd_get_mask", &it->get_mask))
    find (module, "segmentation_mtd_get_mtd_type", &it->get_mask_kind);
  return ok ? it : NULL;
}

/* NULL if there is none. */
static const Library *
get_library (void)
{
  static GOnce once = G_ONCE_INIT;
  static Library functions;

  return g_once (&once, open_library, &functions);
}

static gboolean
is_analytics (const GstMeta *meta)
{
  return g_str_equal (g_type_name (meta->info->api), "GstAnalyticsRelationMetaAPI");
}

/* A relation may be stated from either side. */
static gboolean
belongs_to_box (const Library *library, const Object *mask)
{
  gpointer state = NULL;
  Object box, related;

  if (library->iterate_related (
          mask->meta, mask->id, ANY_RELATION, library->get_kind (), NULL, &box))
    return TRUE;
  while (library->iterate (mask->meta, &state, library->get_kind (), &box)) {
    for (gpointer inner = NULL; library->iterate_related (
             mask->meta, box.id, ANY_RELATION, library->get_mask_kind (), &inner, &related);) {
      if (related.id == mask->id)
        return TRUE;
    }
  }
  return FALSE;
}

static void
foreach_mask (const Library *library, GstMeta *meta, GstCufftDetectionFunc func, gpointer data)
{
  Object mask;

  for (gpointer state = NULL; library->iterate (meta, &state, library->get_mask_kind (), &mask);) {
    gint x, y;
    guint width, height;
    g_autoptr (GstBuffer) pixels = library->get_mask (&mask, &x, &y, &width, &height);

    if (pixels && !belongs_to_box (library, &mask))
      func (data, 0, x, y, width, height);
  }
}

gboolean
gst_cufft_analytics_foreach (
    GstMeta *meta, GstCufftDetectionFunc func, gpointer data, GError **error)
{
  gpointer state = NULL;
  Object object;

  if (!is_analytics (meta))
    return TRUE;

  const Library *library = get_library ();
  if (!library) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "These frames have analytics metas, which cannot be read without " LIBRARY
        ". Install it, or set roi-types to empty text to ignore all detections.");
    return FALSE;
  }
  while (library->iterate (meta, &state, library->get_kind (), &object)) {
    gint x, y, width, height;
    gfloat confidence;

    if (library->get_location (&object, &x, &y, &width, &height, &confidence))
      func (data, library->get_type (&object), x, y, width, height);
  }
  if (library->get_mask_kind)
    foreach_mask (library, meta, func, data);
  return TRUE;
}

/* Each fails unless the data is what the library's own calls say. */

static gboolean
move_boxes (const Library *library, GstMeta *meta, GstCufftMoveFunc func, gpointer data)
{
  Object object;

  for (gpointer state = NULL; library->iterate (meta, &state, library->get_kind (), &object);) {
    BoxData *stored = library->get_data (meta, object.id);
    GstVideoRectangle bounds;
    gfloat angle = 0, confidence;

    if (!stored || stored->type != library->get_type (&object) ||
        !library->get_location (&object, &bounds.x, &bounds.y, &bounds.w, &bounds.h, &confidence))
      return FALSE;

    GstVideoRectangle box = bounds;
    if (library->get_oriented_location)
      library->get_oriented_location (&object, &box.x, &box.y, &box.w, &box.h, &angle, &confidence);
    if (memcmp (&stored->box, &box, sizeof box) != 0 || (angle != 0 && stored->angle != angle))
      return FALSE;
    if (angle != 0)
      stored->angle = 0;
    stored->box = bounds;
    func (data, &stored->box);
  }
  return TRUE;
}

static gboolean
move_masks (const Library *library, GstMeta *meta, GstCufftMoveFunc func, gpointer data)
{
  Object mask;

  for (gpointer state = NULL; library->iterate (meta, &state, library->get_mask_kind (), &mask);) {
    MaskData *stored = library->get_data (meta, mask.id);
    gint x, y;
    guint width, height;
    g_autoptr (GstBuffer) pixels = library->get_mask (&mask, &x, &y, &width, &height);

    if (!stored || stored->pixels != pixels || stored->box.x != x || stored->box.y != y)
      return FALSE;
    func (data, &stored->box);
  }
  return TRUE;
}

gboolean
gst_cufft_analytics_move (GstMeta *meta, GstCufftMoveFunc func, gpointer data, GError **error)
{
  if (!is_analytics (meta))
    return TRUE;

  const Library *library = get_library ();
  if (library && move_boxes (library, meta, func, data) &&
      (!library->get_mask_kind || move_masks (library, meta, func, data)))
    return TRUE;
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "These frames have analytics metas, which cannot be moved with the picture because " LIBRARY
      " is missing or of an unknown version. Put the detector after this element.");
  return FALSE;
}
