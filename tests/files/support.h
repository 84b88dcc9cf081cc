/* What the tests of kernel files share. */
#pragma once

#include "lib/error.h"
#include "lib/files/load.h"

/* Starts GTest and makes the temporary folder. */
void files_test_init (int *argc, char ***argv);

/* Runs the tests, and removes the folder. */
int files_test_run (void);

/* The path of @name in the temporary folder. It stays valid until the tests end. */
const gchar *temporary_path (const gchar *name);

/* Writes a file whose name says nothing of its format, and returns its path. */
const gchar *write_bytes (gconstpointer bytes, gssize size);

/* The values alone, as a new reference, or NULL. */
GcfTaps *load_file (const gchar *path, GError **error);
GcfTaps *load_text (const gchar *text, GError **error);
GPtrArray *load_file_slices (const gchar *path, GError **error);
GPtrArray *load_text_slices (const gchar *text, GError **error);

/* A value below 251 that differs between neighbours along every axis. */
guint pattern (guint layer, guint y, guint x);

typedef struct {
  gint width, height, n_planes;
  gint n_slices;         /* 0 loads the file as a 2-D kernel */
  gdouble scale, offset; /* each value is offset + scale * pattern (slice * n_planes + plane) */
  gboolean has_alpha;    /* so it is loaded as a picture, whose colours that leaves alone */
} Expected;

void assert_loads (const gchar *path, Expected expected);

/* Loads @path, which must be good. */
GcfLoaded *load_as (const gchar *path, GcfLoadAs as);

/* @error has @code, and a message in UTF-8 that contains @words. */
void assert_message (const GError *error, GcfError code, const gchar *words);

/* Loading fails so, with a message that also names the file. */
void assert_refused (const gchar *path, GcfError code, const gchar *words);

/* A file that claims 10^6 x 10^6 is refused within a second, in 4 GiB of address space. */
void assert_huge_refused (const gchar *path);

/* Cut short by @spare bytes or more, the file is refused, and nothing is printed. */
void assert_truncations_refused (const gchar *path, gsize spare);
