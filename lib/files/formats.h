/* Opens a file, tells its format by content, and hands it to that format's reader. */
#pragma once

#include "lib/files/reader.h"

/* Sets the stream and the size of @file for as long as it takes. Returns as a GcfReader does. */
GPtrArray *gcf_read_path (const gchar *path, GcfFile *file, GError **error);
