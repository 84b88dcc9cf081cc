/* Host memory as a back end can reach it, for the length of some calls. A back end that works in
 * host memory gets it as it is, so that AddressSanitizer sees any step outside. Others get copies
 * between guard bytes. */
#pragma once

#include "tests/backends/scene.h"

/* Calls an entry of the back end's table, and fails the test with its error. */
#define CALL(backend, func, ...) \
  G_STMT_START \
  { \
    g_autoptr (GError) call_error = NULL; \
    (backend)->funcs->func (backend, __VA_ARGS__, &call_error); \
    g_assert_no_error (call_error); \
  } \
  G_STMT_END

typedef enum {
  MIRROR_READ,
  MIRROR_WRITE, /* and read */
} MirrorAccess;

typedef struct Mirror Mirror;

Mirror *mirror_new (GcfBackend *backend);

/* Call it after all that is to be mirrored, and before the back end is. */
void mirror_send (Mirror *mirror);

/* Brings back what may have been written, and fails the test if anything else was. */
void mirror_finish (Mirror *mirror);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Mirror, mirror_finish)

/* The results are valid until mirror_finish(). */
gpointer mirror_bytes (Mirror *mirror, gpointer host, gsize size, MirrorAccess access);
GcfRaster mirror_raster (Mirror *mirror, const GcfRaster *raster, MirrorAccess access);
GcfImage mirror_image (Mirror *mirror, const GcfImage *image, MirrorAccess access);

/* The scene's pixels with @target, which may be NULL. */
GcfPixels mirror_pixels (Mirror *mirror, const Scene *scene, const GcfPlanes *target);

/* A block of the back end's own. Ends the program if there is none. */
GcfBlock *new_block (GcfBackend *backend, gsize size);
