#include "tests/backends/mirror.h"

#define GUARD_BYTES 256
#define GUARD 0xff /* as a float, NaN */

#define ARENA_BYTES (64 << 20)

typedef struct {
  gpointer host;
  gsize offset, size;
} Result;

/* Everything crosses in one piece, since each wait for a busy GPU may take milliseconds. */
struct Mirror {
  GcfBackend *backend;
  GcfBlock *arena; /* NULL if the back end works in host memory */
  GByteArray *bytes;
  GArray *results;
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
  const Mirror mirror = { backend, backend->funcs->bus ? new_block (backend, ARENA_BYTES) : NULL,
    g_byte_array_new (), g_array_new (FALSE, FALSE, sizeof (Result)) };

  return g_memdup2 (&mirror, sizeof mirror);
}

static gpointer
copy_over (Mirror *mirror, gpointer host, gsize size, gsize skew, MirrorAccess access)
{
  if (!mirror->arena)
    return host;

  const gsize start = mirror->bytes->len;
  const Result result = { host, start + GUARD_BYTES + skew, size };
  const gsize end = ((result.offset + size) / GUARD_BYTES + 2) * GUARD_BYTES;

  g_assert (end <= ARENA_BYTES);
  g_byte_array_set_size (mirror->bytes, end);
  memset (mirror->bytes->data + start, GUARD, end - start);
  memcpy (mirror->bytes->data + result.offset, host, size);
  if (access == MIRROR_WRITE)
    g_array_append_val (mirror->results, result);
  return (guint8 *) mirror->arena->data + result.offset;
}

void
mirror_send (Mirror *mirror)
{
  if (mirror->arena)
    CALL (mirror->backend, write, mirror->arena->data, mirror->bytes->data, mirror->bytes->len);
}

static void
fetch_results (Mirror *mirror)
{
  guint8 *before = mirror->bytes->data;
  g_autofree guint8 *after = g_malloc0 (mirror->bytes->len);

  CALL (mirror->backend, read, after, mirror->arena->data, mirror->bytes->len);
  for (guint i = 0; i < mirror->results->len; i++) {
    const Result *result = &g_array_index (mirror->results, Result, i);

    memcpy (result->host, after + result->offset, result->size);
    memcpy (before + result->offset, after + result->offset, result->size);
  }
  if (memcmp (before, after, mirror->bytes->len) != 0) {
    g_test_message ("The back end wrote outside its outputs.");
    g_test_fail ();
  }
}

void
mirror_finish (Mirror *mirror)
{
  if (mirror->arena) {
    fetch_results (mirror);
    gcf_block_unref (mirror->arena);
  }
  g_byte_array_unref (mirror->bytes);
  g_array_unref (mirror->results);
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
