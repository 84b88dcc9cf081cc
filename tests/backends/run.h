/* Takes a scene through a back end's table. Images and planes are on the host. */
#pragma once

#include "tests/backends/mirror.h"

typedef void (*BackendTest) (GcfBackend *backend, gconstpointer data);

/* Adds @test as /cpu/ISA/@name and /cuda/SHARED-MEMORY/@name. It gets a back end that is open for
 * calls, and is skipped where there is no such. */
void add_for_backends (const gchar *name, BackendTest test, gconstpointer data);

/* A new array of the routes for @group, with pixels or an image at each end. */
GArray *list_routes (GcfBackend *backend, const Scene *scene, const GcfGroup *group,
    gboolean unpacks, gboolean packs);

/* Has @group take @route, and prepares its taps for that. */
void take_route (GcfBackend *backend, GcfGroup *group, const GcfRoute *route);

/* By the groups' routes, from @input or else the scene's pixels, to @output or else @target. */
void run_convolve (GcfBackend *backend, const Scene *scene, const GcfImage *input,
    const GcfImage *output, const GcfPlanes *target);

void run_unpack (GcfBackend *backend, const Scene *scene, const GcfImage *output);
void run_pack (
    GcfBackend *backend, const Scene *scene, const GcfImage *input, const GcfPlanes *target);

/* A new block with the spectrum of one channel. */
GcfBlock *run_forward (
    GcfBackend *backend, Scene *scene, gint channel, const GcfTransform *transform);

/* Convolves by whole spectra. */
void run_staged (
    GcfBackend *backend, Scene *scene, GcfAxes axes, gboolean circular, const GcfImage *output);
