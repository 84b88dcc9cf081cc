#include "elements/base/gstcufftanalytics.h"

#include "lib/error.h"

#include <gmodule.h>

#define LIBRARY "libgstanalytics-1.0.so.0"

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
} Library;

static gpointer
open_library (gpointer data)
{
  GModule *module = g_module_open (LIBRARY, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  Library *it = data;
  const gboolean ok = module &&
      g_module_symbol (module, "gst_analytics_od_mtd_get_mtd_type", (gpointer *) &it->get_kind) &&
      g_module_symbol (module, "gst_analytics_relation_meta_iterate", (gpointer *) &it->iterate) &&
      g_module_symbol (
          module, "gst_analytics_od_mtd_get_location", (gpointer *) &it->get_location) &&
      g_module_symbol (module, "gst_analytics_od_mtd_get_obj_type", (gpointer *) &it->get_type);

  return ok ? it : NULL;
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
  return TRUE;
}
