/* Times what the engine adds to long chains and histories, on one thread of the CPU back end. Each
 * row compares two cases of one run. Times are the process's own, so other programs barely count.
 *
 *   bench-engine [REGEX]      all rows, or those named
 */

#include "tests/bench/rig.h"
#include "tests/bench/table.h"

#include <time.h>

#define FORWARD "cufftforward backend=cpu n-threads=1"
#define BACK " ! cufftinverse ! cufftcrop"
#define N_FRAMES 21

static gdouble
time_frame (Rig *rig)
{
  const clock_t start = clock ();

  rig_run (rig, 1);
  return 1e3 * (gdouble) (clock () - start) / CLOCKS_PER_SEC;
}

/* Milliseconds a frame, after @n_first. */
static gdouble
time_steady (Rig *rig, guint n_first)
{
  gdouble times[N_FRAMES];

  rig_run (rig, n_first);
  for (gint i = 0; i < N_FRAMES; i++)
    times[i] = time_frame (rig);
  return sort_for_median (times, N_FRAMES);
}

/* A cuffttemporal whose slices all differ, and which holds no frame back. */
static gchar *
describe_temporal (gint n_slices)
{
  GString *text = g_string_new ("cuffttemporal anchor-t=0 kernel-taps=\"1");

  for (gint i = 2; i <= n_slices; i++)
    g_string_append_printf (text, "|%d", i);
  return g_string_free (g_string_append_c (text, '"'), FALSE);
}

static gdouble
time_slices (gint n_slices)
{
  g_autoptr (Clip) clip = clip_new ("GRAY8", 16, 16, MEMORY_PAGEABLE);
  g_autofree gchar *temporal = describe_temporal (n_slices);
  g_autofree gchar *line = g_strconcat (FORWARD " ! ", temporal, BACK, NULL);
  g_autoptr (Rig) rig = rig_new (clip, line);

  return time_steady (rig, n_slices);
}

static void
bench_slices (gdouble *first, gdouble *second)
{
  *first = time_slices (100);
  *second = time_slices (1000);
}

static gdouble
time_modulates (gint n_modulates)
{
  g_autoptr (Clip) clip = clip_new ("GRAY8", 320, 240, MEMORY_PAGEABLE);
  g_autoptr (GString) line = g_string_new (FORWARD " fusion=off");

  for (gint i = 1; i <= n_modulates; i++)
    g_string_append_printf (line, " ! cufftmodulate kernel-taps=\"1 %d 1\"", 100 + i);

  g_autoptr (Rig) rig = rig_new (clip, g_string_append (line, BACK)->str);
  return time_steady (rig, 4);
}

static void
bench_modulates (gdouble *first, gdouble *second)
{
  *first = time_modulates (60);
  *second = time_modulates (70);
}

static void
bench_growth (gdouble *median, gdouble *worst)
{
  g_autoptr (Clip) clip = clip_new ("I420", 1280, 720, MEMORY_PAGEABLE);
  g_autofree gchar *temporal = describe_temporal (30);
  g_autofree gchar *line = g_strconcat (
      FORWARD " ! cufftmodulate name=filter shape=disc radius=5 ! ", temporal, BACK, NULL);
  g_autoptr (Rig) rig = rig_new (clip, line);
  gdouble times[75];

  rig_run (rig, 32);
  for (gsize i = 0; i < G_N_ELEMENTS (times); i++) {
    g_object_set (rig_get_element (rig, "filter"), "radius", 6 + (gdouble) i, NULL);
    times[i] = time_frame (rig);
    g_debug ("Radius %zu takes %.1f ms", 6 + i, times[i]);
  }
  *median = sort_for_median (times, G_N_ELEMENTS (times));
  *worst = times[G_N_ELEMENTS (times) - 1];
}

static gdouble
time_colour (gboolean after)
{
  static const gchar modulate[] = "cufftmodulate name=filter";
  g_autoptr (Clip) clip = clip_new ("I420", 640, 360, MEMORY_PAGEABLE);
  g_autoptr (Kernel) kernel = kernel_new_random (5, 5, 3, 1);
  g_autoptr (GstSample) sample = kernel_to_sample (kernel);
  g_autofree gchar *temporal = describe_temporal (9);
  g_autofree gchar *line = g_strdup_printf (
      FORWARD " ! %s ! %s" BACK, after ? temporal : modulate, after ? modulate : temporal);
  g_autoptr (Rig) rig = rig_new_with_sample (clip, line, "kernel", sample);

  return time_steady (rig, 12);
}

static void
bench_colour (gdouble *first, gdouble *second)
{
  *first = time_colour (FALSE);
  *second = time_colour (TRUE);
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *name, *cases, *ideal;
    void (*run) (gdouble *first, gdouble *second);
  } rows[] = {
    { "slices", "16x16 under 100 slices, and 1,000", "10", bench_slices },
    { "modulates", "320x240 through 60 modulates with fusion=off, and 70", "1.17",
        bench_modulates },
    { "growth",
        "720p as a radius grows from 5 to 80 before 30 slices: the median frame, and the "
        "worst",
        "under 5", bench_growth },
    { "colour", "360p with a colour kernel before 9 slices, and after them", "1", bench_colour },
  };

  gst_init (&argc, &argv);
  options.backend = "cpu";
  options.only = argv[1];
  print_header (
      "Milliseconds of processor time a frame", "row | cases | first | second | ratio | ideal");
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++) {
    gdouble first, second;

    if (!row_is_wanted (rows[i].name))
      continue;
    rows[i].run (&first, &second);
    g_print ("| %s | %s | %.3f | %.3f | %.2f | %s |\n", rows[i].name, rows[i].cases, first, second,
        second / first, rows[i].ideal);
  }
  return 0;
}
