#include "tests/bench/settings.h"

#include "tests/bench/check.h"
#include "tests/bench/peers.h"
#include "tests/bench/table.h"

#include <math.h>

#define DISC "shape=disc radius=15"
#define LIGHT " linear-light=true"
#define QUEUE " ! queue max-size-bytes=0 max-size-buffers=3"

typedef struct {
  const gchar *format;
  gint width, height;
  Memory memory;
} Source;

/* A property that has a new value for every frame. */
typedef struct {
  const gchar *property;
  gdouble from, to;
  gint n_frames;
} Animation;

typedef struct {
  const gchar *name;
  const Source *source;
  const gchar *settings;
  gint kernel_size;  /* of a random kernel in place of a shape */
  gboolean a_plane;  /* CUDA memory has no grey format, so a plane is a third of Y444 */
  const gchar *base; /* an earlier row, which this one is compared with */
  const Animation *animation;
  const gchar *npp_shape; /* "gaussian" or "box", where NPP has a filter that does the same */
} Row;

static const Source nv12 = { "NV12", 3840, 2160, MEMORY_CUDA };
static const Source p010 = { "P010_10LE", 3840, 2160, MEMORY_CUDA };
static const Source rgba = { "RGBA", 3840, 2160, MEMORY_CUDA };
static const Source yuy2 = { "YUY2", 3840, 2160, MEMORY_CUDA };
static const Source bgrx = { "BGRx", 3840, 2160, MEMORY_CUDA };
static const Source y444 = { "Y444", 3840, 2160, MEMORY_CUDA };
static const Source pinned = { "NV12", 3840, 2160, MEMORY_PINNED };
static const Source pageable = { "NV12", 3840, 2160, MEMORY_PAGEABLE };
static const Source small = { "NV12", 640, 360, MEMORY_CUDA };
static const Source hd = { "NV12", 1920, 1080, MEMORY_CUDA };
static const Source hd_pinned = { "NV12", 1920, 1080, MEMORY_PINNED };

static const Animation focus_pull = { "radius", 1, 100, 240 };

/* It ends on the taps as they were given, which is what the check knows. */
static const Animation growth = { "kernel-scale", 0.1, 1, 60 };

/* Rows of one source stand together, as making its clip takes longer than timing them. */
static const Row rows[] = {
  { "disc", &nv12, DISC },
  { "mix", &nv12, DISC " gain=0.7 mix=0.3" },
  { "light", &nv12, DISC LIGHT },
  { "light-boost", &nv12, DISC LIGHT " highlight-boost=4", .base = "light" },
  { "light-dither", &nv12, DISC LIGHT " dither=bayer", .base = "light" },
  { "polygon", &nv12, "shape=polygon radius=63" LIGHT },
  { "bloom", &nv12, "shape=gaussian sigma=15.75 threshold=0.7 mix=1" LIGHT },
  { "gaussian-15", &nv12, "shape=gaussian sigma=1.75", .npp_shape = "gaussian" },
  { "gaussian-63", &nv12, "shape=gaussian sigma=7.75", .npp_shape = "gaussian" },
  { "gaussian-127", &nv12, "shape=gaussian sigma=15.75", .npp_shape = "gaussian" },
  { "box", &nv12, "shape=box radius=15", .npp_shape = "box" },
  { "sharpen", &nv12, "shape=sharpen sigma=1.75" },
  { "blur", &nv12, "shape=gaussian sigma=21.6" },
  { "wide", &nv12, "shape=gaussian sigma=100" },
  { "wide-bloom", &nv12, "shape=gaussian sigma=43 threshold=0.75 gain=1.5 mix=1" LIGHT },
  { "light-box", &nv12, "shape=box radius=1" LIGHT },
  { "light-gaussian", &nv12, "shape=gaussian sigma=7.75" LIGHT },
  { "bokeh", &nv12, "shape=polygon radius=43 highlight-boost=4" LIGHT },
  { "yuy2", &yuy2, "shape=gaussian sigma=7.75" },
  { "bgrx", &bgrx, "shape=gaussian sigma=7.75" },
  { "p010-light", &p010, DISC LIGHT },
  { "rgba-premultiply", &rgba, DISC " alpha-mode=premultiply" },
  { "rgba-blur", &rgba, "shape=gaussian sigma=21.6 alpha-mode=premultiply" },
  { "rgba-light", &rgba, DISC LIGHT " alpha-mode=premultiply" },
  { "rgba-glow", &rgba, DISC LIGHT " alpha-mode=glow", .base = "rgba-light" },
  { "plane-7", &y444, "normalize=none", 7, TRUE },
  { "plane-15", &y444, "normalize=none", 15, TRUE },
  { "plane-31", &y444, "normalize=none", 31, TRUE },
  { "plane-127", &y444, "normalize=none", 127, TRUE },
  { "pinned", &pinned, DISC },
  { "pinned-queue", &pinned, DISC QUEUE },
  { "pageable", &pageable, DISC, .base = "pinned" },
  { "pageable-queue", &pageable, DISC QUEUE, .base = "pinned-queue" },
  { "host", &small, "shape=box radius=1" },
  { "focus", &hd, "shape=disc", .animation = &focus_pull },
  { "scale", &hd, "", 255, .animation = &growth },
  { "focus-pinned", &hd_pinned, "shape=disc", .animation = &focus_pull },
};

