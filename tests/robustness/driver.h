/* The CUDA driver, used as an application that embeds the plugin would use it. It is loaded at run
 * time, so the tests build and start without it. Call these only once a device has answered. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Bytes in use on the first device, by any process. Leaves the current context as it was. */
gint64 driver_used_bytes (void);

/* Allocates all of the first device's memory. Unreferencing the array gives it back. */
GArray *driver_take_all_memory (void);

gint driver_count_devices (void);

/* A context of the application's own on the last device, current on this thread until freed. */
gpointer driver_context_new (void);
void driver_context_free (gpointer context);

/* This thread's current context, or NULL. */
gpointer driver_current_context (void);

G_END_DECLS
