/* Checks that explain themselves and let the test go on, so that one run shows every failure. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Unless @holds, fails the running test with the message. Returns @holds. */
gboolean expect (gboolean holds, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Expects @text, which may be NULL, to hold @words in any case. */
gboolean expect_mention (const gchar *text, const gchar *words);

G_END_DECLS
