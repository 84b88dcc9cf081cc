/* Process-wide choices about GStreamer's video decoders. */
#pragma once

#include <glib.h>

/* Has decodebin try hardware first, and starts to listen for damage. */
void decoders_init (void);

/* The first damage that a decoder has papered over, in its words; or NULL. */
const gchar *decoders_get_damage (void);
