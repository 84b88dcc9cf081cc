#include "tests/support/plans.h"

#include <gst/gst.h>

static gint counting, n_plans;

static void
count_plans (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer data)
{
  if (!g_atomic_int_get (&counting))
    gst_debug_log_default (category, level, file, function, line, object, message, NULL);
  else if (strstr (gst_debug_message_get (message), " chose "))
    g_atomic_int_inc (&n_plans);
}

void
plans_start_counting (void)
{
  g_atomic_int_set (&n_plans, 0);
  g_atomic_int_set (&counting, TRUE);

  /* Once only, since GStreamer leaks its list of these whenever that changes. */
  if (gst_debug_remove_log_function (gst_debug_log_default) > 0)
    gst_debug_add_log_function (count_plans, NULL, NULL);
  gst_debug_set_threshold_for_name ("cufft", GST_LEVEL_INFO);
}

void
plans_stop_counting (void)
{
  gst_debug_unset_threshold_for_name ("cufft");
  g_atomic_int_set (&counting, FALSE);
}

gint
plans_count (void)
{
  return g_atomic_int_get (&n_plans);
}
