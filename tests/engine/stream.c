#include "tests/engine/stream.h"

#include "lib/jobs/filter/filter.h"
#include "tests/backends/scene.h"

static const GcfBackendFuncs *real;
static GcfBackendFuncs counting;
static Work work;

static void
list_routes (GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  work.surveys++;
  real->list_routes (backend, ends, group, routes);
}

static GcfBlock *
prepare (GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  work.preparations++;
  return real->prepare (backend, route, taps, error);
}

static GcfBlock *
transform_taps (
    GcfBackend *backend, const GcfTaps *taps, const GcfTransform *transform, GError **error)
{
  work.preparations++;
  return real->transform_taps (backend, taps, transform, error);
}

static gboolean
unpack (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error)
{
  work.unpacks++;
  return real->unpack (backend, pixels, image, error);
}

static gboolean
pack (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error)
{
  work.packs++;
  return real->pack (backend, pixels, image, error);
}

static gboolean
convolve (GcfBackend *backend, const GcfConvolution *convolution, GError **error)
{
  work.convolutions++;
  return real->convolve (backend, convolution, error);
}

static gboolean
forward (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, gint channel,
    const GcfTransform *transform, gfloat *spectrum, GError **error)
{
  work.forwards++;
  return real->forward (backend, pixels, image, channel, transform, spectrum, error);
}

static gboolean
multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error)
{
  work.products += n_terms;
  return real->multiply (backend, sum, spectra, kernels, n_terms, n_bins, error);
}

static gboolean
inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum, gfloat *padded,
    GError **error)
{
  work.inverses++;
  return real->inverse (backend, transform, spectrum, padded, error);
}

/* In place of freeing it. */
static void
stop_counting (GcfBackend *backend)
{
  backend->funcs = real;
}

static void
start_counting (GcfBackend *backend)
{
  g_assert (backend->funcs != &counting);
  real = backend->funcs;
  counting = *real;
  counting.free = stop_counting;
  counting.list_routes = list_routes;
  counting.prepare = prepare;
  counting.transform_taps = transform_taps;
  counting.unpack = unpack;
  counting.pack = pack;
  counting.convolve = convolve;
  counting.forward = forward;
  counting.multiply = multiply;
  counting.inverse = inverse;
  backend->funcs = &counting;
  work = (Work){ 0 };
}

static GcfPlanes
allocate_planes (const Stream *stream)
{
  GcfPlanes planes = { { g_malloc0 (stream->size) } };

  for (gint i = 0; i < stream->format.n_planes; i++) {
    planes.stride[i] = stream->format.row_bytes[i];
    if (i > 0)
      planes.data[i] = planes.data[i - 1] + planes.stride[i - 1] * stream->format.rows[i - 1];
  }
  return planes;
}

Stream *
stream_new (GcfBackend *backend, const gchar *format, gint width, gint height)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  Stream *stream = g_new0 (Stream, 1);

  start_counting (backend);
  stream->engine = gcf_engine_new (backend, NULL);
  stream->params = (GcfForwardParams){ .axes = GCF_AXES_BOTH, .fuse = TRUE };
  stream->levels.gain = 1;
  stream->format = scene_format (format, width, height);
  for (gint i = 0; i < stream->format.n_planes; i++)
    stream->size += (gsize) stream->format.row_bytes[i] * stream->format.rows[i];
  stream->source = allocate_planes (stream);
  stream->target = allocate_planes (stream);
  for (gsize i = 0; i < stream->size; i++)
    stream->source.data[0][i] = (guint8) g_rand_int (dice);
  return stream;
}

void
stream_free (Stream *stream)
{
  g_assert_true (gcf_engine_finish (stream->engine, NULL));
  gcf_engine_unref (stream->engine);
  g_free (stream->source.data[0]);
  g_free (stream->target.data[0]);
  g_free (stream);
}

static void
end_on (const GError *error)
{
  if (error)
    g_error ("%s", error->message);
}

static void
release_nothing (gpointer data)
{
}

GcfSignal *
stream_forward (Stream *stream)
{
  const GcfSource source = { stream->format, stream->source, .release = release_nothing };
  g_autoptr (GError) error = NULL;
  g_autoptr (GcfFrame) frame = gcf_frame_new (stream->engine, &source, &error);
  GcfSignal *spectrum = frame ? gcf_signal_forward (frame, &stream->params, &error) : NULL;

  end_on (error);
  return spectrum;
}

GcfSignal *
stream_modulate (GcfSignal *spectrum, GcfKernel *kernel)
{
  g_autoptr (GError) error = NULL;
  GcfSignal *product = gcf_signal_modulate (spectrum, kernel, &error);

  end_on (error);
  return product;
}

GcfSignal *
stream_remember (GcfSignal *spectrum, GcfHistory *history)
{
  g_autoptr (GError) error = NULL;

  gcf_history_push (history, spectrum, &error);
  gcf_signal_unref (spectrum);
  end_on (error);

  GcfSignal *sum = gcf_history_pull (history, &error);
  end_on (error);
  return sum;
}

Work
stream_crop (Stream *stream, GcfSignal *spectrum)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GcfSignal) padded = gcf_signal_inverse (spectrum, &error);

  if (padded)
    gcf_filter_render (padded, &stream->levels, &(GcfTarget){ stream->target }, &error);
  end_on (error);

  const Work done = work;
  work = (Work){ 0 };
  return done;
}

static GcfTaps *
new_random_taps (gint width, gint height, gint n_planes, guint32 seed)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (seed);
  GcfTaps *taps = gcf_taps_new (width, height, n_planes, NULL);

  for (gint i = 0; i < width * height * n_planes; i++)
    taps->values[i] = g_rand_double_range (dice, 0.5, 1.5) / (width * height);
  return taps;
}

GcfKernel *
new_random_kernel (gint width, gint height, gint n_planes, guint32 seed)
{
  g_autoptr (GcfTaps) taps = new_random_taps (width, height, n_planes, seed);

  return gcf_kernel_new (taps);
}

GcfHistory *
new_random_history (gint n_slices, gint side)
{
  g_autoptr (GPtrArray) slices = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_taps_unref);

  for (gint i = 0; i < n_slices; i++)
    g_ptr_array_add (slices, new_random_taps (side, side, 1, i));
  return gcf_history_new (slices, 0);
}
