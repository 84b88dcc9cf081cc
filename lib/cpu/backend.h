/* The back end that needs no GPU. */
#pragma once

#include "lib/device/backend.h"

/* @n_threads of 0 is one a core. Free with funcs->free(). Returns NULL if threads cannot start. */
GcfBackend *gcf_cpu_backend_new (guint n_threads, GError **error);

/* For the instruction set that such a back end would use. */
GcfCode *gcf_cpu_find_code (const GcfFunction *function);
