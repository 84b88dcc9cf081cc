#include "tests/bench/cliffs.h"

#include "tests/bench/rig.h"
#include "tests/bench/table.h"

#define WIDTH 3840
#define HEIGHT 2160
#define N_DEAREST 12
#define MOST_OVER_TWIN 1.5

/* The first six are what the command's effects come to at this size. */
static const struct {
  const gchar *name, *element, *rest;
} settings[] = {
  { "blur", "cufftconvolve", "sigma=21.6" },
  { "bokeh", "cufftconvolve", "shape=polygon radius=43 linear-light=true highlight-boost=4" },
  { "bloom", "cufftconvolve", "sigma=43 linear-light=true threshold=0.75 gain=1.5 mix=1" },
  { "sharpen", "cufftconvolve", "shape=sharpen sigma=4.3" },
  { "trails", "cufftforward",
      "! cuffttemporal anchor-t=0 kernel-taps=12|11|10|9|8|7|6|5|4|3|2|1 ! "
      "cufftinverse ! cufftcrop" },
  { "denoise", "cufftdenoise", "" },
  { "stabilize", "cufftstabilize", "look-ahead=0" },
  { "box 1", "cufftconvolve", "shape=box radius=1" },
  { "sigma 1.75", "cufftconvolve", "sigma=1.75" },
  { "sigma 7.75", "cufftconvolve", "sigma=7.75" },
  { "disc 5", "cufftconvolve", "radius=5" },
  { "disc 15", "cufftconvolve", "radius=15" },
};

typedef struct {
  const GstVideoFormatInfo *format;
  guint setting;
  gdouble time, per_million; /* microseconds for a frame, and for a million of its samples */
  gchar path[128];
} Timing;

/* Whether the elements take it in the memory that is timed. */
static gboolean
is_taken (const gchar *format)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("cufftconvolve", NULL));
  g_autoptr (GstCaps) taken = gst_pad_get_pad_template_caps (element->sinkpads->data);
  g_autofree gchar *text = g_strdup_printf ("video/x-raw%s, format=%s",
      g_str_equal (options.backend, "cuda") ? "(memory:CUDAMemory)" : "", format);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  return gst_caps_can_intersect (caps, taken);
}

static gdouble
count_samples (const GstVideoInfo *info)
{
  gdouble count = 0;

  for (guint i = 0; i < MIN (info->finfo->n_components, 3); i++)
    count += (gdouble) GST_VIDEO_INFO_COMP_WIDTH (info, i) * GST_VIDEO_INFO_COMP_HEIGHT (info, i);
  return count;
}

static void
time_format (const gchar *format, GArray *timings)
{
  g_autoptr (Clip) clip = clip_new (format, WIDTH, HEIGHT, MEMORY_CUDA);

  g_print ("| %s |", format);
  for (guint i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autofree gchar *line = g_strdup_printf (
        "%s backend=%s %s", settings[i].element, options.backend, settings[i].rest);
    g_autoptr (Rig) rig = rig_new (clip, line);
    Timing timing = { clip->info.finfo, i, rig_time (rig) };
    g_autofree gchar *path = rig_get_path (rig);

    timing.per_million = 1e6 * timing.time / count_samples (&clip->info);
    g_strlcpy (timing.path, path, sizeof timing.path);
    g_array_append_val (timings, timing);
    print_cell (timing.time, 0);
  }
  g_print ("\n");
}

/* Whether @twin has the samples of @packed, each component in a plane of its own. */
static gboolean
is_planar_twin (const GstVideoFormatInfo *twin, const GstVideoFormatInfo *packed)
{
  return packed->n_planes < packed->n_components && twin->n_planes == twin->n_components &&
      twin->n_components == packed->n_components && twin->depth[0] == packed->depth[0] &&
      twin->w_sub[1] == packed->w_sub[1] && twin->h_sub[1] == packed->h_sub[1];
}

static void
print_slow_twins (const Timing *timings, guint count)
{
  print_header ("Packed formats that cost over 1.5 times their planar twin",
      "format | setting | path | twin | times");
  for (const Timing *packed = timings; packed < timings + count; packed++) {
    for (const Timing *twin = timings; twin < timings + count; twin++) {
      if (twin->setting != packed->setting || !is_planar_twin (twin->format, packed->format))
        continue;
      if (packed->time > MOST_OVER_TWIN * twin->time)
        g_print ("| %s | %s | %s | %s | %.2f |\n", packed->format->name,
            settings[packed->setting].name, packed->path, twin->format->name,
            packed->time / twin->time);
      break;
    }
  }
}

static gint
compare_dearness (gconstpointer first, gconstpointer second)
{
  const Timing *a = first, *b = second;

  return (a->per_million < b->per_million) - (a->per_million > b->per_million);
}

void
bench_cliffs (void)
{
  g_autoptr (GArray) timings = g_array_new (FALSE, FALSE, sizeof (Timing));
  g_autoptr (GString) columns = g_string_new ("format");
  guint n_formats;
  const GstVideoFormat *formats = gst_video_formats_raw (&n_formats);

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++)
    g_string_append_printf (columns, " | %s", settings[i].name);
  print_header ("Microseconds for a 4K frame", columns->str);
  for (guint i = 0; i < n_formats; i++) {
    const gchar *format = gst_video_format_to_string (formats[i]);

    if (row_is_wanted (format) && is_taken (format))
      time_format (format, timings);
  }
  print_slow_twins ((const Timing *) timings->data, timings->len);

  g_array_sort (timings, compare_dearness);
  print_header ("The rows that cost most for each sample",
      "format | setting | path | microseconds for a million");
  for (guint i = 0; i < MIN (timings->len, N_DEAREST); i++) {
    const Timing *timing = &g_array_index (timings, Timing, i);

    g_print ("| %s | %s | %s | %.1f |\n", timing->format->name, settings[timing->setting].name,
        timing->path, timing->per_million);
  }
}
