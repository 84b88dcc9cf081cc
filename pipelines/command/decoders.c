#include "decoders.h"

#include <gst/gst.h>
#include <string.h>

static gchar *damage;

/* FFmpeg's decoders conceal damage and tell only the log, along with much that is harmless. */
static void
hear_damage (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer data)
{
  static const gchar *const signs[] = { "error while decoding MB", "Invalid NAL unit size",
    "Error splitting the input", "outside the valid range", "Error parsing NAL unit", "damaged",
    "Error at MB", "slice mismatch", "CRC mismatch" };

  if (level != GST_LEVEL_ERROR || !g_str_equal (gst_debug_category_get_name (category), "libav"))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (signs); i++) {
    if (strstr (gst_debug_message_get (message), signs[i]) && g_once_init_enter (&damage))
      g_once_init_leave (&damage, g_strdup (gst_debug_message_get (message)));
  }
}

static void
prefer_hardware (void)
{
  GList *decoders = gst_element_factory_list_get_elements (GST_ELEMENT_FACTORY_TYPE_DECODER |
          GST_ELEMENT_FACTORY_TYPE_HARDWARE | GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO,
      GST_RANK_MARGINAL);

  for (GList *item = decoders; item; item = item->next) {
    guint rank = gst_plugin_feature_get_rank (item->data);

    gst_plugin_feature_set_rank (item->data, MIN (rank, G_MAXINT / 2) + GST_RANK_PRIMARY);
  }
  gst_plugin_feature_list_free (decoders);
}

void
decoders_init (void)
{
  const gchar *wanted = g_getenv ("GST_DEBUG");

  if (!wanted)
    gst_debug_remove_log_function (gst_debug_log_default);
  if (!wanted || !strstr (wanted, "libav"))
    gst_debug_set_threshold_for_name ("libav", GST_LEVEL_ERROR);
  gst_debug_add_log_function (hear_damage, NULL, NULL);
  prefer_hardware ();
}

const gchar *
decoders_get_damage (void)
{
  return g_atomic_pointer_get (&damage);
}
