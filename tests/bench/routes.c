#include "tests/bench/routes.h"

#include "tests/bench/rig.h"
#include "tests/bench/table.h"

#include <math.h>

#define MOST_BEHIND 1.15

static const struct {
  const gchar *format;
  gint width, height;
  const gchar *settings;
} frames[] = {
  { "NV12", 1920, 1080, "" },
  { "NV12", 3840, 2160, "" },
  { "NV12", 3840, 2160, " linear-light=true" },
  { "P010_10LE", 3840, 2160, "" },
  { "BGRx", 3840, 2160, "" },
};

static const gchar *const kernels[] = { "radius=1", "radius=3", "radius=7", "radius=15",
  "radius=27", "radius=63", "shape=box radius=15", "sigma=1.75", "sigma=4", "sigma=7.75",
  "sigma=15.75" };

/* Whole spectra are never near, and are slow to plan. */
static const gchar *const paths[] = { "direct", "separable", "tensor", "sweep", "lowrank", "coarse",
  "tiles-64", "tiles-128", "passes", NULL };

typedef struct {
  gchar way[128]; /* as the stats give it */
  gdouble time;
} Timing;

/* The time is NaN if @path is not offered. That of the planner's own choice is @known. */
static Timing
time_path (const Clip *clip, const gchar *line, const gchar *path, const Timing *known)
{
  g_autofree gchar *prefix = g_strdelimit (g_strdup (path), "-", ' ');

  g_setenv ("GST_CUFFT_PATH", path, TRUE);
  g_autoptr (Rig) rig = rig_new (clip, line);
  g_unsetenv ("GST_CUFFT_PATH");
  rig_run (rig, 1);

  g_autofree gchar *way = rig_get_path (rig);
  Timing timing = { .time = NAN };

  g_strlcpy (timing.way, way, sizeof timing.way);
  if (g_str_has_prefix (way, prefix))
    timing.time = known && g_str_equal (way, known->way) ? known->time : rig_time (rig);
  return timing;
}

/* Returns whether the planner's choice is too far behind. */
static gboolean
run_row (const Clip *clip, const gchar *name, const gchar *line)
{
  const Timing chosen = time_path (clip, line, "", NULL);
  gdouble best = chosen.time;

  g_print ("| %s | %s |", name, chosen.way);
  print_cell (chosen.time, 1);
  for (const gchar *const *path = paths; *path; path++) {
    const gdouble time = time_path (clip, line, *path, &chosen).time;

    best = fmin (best, time);
    print_cell (time, 1);
  }

  const gboolean is_behind = chosen.time > MOST_BEHIND * best;
  g_print (" %.0f%%%s |\n", 100 * (chosen.time / best - 1), is_behind ? ", TOO FAR" : "");
  return is_behind;
}

void
bench_routes (void)
{
  g_autofree gchar *names = g_strjoinv (" | ", (gchar **) paths);
  g_autofree gchar *columns =
      g_strdup_printf ("frame and settings | chosen | its time | %s | behind the best", names);
  guint n_behind = 0;

  print_header ("Microseconds on each path", columns);
  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    g_autoptr (Clip) clip = NULL;

    for (guint j = 0; j < G_N_ELEMENTS (kernels); j++) {
      g_autofree gchar *name = g_strdup_printf (
          "%dp %s %s%s", frames[i].height, frames[i].format, kernels[j], frames[i].settings);
      g_autofree gchar *line = g_strdup_printf (
          "cufftconvolve backend=%s %s%s", options.backend, kernels[j], frames[i].settings);

      if (!row_is_wanted (name))
        continue;
      if (!clip)
        clip = clip_new (frames[i].format, frames[i].width, frames[i].height, MEMORY_CUDA);
      n_behind += run_row (clip, name, line);
    }
  }
  g_print ("\nIn %u rows the planner's choice is more than 15%% behind.%s\n", n_behind,
      n_behind > 0 ? " Please report them, with the name of your GPU." : "");
}
