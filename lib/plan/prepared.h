/* Taps in the form that a back end reads, shared by all the engines of a process.
 * An entry lasts only while some engine uses it. Thread-safe. */
#pragma once

#include "lib/device/backend.h"

typedef struct GcfPrepared GcfPrepared;

/* A new use of single-plane @taps as @backend prepares them for @route, or transforms them for
 * @transform. NULL if it fails. Only between its begin() and end(). */
GcfPrepared *gcf_prepared_for_route (
    GcfBackend *backend, GcfTaps *taps, const GcfRoute *route, GError **error);
GcfPrepared *gcf_prepared_for_transform (
    GcfBackend *backend, GcfTaps *taps, const GcfTransform *transform, GError **error);

/* Valid until the use ends. */
GcfBlock *gcf_prepared_get_block (const GcfPrepared *prepared);

/* Ends a use. The device must have finished the user's work on it. */
void gcf_prepared_release (GcfPrepared *prepared);
