#include "tests/backends/run.h"

#include "lib/cpu/backend.h"
#include "lib/cuda/backend.h"

typedef struct {
  const gchar *path, *variable, *value;
  const gchar *title; /* how the back end's description must start */
} Target;

static const Target targets[] = {
  { "/cpu/baseline", "GST_CUFFT_CPU_ISA", "baseline", "" },
  { "/cpu/avx2", "GST_CUFFT_CPU_ISA", "avx2", "AVX2" },
  { "/cpu/avx512", "GST_CUFFT_CPU_ISA", "avx512", "AVX-512" },
  { "/cuda/all-shared", "GST_CUFFT_SHARED_KIB", "1024", "" },
  { "/cuda/64-kib", "GST_CUFFT_SHARED_KIB", "64", "" },
};

typedef struct {
  const Target *target;
  BackendTest test;
  gconstpointer data;
} Case;

static GcfBackend *
open_backend (const Target *target)
{
  /* Never freed: without it, each test would make the CUDA context anew. */
  static GcfBackend *idle;
  const GcfCudaParams params = { 0 };
  g_autoptr (GError) error = NULL;
  GcfBackend *backend = NULL;

  g_setenv (target->variable, target->value, TRUE);
  if (g_str_has_prefix (target->path, "/cpu")) {
    backend = gcf_cpu_backend_new (2, &error);
  } else if (gcf_cuda_probe (0, NULL)) {
    idle = idle ? idle : gcf_cuda_backend_new (&params, NULL);
    backend = gcf_cuda_backend_new (&params, &error);
  } else {
    g_test_skip ("No GPU answers.");
  }
  g_assert_no_error (error);
  return backend;
}

static void
run_case (gconstpointer data)
{
  const Case *test = data;
  GcfBackend *backend = open_backend (test->target);

  if (!backend)
    return;
  CALL (backend, begin, "test", FALSE);
  if (g_str_has_prefix (backend->device, test->target->title))
    test->test (backend, test->data);
  else
    g_test_skip_printf ("This processor has no %s.", test->target->title);
  backend->funcs->end (backend);
  backend->funcs->free (backend);
}

void
add_for_backends (const gchar *name, BackendTest test, gconstpointer data)
{
  /* GLib would not free the data of a test that it leaves out. */
  static Case cases[256], *next = cases;

  for (gsize i = 0; i < G_N_ELEMENTS (targets); i++) {
    g_autofree gchar *path = g_strconcat (targets[i].path, "/", name, NULL);

    g_assert (next < cases + G_N_ELEMENTS (cases));
    *next = (Case){ &targets[i], test, data };
    g_test_add_data_func (path, next++, run_case);
  }
}

GArray *
list_routes (GcfBackend *backend, const Scene *scene, const GcfGroup *group, gboolean unpacks,
    gboolean packs)
{
  const GcfLevels *levels = &scene->pixels.levels;
  const GcfEnds ends = { &scene->pixels.layout, unpacks, packs, packs && levels->dither,
    packs ? fabsf (levels->gain) : INFINITY };
  GArray *routes = g_array_new (FALSE, FALSE, sizeof (GcfRoute));

  backend->funcs->list_routes (backend, &ends, group, routes);
  return routes;
}

void
take_route (GcfBackend *backend, GcfGroup *group, const GcfRoute *route)
{
  group->route = *route;
  for (gint i = 0; i < group->n_channels; i++) {
    g_autoptr (GError) error = NULL;

    g_clear_pointer (&group->prepared[i], gcf_block_unref);
    group->prepared[i] = i > 0 && group->taps[i] == group->taps[i - 1]
        ? gcf_block_ref (group->prepared[i - 1])
        : backend->funcs->prepare (backend, route, group->taps[i], &error);
    if (error)
      g_error ("%s", error->message);
  }
}

