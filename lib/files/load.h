/* Kernels from files and from typed text. docs/kernels.md describes what each format may hold.
 *
 * Values are returned as stored, anchored at size / 2. Every function returns a new reference, or
 * NULL with an error that names the file, the line where there is one, and the cause. All may be
 * called from any thread. */
#pragma once

#include "lib/kernel/taps.h"

G_BEGIN_DECLS

/* One kernel, of one plane or three. The format is told by content, never by name. */
GcfTaps *gcf_load_file (const gchar *path, GError **error);

/* One kernel from text such as "1 2 1; 2 4 2; 1 2 1". */
GcfTaps *gcf_load_text (const gchar *text, GError **error);

/* A 3-D kernel, as an array that owns one GcfTaps a time slice, all of one size. A 2-D kernel is
 * one slice. In text, "|" separates slices. */
GPtrArray *gcf_load_file_slices (const gchar *path, GError **error);
GPtrArray *gcf_load_text_slices (const gchar *text, GError **error);

G_END_DECLS
