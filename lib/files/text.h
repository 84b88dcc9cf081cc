/* Kernels written as text. */
#pragma once

#include "lib/files/reader.h"

G_BEGIN_DECLS

/* Parses the @size bytes of @text, which a NUL follows. @typed text comes from a property rather
 * than a file. Returns as a GcfReader does. */
GPtrArray *gcf_parse_text (const gchar *text, gsize size, gboolean typed, GError **error);

GcfReader gcf_read_text;

G_END_DECLS
