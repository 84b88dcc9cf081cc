/* Kernels written as text. */
#pragma once

#include "lib/files/reader.h"

/* Parses the @size bytes of @text, which a NUL follows, and spoils them. It may have been
 * @typed into a property. Returns as a GcfReader does. */
GPtrArray *gcf_parse_text (gchar *text, gsize size, gboolean typed, GError **error);
