/* Turns signals into what people see: frames, pictures of spectra, and floats on the host. */

#include "lib/jobs/filter.h"
#include "lib/graph/signal-private.h"
#include "lib/jobs/view.h"
#include "lib/plan/cache.h"

typedef struct {
  GcfSignal *signal;
  GcfLevels levels;
  const GcfFilter *fused; /* NULL to pack the signal's data */
} Rendering;

/* The kernels between @padded and its frame, in order; NULL if more than that lies between. */
static GPtrArray *
list_chain (const GcfSignal *padded)
{
  g_autoptr (GPtrArray) kernels = g_ptr_array_new ();

  if (padded->edited)
    return NULL;
  for (const GcfSignal *signal = padded; signal->n_terms > 0; signal = signal->terms[0].input) {
    if (signal->n_terms > 1)
      return NULL;
    if (signal->terms[0].kernel)
      g_ptr_array_insert (kernels, 0, signal->terms[0].kernel);
  }
  return g_steal_pointer (&kernels);
}

/* Finds a fused way, or else computes the signal's data. */
static gboolean
plan (Rendering *rendering, GError **error)
{
  GcfSignal *padded = rendering->signal;
  g_autoptr (GPtrArray) chain = padded->data ? NULL : list_chain (padded);

  if (chain) {
    const GcfFilter *filter = gcf_filter_get_fused (padded->frame->engine, &padded->layout,
        (GcfKernel *const *) chain->pdata, chain->len, error);

    if (!filter)
      return FALSE;
    if (filter->n_groups > 0)
      rendering->fused = filter;
  }
  return rendering->fused || gcf_stages_compute (padded, error);
}

static gboolean
draw_frame (gpointer data, const GcfPlanes *planes, GError **error)
{
  const Rendering *rendering = data;
  const GcfSignal *padded = rendering->signal;
  GcfBackend *backend = padded->frame->engine->backend;
  GcfJob job = { .pixels = { padded->layout, rendering->levels, padded->frame->planes, *planes } };
  GcfFloats filtered = { 0 };

  if (rendering->fused) {
    job.n_groups = rendering->fused->n_groups;
    job.groups = rendering->fused->groups;
    return backend->funcs->convolve (backend, &job, error);
  }

  for (gint i = 0; i < padded->geometry.n_channels; i++) {
    const GcfTransform *transform = &padded->geometry.channels[i];

    filtered.data[i] = (gfloat *) ((guint8 *) padded->data->data + transform->padded_offset);
    filtered.pitch[i] = transform->width;
    filtered.scale[i] = gcf_stages_scale (padded, i);
  }
  return backend->funcs->pack (backend, &job.pixels, &filtered, error);
}

static void
count_frame (GcfEngine *engine, const Rendering *rendering)
{
  GcfStats *stats = &engine->stats;

  stats->frames++;
  engine->timed_frames += rendering->signal->frame->timed;
  stats->padded_width = rendering->signal->geometry.channels[0].width;
  stats->padded_height = rendering->signal->geometry.channels[0].height;
  g_strlcpy (stats->path, rendering->fused ? rendering->fused->path : "staged", sizeof stats->path);
}

gboolean
gcf_filter_render (
    GcfSignal *padded, const GcfLevels *levels, const GcfTarget *target, GError **error)
{
  GcfEngine *engine = padded->frame->engine;
  Rendering rendering = { .signal = padded, .levels = *levels };

  if (!gcf_engine_begin (engine, "crop", padded->frame->timed, error))
    return FALSE;
  const gboolean ok = plan (&rendering, error) &&
      gcf_target_fill (target, engine, &padded->layout.format, draw_frame, &rendering, error);
  if (ok)
    count_frame (engine, &rendering);
  gcf_engine_end (engine);
  return ok;
}

static gboolean
draw_view (gpointer data, const GcfPlanes *planes, GError **error)
{
  const GcfSignal *spectrum = data;
  const GcfLayout *layout = &spectrum->layout;
  GcfBackend *backend = spectrum->frame->engine->backend;
  GcfView view = {
    .transform = spectrum->geometry.channels[0],
    .n_spectra = layout->format.model == GCF_MODEL_RGB || layout->to_rgb ? 3 : 1,
    .picture = planes->data[0],
    .stride = planes->stride[0],
    .width = layout->format.width,
    .height = layout->format.height,
  };

  for (gint i = 0; i < view.n_spectra; i++) {
    view.spectra[i] = (const gfloat *) ((const guint8 *) spectrum->data->data +
        spectrum->geometry.channels[i].spectrum_offset);
  }
  return backend->funcs->view (backend, &view, error);
}

gboolean
gcf_view_render (GcfSignal *spectrum, const GcfTarget *target, GError **error)
{
  GcfEngine *engine = spectrum->frame->engine;
  const GcfFormat *frame = &spectrum->layout.format;
  const GcfFormat grey = {
    .n_planes = 1, .row_bytes = { frame->width }, .rows = { frame->height }
  };

  if (!gcf_engine_begin (engine, "view", FALSE, error))
    return FALSE;
  const gboolean ok = gcf_stages_compute (spectrum, error) &&
      gcf_target_fill (target, engine, &grey, draw_view, spectrum, error);
  gcf_engine_end (engine);
  return ok;
}

/* Applies the scale that is still owed, and clears the gaps between the channels. */
static void
finish_host_copy (const GcfSignal *signal, guint8 *host)
{
  gsize end = 0;

  for (gint i = 0; i < signal->geometry.n_channels; i++) {
    const GcfTransform *transform = &signal->geometry.channels[i];
    const gsize offset = signal->padded ? transform->padded_offset : transform->spectrum_offset;
    const gsize n_values = signal->padded ? (gsize) transform->width * transform->height
                                          : 2 * gcf_transform_bins (transform);
    const gfloat scale = gcf_stages_scale (signal, i);
    gfloat *values = (gfloat *) (host + offset);

    memset (host + end, 0, offset - end);
    for (gsize n = 0; scale != 1 && n < n_values; n++)
      values[n] *= scale;
    end = offset + n_values * sizeof (gfloat);
  }
}

gboolean
gcf_signal_read (GcfSignal *signal, gpointer host, GError **error)
{
  GcfEngine *engine = signal->frame->engine;
  GcfBackend *backend = engine->backend;

  if (!gcf_engine_begin (engine, "read", FALSE, error))
    return FALSE;
  const gboolean ok = gcf_stages_compute (signal, error) &&
      backend->funcs->read (backend, host, signal->data->data, gcf_signal_get_size (signal), error);
  engine->stats.downloads += backend->funcs->bus != NULL;
  gcf_engine_end (engine);
  if (ok)
    finish_host_copy (signal, host);
  return ok;
}