/* Each frame is finished before the next value is set. */
static gdouble
time_animation (Rig *rig, const Animation *animation)
{
  const gint n_frames = options.n_frames > 0 ? options.n_frames : animation->n_frames;
  const gdouble step = (animation->to - animation->from) / MAX (n_frames - 1, 1);

  rig_warm_up (rig);

  const gint64 start = g_get_monotonic_time ();
  for (gint left = n_frames - 1; left >= 0; left--) {
    g_object_set (
        rig_get_element (rig, "filter"), animation->property, animation->to - left * step, NULL);
    rig_run (rig, 1);
  }
  return (gdouble) (g_get_monotonic_time () - start) / n_frames;
}

static gchar *
describe_settings (const Row *row)
{
  if (!row->animation)
    return g_strdup (row->settings);
  return g_strdup_printf ("%s %s=%g", row->settings, row->animation->property, row->animation->to);
}

static void
print_name (const Row *row)
{
  static const gchar *const memories[] = {
    [MEMORY_CUDA] = "", [MEMORY_PINNED] = ", pinned", [MEMORY_PAGEABLE] = ", pageable"
  };

  g_print ("| %s | %dp %s%s | ", row->name, row->source->height,
      row->a_plane ? "plane" : row->source->format, memories[row->source->memory]);
  if (row->kernel_size > 0)
    g_print ("%dx%d taps", row->kernel_size, row->kernel_size);
  else
    g_print ("%.*s", (gint) strcspn (row->settings, "!"), row->settings);
  if (row->animation)
    g_print (
        ", %s from %g to %g", row->animation->property, row->animation->from, row->animation->to);
  g_print (" |");
}

/* NPP takes a plane at a time: luma, and two of chroma under a kernel of half the size. */
static gdouble
time_npp_frame (NppFilter filter, const Row *row, GstElement *element)
{
  gdouble radius, sigma;

  g_object_get (element, "radius", &radius, "sigma", &sigma, NULL);

  g_autoptr (Kernel) luma = kernel_new_shape (row->npp_shape, radius, sigma);
  g_autoptr (Kernel) chroma = kernel_new_shape (row->npp_shape, floor (radius / 2), sigma / 2);
  return time_npp (filter, row->source->width, row->source->height, luma) +
      2 * time_npp (filter, row->source->width / 2, row->source->height / 2, chroma);
}

static void
print_npp (const Row *row, Rig *rig, const Kernel *kernel)
{
  const gboolean wanted =
      g_str_equal (options.backend, "cuda") && options.shrink == 1 && options.n_frames == 0;
  GstElement *element = rig_get_element (rig, "filter");
  gdouble own = NAN, in_two = NAN;

  if (wanted && row->npp_shape) {
    own = time_npp_frame (
        g_str_equal (row->npp_shape, "box") ? PEER_NPP_BOX : PEER_NPP_GAUSSIAN, row, element);
    in_two = time_npp_frame (PEER_NPP_ROW_AND_COLUMN, row, element);
  } else if (wanted && row->a_plane && kernel && kernel->width <= 31) {
    own = time_npp (PEER_NPP_GENERAL, row->source->width, row->source->height, kernel);
  }
  print_cell (own, 0);
  print_cell (in_two, 0);
}

/* Prints @row, and returns its microseconds, or NaN if the plugin lacks one of its settings. */
static gdouble
run_row (const Row *row, const Clip *clip, gdouble base_time)
{
  g_autofree gchar *settings = describe_settings (row);
  g_autofree gchar *line =
      g_strdup_printf ("cufftconvolve name=filter backend=%s %s", options.backend, settings);

  if (!rig_can_build (line)) {
    print_name (row);
    g_print (" - | - | - | - | - | - | - |\n");
    return NAN;
  }

  g_autoptr (Kernel) kernel = row->kernel_size ? kernel_new_dense (row->kernel_size, FALSE) : NULL;
  g_autoptr (GstSample) sample = kernel ? kernel_to_sample (kernel) : NULL;
  g_autoptr (Rig) rig = rig_new_with_sample (clip, line, "kernel", sample);
  const gdouble time = (row->animation ? time_animation (rig, row->animation) : rig_time (rig)) /
      (row->a_plane ? 3 : 1);
  g_autofree gchar *path = rig_get_path (rig);
  const gboolean right = check_last_frame (rig, clip, kernel);

  print_name (row);
  print_cell (time, 1);
  print_cell (1e6 / time, 0);
  print_cell (time / base_time, 2);
  g_print (" %s | %s |", path, right ? "yes" : "NO");
  print_npp (row, rig, kernel);
  g_print ("\n");
  return time;
}

void
bench_settings (void)
{
  g_autoptr (Clip) clip = NULL;
  const Source *source = NULL;
  gdouble times[G_N_ELEMENTS (rows)];

  print_header ("Frames through cufftconvolve, in CUDA memory unless the row says otherwise",
      "row | frame | settings | microseconds | a second | of its plain row | path | as float64 | "
      "NPP | NPP, row and column");
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    gdouble base_time = NAN;

    times[i] = NAN;
    if (!row_is_wanted (rows[i].name))
      continue;
    if (source != rows[i].source) {
      source = rows[i].source;
      g_clear_pointer (&clip, clip_free);
      clip = clip_new (source->format, source->width, source->height, source->memory);
    }
    for (guint j = 0; j < i; j++) {
      if (g_strcmp0 (rows[j].name, rows[i].base) == 0)
        base_time = times[j];
    }
    times[i] = run_row (&rows[i], clip, base_time);
  }
}
