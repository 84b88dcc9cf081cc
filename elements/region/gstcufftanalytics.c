#include "elements/region/gstcufftanalytics.h"

#include "lib/error.h"

#include <gmodule.h>

#define LIBRARY "libgstanalytics-1.0.so.0"
#define ANY_RELATION G_MAXINT

/* A GstAnalyticsMtd. */
typedef struct {
  guint id;
  GstMeta *meta;
} Object;

typedef struct {
  guintptr (*get_kind) (void);
  gboolean (*iterate) (GstMeta *meta, gpointer *state, guintptr kind, Object *object);
  gboolean (*get_location) (
      const Object *object, gint *x, gint *y, gint *width, gint *height, gfloat *confidence);
  GQuark (*get_type) (const Object *object);
  gboolean (*iterate_related) (
      GstMeta *meta, guint id, gint relations, guintptr kind, gpointer *state, Object *related);

  /* NULL before 1.26. */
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
      find (module, "relation_meta_get_direct_related", &it->iterate_related);

  if (ok && find (module, "segmentation_mtd_get_mask", &it->get_mask))
    find (module, "segmentation_mtd_get_mtd_type", &it->get_mask_kind);
  return ok ? it : NULL;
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
  static GOnce once = G_ONCE_INIT;
  static Library functions;
  gpointer state = NULL;
  Object object;

  if (!g_str_equal (g_type_name (meta->info->api), "GstAnalyticsRelationMetaAPI"))
    return TRUE;

  const Library *library = g_once (&once, open_library, &functions);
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
