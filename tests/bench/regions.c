/* Times cufftregion beside cufftconvolve on 4K NV12. It prints the tables of the performance pages.
 *
 *   bench-regions [cuda|cpu [REGEX [FRAMES]]]
 *
 * In CUDA memory, or on one thread; all rows, or some; and for a profiler, only so many frames.
 */

#include "tests/bench/rig.h"
#include "tests/bench/table.h"

#include <math.h>
#include <time.h>

#define WIDTH 3840
#define HEIGHT 2160
#define CPU_FRAMES 20

typedef struct {
  const gchar *name;
  gint count, side;
  const gchar *settings;
} Row;

static const Row rows[] = {
  { "1 of 200", 1, 200, "" },
  { "10 of 200", 10, 200, "" },
  { "10, feather=20", 10, 200, "feather=20" },
  { "10, ellipse, feather=20", 10, 200, "region-shape=ellipse feather=20" },
  { "10, conceal=4", 10, 200, "conceal=4" },
  { "10, invert", 10, 200, "invert=true" },
  { "1 of 2000, conceal=1", 1, 2000, "conceal=1" },
  { "100 of 200", 100, 200, "" },
  { "10,000 of 200", 10000, 200, "" },
  { "10,000, ellipse, feather=20", 10000, 200, "region-shape=ellipse feather=20" },
  { "10,000 of 20", 10000, 20, "" },
};

typedef enum {
  FIXED_IN_PLACE,
  FIXED_SHARED,
  MOVING, /* as metas, in place, and each frame at another place and size */
  N_FEEDS
} Feed;

typedef struct {
  const Row *row;
  GRand *random;
} Scatter;

/* The first ten keep apart, so that they share no work. */
static GstVideoRectangle
place (Scatter *scatter, gint index, gint sway)
{
  const gint side = scatter->row->side + g_rand_int_range (scatter->random, -sway, sway + 1);
  const gint across = scatter->row->count <= 10 && side < 400 ? 5 : 1, down = across > 1 ? 2 : 1;

  return (GstVideoRectangle){ index % across * WIDTH / across +
        g_rand_int_range (scatter->random, 0, WIDTH / across - side),
    index / across % down * HEIGHT / down +
        g_rand_int_range (scatter->random, 0, HEIGHT / down - side),
    side, side };
}

static gboolean
drop_region (GstBuffer *buffer, GstMeta **meta, gpointer data)
{
  if ((*meta)->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    *meta = NULL;
  return TRUE;
}

/* Making the metas is the detector's work, so it is done before the timing. */
static void
mark_frames (const Clip *clip, Scatter *scatter, gint count)
{
  for (guint frame = 0; frame < clip->frames->len; frame++) {
    GstBuffer *buffer = g_ptr_array_index (clip->frames, frame);

    gst_buffer_foreach_meta (buffer, drop_region, NULL);
    for (gint i = 0; i < count; i++) {
      const GstVideoRectangle box = place (scatter, i, scatter->row->side / 20);

      gst_buffer_add_video_region_of_interest_meta (buffer, "face", box.x, box.y, box.w, box.h);
    }
  }
}

typedef struct {
  gdouble regions, whole;
} Times;

static gdouble
time_on_processor (Rig *rig)
{
  const clock_t start = clock ();

  rig_run (rig, 1);
  return 1e6 * (gdouble) (clock () - start) / CLOCKS_PER_SEC;
}

/* On the CPU the two take turns and their best frames count, so a busy machine slows them alike. */
static Times
time_both (Rig *rig, Rig *whole)
{
  Times best = { INFINITY, INFINITY };

  if (g_str_equal (options.backend, "cuda")) {
    best.regions = rig_time (rig);
    best.whole = rig_time (whole);
    return best;
  }
  for (gint i = 0; i < CPU_FRAMES; i++) {
    best.regions = fmin (best.regions, time_on_processor (rig));
    best.whole = fmin (best.whole, time_on_processor (whole));
  }
  return best;
}

static Times
time_regions (const Clip *clip, const Clip *plain, const Row *row, Feed feed, const gchar *more)
{
  g_autofree gchar *line = g_strdup_printf (
      "cufftregion name=filter backend=%s n-threads=1 shape=gaussian margin=0 hold-frames=0 %s",
      options.backend, more ? more : row->settings);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GString) text = g_string_new (NULL);
  Scatter scatter = { row, random };
  g_autoptr (Rig) rig = rig_new (clip, line);
  g_autofree gchar *whole_line = g_strdup_printf (
      "cufftconvolve backend=%s n-threads=1 shape=gaussian sigma=12", options.backend);
  g_autoptr (Rig) whole = rig_new (plain, whole_line);
  GstElement *filter = rig_get_element (rig, "filter");

  for (gint i = 0; feed != MOVING && i < row->count; i++) {
    const GstVideoRectangle box = place (&scatter, i, 0);

    g_string_append_printf (text, "%d %d %d %d;", box.x, box.y, box.w, box.h);
  }
  g_object_set (filter, "regions", text->str, NULL);
  mark_frames (clip, &scatter, feed == MOVING ? row->count : 0);
  if (feed != FIXED_SHARED)
    rig_lend_frames (rig);
  return time_both (rig, whole);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  options.backend = argc > 1 ? argv[1] : "cuda";
  options.only = argc > 2 ? argv[2] : NULL;
  options.n_frames = argc > 3 ? (gint) g_ascii_strtoll (argv[3], NULL, 10) : 0;

  g_autoptr (Clip) clip = clip_new ("NV12", WIDTH, HEIGHT, MEMORY_CUDA);
  g_autoptr (Clip) plain = clip_new ("NV12", WIDTH, HEIGHT, MEMORY_CUDA);

  print_header ("Microseconds a frame, and in brackets against the whole frame's",
      "regions | fixed | fixed, shared buffer | moving | of which reading the metas");
  for (const Row *row = rows; row < rows + G_N_ELEMENTS (rows); row++) {
    if (!row_is_wanted (row->name))
      continue;
    g_print ("| %s |", row->name);
    for (Feed feed = 0; feed < N_FEEDS; feed++) {
      const Times times = time_regions (clip, plain, row, feed, NULL);

      g_print (" %.0f (%.2f) |", times.regions, times.regions / times.whole);
    }
    print_cell (time_regions (clip, plain, row, MOVING, "roi-types=none").regions, 0);
    g_print ("\n");
  }
  return 0;
}
