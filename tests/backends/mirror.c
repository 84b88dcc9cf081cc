#include "tests/backends/mirror.h"

#define GUARD_BYTES 256
#define GUARD 0xff /* as a float, NaN */

typedef struct {
  gpointer host;
  gsize offset, size;
  MirrorAccess access;
  GcfBlock *block;
} Copy;

struct Mirror {
  GcfBackend *backend;
  GArray *copies;
};

GcfBlock *
new_block (GcfBackend *backend, gsize size)
{
  g_autoptr (GError) error = NULL;
  GcfBlock *block = backend->funcs->alloc (backend, size, &error);

  if (!block)
    g_error ("%s", error->message);
  return block;
}

Mirror *
mirror_new (GcfBackend *backend)
{
  const Mirror mirror = { backend, g_array_new (FALSE, FALSE, sizeof (Copy)) };

  return g_memdup2 (&mirror, sizeof mirror);
}

static gpointer
copy_over (Mirror *mirror, gpointer host, gsize size, gsize skew, MirrorAccess access)
{
  if (!mirror->backend->funcs->bus)
    return host;

  /* Few sizes, so that the pool can reuse its blocks. */
  const gsize offset = GUARD_BYTES + skew, total = offset + size + GUARD_BYTES;
  const Copy copy = { host, offset, size, access,
    new_block (mirror->backend, (gsize) 1 << g_bit_storage (total)) };
  g_autofree guint8 *bytes = memset (g_malloc (total), GUARD, total);

  memcpy (bytes + offset, host, size);
  CALL (mirror->backend, write, copy.block->data, bytes, total);
  g_array_append_val (mirror->copies, copy);
  return (guint8 *) copy.block->data + offset;
}

static void
copy_back (GcfBackend *backend, const Copy *copy)
{
  const gsize end = copy->offset + copy->size;
  g_autofree guint8 *bytes = g_malloc0 (end + GUARD_BYTES);
  guint8 guard[GUARD_BYTES];

  memset (guard, GUARD, sizeof guard);
  CALL (backend, read, bytes, copy->block->data, end + GUARD_BYTES);
  memcpy (copy->host, bytes + copy->offset, copy->size);
  if (memcmp (bytes + copy->offset - GUARD_BYTES, guard, GUARD_BYTES) != 0 ||
      memcmp (bytes + end, guard, GUARD_BYTES) != 0) {
    g_test_message ("The back end wrote outside a buffer of %zu bytes.", copy->size);
    g_test_fail ();
  }
}

void
mirror_finish (Mirror *mirror)
{
  for (guint i = 0; i < mirror->copies->len; i++) {
    const Copy *copy = &g_array_index (mirror->copies, Copy, i);

    if (copy->access == MIRROR_WRITE)
      copy_back (mirror->backend, copy);
    gcf_block_unref (copy->block);
  }
  g_array_unref (mirror->copies);
  g_free (mirror);
}

gpointer
mirror_bytes (Mirror *mirror, gpointer host, gsize size, MirrorAccess access)
{
  return copy_over (mirror, host, size, 0, access);
}

GcfRaster
mirror_raster (Mirror *mirror, const GcfRaster *raster, MirrorAccess access)
{
  GcfRaster copy = *raster;

  copy.data = mirror_bytes (mirror, copy.data, sizeof (gfloat) * copy.pitch * copy.height, access);
  return copy;
}

GcfImage
mirror_image (Mirror *mirror, const GcfImage *image, MirrorAccess access)
{
  GcfImage copy = *image;

  for (gint i = 0; i < image->n_rasters; i++)
    copy.rasters[i] = mirror_raster (mirror, &image->rasters[i], access);
  return copy;
}

GcfPixels
mirror_pixels (Mirror *mirror, const Scene *scene, const GcfPlanes *target)
{
  GcfPixels pixels = scene->pixels;

  pixels.target = target ? *target : (GcfPlanes){ 0 };
  for (gint i = 0; i < pixels.layout.format.n_planes; i++) {
    const gsize size = scene_plane_bytes (scene, i);

    pixels.source.data[i] =
        copy_over (mirror, pixels.source.data[i], size, scene->source_skew, MIRROR_READ);
    if (target)
      pixels.target.data[i] =
          copy_over (mirror, target->data[i], size, scene->target_skew, MIRROR_WRITE);
  }
  return pixels;
}
