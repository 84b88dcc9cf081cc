/* Times cufftdefocus on 1080p NV12 beside cufftconvolve with the same kernel, for the performance
 * pages.
 *
 *   bench-defocus [cuda|cpu] [PATTERN] [SETTINGS]
 *
 * PATTERN picks rows by their names. Every frame brings a new map. The GPU's frames and full-size
 * maps are in CUDA memory, and its times are medians by the clock. The CPU has one thread, and its
 * best processor time counts. */
#include "tests/bench/rig.h"
#include "tests/bench/table.h"

#include <math.h>
#include <time.h>

#define WIDTH 1920
#define HEIGHT 1080
#define N_MAPS 4
#define CPU_ROUNDS 12

/* Nearness at a place, in frame heights from the middle of the top edge. */
typedef gdouble (*Scene) (gdouble x, gdouble y);

/* Roughly the distance into a head and shoulders, which take a quarter of the frame. */
static gdouble
into_person (gdouble x, gdouble y)
{
  return fmax (0.19 * (1 - hypot (x / 0.17, (y - 0.4) / 0.23)),
      0.42 * (1 - hypot (x / 0.48, (y - 1) / 0.4)));
}

static gdouble
hard_mask (gdouble x, gdouble y)
{
  return into_person (x, y) > 0;
}

static gdouble
soft_mask (gdouble x, gdouble y)
{
  return CLAMP (0.5 + into_person (x, y) * HEIGHT / 6, 0, 1);
}

static gdouble
slope (gdouble x, gdouble y)
{
  return y;
}

static gdouble
thicket (gdouble x, gdouble y)
{
  return fabs (fmod (fabs (x + y) * 50, 2) - 1);
}

/* Every row steps across all the layers, of which those between have only a few pixels. */
static gdouble
stripes (gdouble x, gdouble y)
{
  return fmod (fabs (x), 0.1) < 0.001 && fmod (y, 0.1) < 0.002 ? 0.5 : (gint) (y * HEIGHT) % 2;
}

static const struct {
  const gchar *name, *settings;
  Scene scene;
  gint shrink;
} rows[] = {
  { "a hard mask", "", hard_mask, 1 },
  { "the same with `layers=32`", "layers=32", hard_mask, 1 },
  { "a mask of 480×270, `layers=1`", "layers=1", hard_mask, 4 },
  { "a mask with a soft outline", "", soft_mask, 1 },
  { "a slope through all 8 layers", "", slope, 1 },
  { "near and far in alternate rows", "", stripes, 1 },
  { "all 8 layers everywhere", "", thicket, 1 },
};

static void
paint_map (GstBuffer *buffer, const GstVideoInfo *info, Scene scene, gdouble shift)
{
  gint black[GST_VIDEO_MAX_COMPONENTS], range[GST_VIDEO_MAX_COMPONENTS];
  GstVideoFrame frame;

  gst_video_color_range_offsets (info->colorimetry.range, info->finfo, black, range);
  if (!gst_video_frame_map (&frame, info, buffer, GST_MAP_WRITE))
    g_error ("A map cannot be mapped");
  for (gint y = 0; y < info->height; y++) {
    guint8 *row = (guint8 *) frame.data[0] + (gsize) y * frame.info.stride[0];

    for (gint x = 0; x < info->width; x++) {
      row[x] = (guint8) rint (black[0] +
          range[0] *
              scene ((x - info->width / 2.0) / info->height + shift, (y + 0.5) / info->height));
    }
  }
  gst_video_frame_unmap (&frame);
}

/* A small map comes from the host, as a model's would. CUDA memory has no grey format. */
static Clip *
maps_new (Scene scene, gint shrink)
{
  const gboolean on_device = shrink == 1 && g_str_equal (options.backend, "cuda");
  Clip *maps = clip_new (on_device ? "NV12" : "GRAY8", WIDTH / shrink, HEIGHT / shrink,
      on_device ? MEMORY_CUDA : MEMORY_PAGEABLE);

  g_ptr_array_set_size (maps->frames, N_MAPS);
  for (gint i = 0; i < N_MAPS; i++)
    paint_map (maps->frames->pdata[i], &maps->info, scene, 0.011 * i);
  return maps;
}

enum {
  ROW,
  PLAIN,
  HARD,
  N_RIGS
};

/* On the CPU they take turns, so a busy machine slows them alike. */
static void
time_rigs (Rig *const *rigs, gdouble *times)
{
  const gboolean on_cpu = !g_str_equal (options.backend, "cuda");

  for (gint i = 0; i < N_RIGS; i++)
    times[i] = on_cpu ? INFINITY : rig_time (rigs[i]);
  for (gint turn = 0; on_cpu && turn < CPU_ROUNDS * N_RIGS; turn++) {
    const gint i = turn % N_RIGS;
    const clock_t start = clock ();

    rig_run (rigs[i], N_MAPS);
    times[i] =
        fmin (times[i], (gdouble) (clock () - start) * G_USEC_PER_SEC / CLOCKS_PER_SEC / N_MAPS);
  }
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  options.backend = argc > 1 ? argv[1] : "cuda";
  options.only = argc > 2 ? argv[2] : NULL;

  g_autofree gchar *common =
      g_strdup_printf ("name=filter backend=%s n-threads=1 shape=disc radius=16 %s",
          options.backend, argc > 3 ? argv[3] : "");
  g_autofree gchar *plain_line = g_strconcat ("cufftconvolve ", common, NULL);
  g_autoptr (Clip) clip = clip_new ("NV12", WIDTH, HEIGHT, MEMORY_CUDA);
  g_autoptr (Rig) plain = rig_new (clip, plain_line);
  g_autofree gchar *hard_line = g_strconcat ("cufftdefocus ", common, NULL);
  g_autoptr (Clip) masks = maps_new (hard_mask, 1);
  g_autoptr (Rig) hard = rig_new (clip, hard_line);

  rig_add_maps (hard, masks);
  print_header ("1080p NV12", "map | µs | times `cufftconvolve` | times a hard mask | MB");
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++) {
    if (!row_is_wanted (rows[i].name))
      continue;

    g_autofree gchar *line = g_strdup_printf ("%s %s", hard_line, rows[i].settings);
    g_autoptr (Clip) maps = maps_new (rows[i].scene, rows[i].shrink);
    g_autoptr (Rig) rig = rig_new (clip, line);
    gdouble times[N_RIGS];

    rig_add_maps (rig, maps);
    time_rigs ((Rig *[]){ [ROW] = rig, [PLAIN] = plain, [HARD] = hard }, times);
    g_print ("| %s |", rows[i].name);
    print_cell (times[ROW], 0);
    print_cell (times[ROW] / times[PLAIN], 1);
    print_cell (times[ROW] / times[HARD], 1);
    print_cell ((gdouble) rig_get_stat (rig, "memory") / 1e6, 0);
    g_print ("\n");
  }
  return 0;
}
