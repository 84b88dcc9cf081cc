#include "lib/error.h"

GQuark
gcf_error_quark (void)
{
  return g_quark_from_static_string ("gcf-error");
}
