#include "lib/error.h"

#include <gio/gio.h>

GQuark
gcf_error_quark (void)
{
  return g_quark_from_static_string ("gcf-error");
}

gboolean
gcf_may_continue (GError **error)
{
  return !g_cancellable_set_error_if_cancelled (g_cancellable_get_current (), error);
}