void
run_convolve (GcfBackend *backend, const Scene *scene, const GcfImage *input,
    const GcfImage *output, const GcfPlanes *target)
{
  g_autoptr (Mirror) mirror = mirror_new (backend);
  const GcfImage from = input ? mirror_image (mirror, input, MIRROR_READ) : (GcfImage){ 0 };
  const GcfImage to = output ? mirror_image (mirror, output, MIRROR_WRITE) : (GcfImage){ 0 };
  const GcfConvolution convolution = { mirror_pixels (mirror, scene, target), input ? &from : NULL,
    output ? &to : NULL, scene->n_groups, scene->groups };

  mirror_send (mirror);
  CALL (backend, convolve, &convolution);
}

void
run_unpack (GcfBackend *backend, const Scene *scene, const GcfImage *output)
{
  g_autoptr (Mirror) mirror = mirror_new (backend);
  const GcfPixels pixels = mirror_pixels (mirror, scene, NULL);
  const GcfImage image = mirror_image (mirror, output, MIRROR_WRITE);

  mirror_send (mirror);
  CALL (backend, unpack, &pixels, &image);
}

void
run_pack (GcfBackend *backend, const Scene *scene, const GcfImage *input, const GcfPlanes *target)
{
  g_autoptr (Mirror) mirror = mirror_new (backend);
  const GcfPixels pixels = mirror_pixels (mirror, scene, target);
  const GcfImage image = mirror_image (mirror, input, MIRROR_READ);

  mirror_send (mirror);
  CALL (backend, pack, &pixels, &image);
}

GcfBlock *
run_forward (GcfBackend *backend, Scene *scene, gint channel, const GcfTransform *transform)
{
  const gboolean direct = backend->funcs->reads_pixels (&scene->pixels.layout);
  g_autoptr (Mirror) mirror = mirror_new (backend);
  const GcfPixels pixels = mirror_pixels (mirror, scene, NULL);
  GcfBlock *spectrum = new_block (backend, 2 * gcf_transform_bins (transform) * sizeof (gfloat));
  GcfImage image;

  if (!direct) {
    image = scene_new_floats (scene);
    run_unpack (backend, scene, &image);
    image = mirror_image (mirror, &image, MIRROR_READ);
  }
  mirror_send (mirror);
  CALL (backend, forward, &pixels, direct ? NULL : &image, channel, transform, spectrum->data);
  return spectrum;
}

/* It sums two equal terms, so that the product's loop over them is tried too. */
static void
convolve_by_spectra (GcfBackend *backend, Scene *scene, gint channel, const GcfTaps *taps,
    const GcfTransform *transform, const GcfRaster *output)
{
  g_autoptr (GcfBlock) spectrum = run_forward (backend, scene, channel, transform);
  g_autoptr (GcfBlock) kernel = backend->funcs->transform_taps (backend, taps, transform, NULL);
  g_autoptr (GcfBlock) sum = new_block (backend, spectrum->size);
  g_autoptr (GcfBlock) padded =
      new_block (backend, sizeof (gfloat) * transform->width * transform->height);
  g_autofree gfloat *values = g_malloc0 (padded->size);

  g_assert (kernel);

  const gfloat *spectra[] = { spectrum->data, spectrum->data };
  const gfloat *kernels[] = { kernel->data, kernel->data };

  CALL (backend, multiply, sum->data, spectra, kernels, 2, gcf_transform_bins (transform));
  CALL (backend, inverse, transform, sum->data, padded->data);
  CALL (backend, read, values, padded->data, padded->size);
  for (gint y = 0; y < output->height; y++) {
    for (gint x = 0; x < output->width; x++)
      gcf_raster_row (output, y)[x] =
          values[y * transform->width + x] / (2 * gcf_transform_gain (transform));
  }
}

void
run_staged (
    GcfBackend *backend, Scene *scene, GcfAxes axes, gboolean circular, const GcfImage *output)
{
  GcfGeometry geometry;

  g_assert_true (gcf_geometry_init (&geometry, &scene->pixels.layout, axes, circular, &scene->reach,
      backend->funcs->fast_length, NULL));
  for (const GcfGroup *group = scene->groups; group < scene->groups + scene->n_groups; group++) {
    for (gint i = 0; i < group->n_channels; i++) {
      const gint channel = group->channels[i];

      convolve_by_spectra (backend, scene, channel, group->taps[i], &geometry.channels[channel],
          &output->rasters[channel]);
    }
  }
}
