/* The GPU benchmark. docs/performance-gpu.md is made from its tables.
 *
 *   bench-gpu [SECTION...]                               all sections, or those named
 *   bench-gpu SECTION --only=REGEX                       some rows, of those that have names
 *   bench-gpu line FORMAT WIDTHxHEIGHT MEMORY ELEMENTS...  launch fragments, one after another
 *
 * MEMORY is cuda, pinned or pageable. --help lists the options.
 */

#include "tests/bench/check.h"
#include "tests/bench/cliffs.h"
#include "tests/bench/peers.h"
#include "tests/bench/rig.h"
#include "tests/bench/routes.h"
#include "tests/bench/settings.h"
#include "tests/bench/table.h"

#include <math.h>

#define N_PIPELINES 32
#define PIPELINE_FRAMES 400

typedef struct {
  gint width, height;
} Size;

static const Size sizes[] = { { 1920, 1080 }, { 3840, 2160 }, { 7680, 4320 } };
static const Size *const hd = &sizes[0], *const uhd = &sizes[1];
static const gint kernel_sizes[] = { 3, 7, 15, 31, 63, 127, 255, 511 };

static gdouble
time_chain (const Clip *clip, const Kernel *kernel, const gchar *properties, gboolean queue)
{
  g_autoptr (Rig) rig = rig_new_chain (clip, kernel, properties, queue);

  return rig_time (rig);
}

/* CUDA memory has no grey format, so one plane is a third of a Y444 frame. */
static void
bench_plane (const Size *size)
{
  g_autoptr (Clip) clip = clip_new ("Y444", size->width, size->height, MEMORY_CUDA);
  g_autofree gchar *title = g_strdup_printf (
      "%dx%d, microseconds for an 8-bit plane in CUDA memory; copying it takes %.1f", size->width,
      size->height, time_device_copy (clip->info.size) / 3);

  print_header (title, "K | path | gst-cufft | textbook | times faster | fusion=off | NPP | VkFFT");
  for (guint i = 0; i < G_N_ELEMENTS (kernel_sizes); i++) {
    g_autoptr (Kernel) kernel = kernel_new_dense (kernel_sizes[i], FALSE);
    g_autoptr (Rig) rig = rig_new_chain (clip, kernel, "", FALSE);
    g_autofree gchar *path = rig_get_path (rig);
    const gdouble ours = rig_time (rig) / 3,
                  textbook = time_textbook (size->width, size->height, kernel);

    g_print (
        "| %d | %s | %.1f | %.0f | %.1f |", kernel->width, path, ours, textbook, textbook / ours);
    print_cell (time_chain (clip, kernel, "fusion=off", FALSE) / 3, 0);
    print_cell (
        kernel->width <= 31 ? time_npp (PEER_NPP_GENERAL, size->width, size->height, kernel) : NAN,
        1);

    /* VkFFT compiles every size that it tries, and its time is flat below this. */
    print_cell (kernel->width >= 63 && size->height <= uhd->height
            ? time_vkfft (size->width, size->height, kernel)
            : NAN,
        0);
    g_print ("\n");
  }
}

static void
bench_1080p (void)
{
  bench_plane (hd);
}

static void
bench_4k (void)
{
  bench_plane (uhd);
}

static void
bench_8k (void)
{
  bench_plane (&sizes[2]);
}

static void
bench_formats (void)
{
  static const struct {
    const gchar *name;
    gdouble planes; /* filtered samples a pixel */
  } formats[] = { { "Y444", 3 }, { "NV12", 1.5 }, { "P010_10LE", 1.5 }, { "RGBA", 3 } };

  print_header ("Microseconds a frame in CUDA memory, and in brackets the cost of a filtered "
                "sample against Y444's",
      "frame | K=3 | 7 | 15 | 31 | 63 | 127 | 255 | 511");
  for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
    gdouble plane[G_N_ELEMENTS (kernel_sizes)];

    for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
      g_autoptr (Clip) clip =
          clip_new (formats[f].name, sizes[s].width, sizes[s].height, MEMORY_CUDA);

      g_print ("| %dp %s |", sizes[s].height, formats[f].name);
      for (guint i = 0; i < G_N_ELEMENTS (kernel_sizes); i++) {
        g_autoptr (Kernel) kernel = kernel_new_dense (kernel_sizes[i], FALSE);
        const gdouble time = time_chain (clip, kernel, "", FALSE);

        if (f == 0)
          plane[i] = time / formats[f].planes;
        g_print (" %.0f (%.2f) |", time, time / formats[f].planes / plane[i]);
      }
      g_print ("\n");
    }
  }
}

static void
bench_system_row (const Clip *clip, gint kernel_size, const gchar *properties)
{
  g_autoptr (Kernel) kernel = kernel_new_dense (kernel_size, FALSE);
  g_autoptr (Rig) rig = rig_new_chain (clip, kernel, properties, TRUE);
  const gdouble queued = rig_time (rig), copies = time_two_way_copies (clip->info.size);
  const gdouble serial = time_chain (clip, kernel, properties, FALSE);

  g_print ("| %dp %s%s | %d %s | %.0f | %.0f%% | %.2f | %.2f | %.0f | %.0f |\n", clip->info.height,
      clip->info.finfo->name, clip->memory == MEMORY_PAGEABLE ? ", pageable" : "", kernel_size,
      properties, 1e6 / queued, 100 * copies / queued, serial / queued, serial / 1e3,
      rig_get_startup (rig) / 1e3, (gdouble) rig_get_stat (rig, "memory") / 1e6);
}

static void
bench_system (void)
{
  static const gchar *const formats[] = { "GRAY8", "NV12", "P010_10LE", "RGBA" };
  g_autoptr (Clip) pinned = clip_new ("NV12", uhd->width, uhd->height, MEMORY_PINNED);
  g_autoptr (Clip) pageable = clip_new ("NV12", uhd->width, uhd->height, MEMORY_PAGEABLE);

  print_header ("From and to system memory, with a queue after the crop and every frame mapped",
      "frame | K | frames/s | of two-way copies | against no queue | latency, ms | first frame, ms "
      "| device MB");
  bench_system_row (pinned, 31, "fusion=off");
  bench_system_row (pageable, 31, "fusion=off");
  bench_system_row (pageable, 31, "");
  for (guint i = 0; i < G_N_ELEMENTS (kernel_sizes); i++)
    bench_system_row (pinned, kernel_sizes[i], "");

  for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
    for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
      if (&sizes[s] != uhd || !g_str_equal (formats[f], "NV12")) {
        g_autoptr (Clip) clip =
            clip_new (formats[f], sizes[s].width, sizes[s].height, MEMORY_PINNED);
        bench_system_row (clip, 31, "");
      }
    }
  }
}

static gpointer
run_pipeline (gpointer rig)
{
  rig_run (rig, PIPELINE_FRAMES);
  return NULL;
}

static void
bench_many_row (Memory memory, gint kernel_size)
{
  g_autoptr (Clip) clip = clip_new ("NV12", hd->width, hd->height, memory);
  g_autoptr (Kernel) kernel = kernel_new_dense (kernel_size, FALSE);
  g_autoptr (GPtrArray) rigs = g_ptr_array_new_with_free_func ((GDestroyNotify) rig_free);
  const gdouble alone = time_chain (clip, kernel, "", memory != MEMORY_CUDA);
  GThread *threads[N_PIPELINES];

  for (gint i = 0; i < N_PIPELINES; i++) {
    g_ptr_array_add (rigs, rig_new_chain (clip, kernel, "", memory != MEMORY_CUDA));
    rig_run (g_ptr_array_index (rigs, i), clip->frames->len + 8);
  }

  const gint64 start = g_get_monotonic_time ();
  for (gint i = 0; i < N_PIPELINES; i++)
    threads[i] = g_thread_new ("pipeline", run_pipeline, g_ptr_array_index (rigs, i));
  for (gint i = 0; i < N_PIPELINES; i++)
    g_thread_join (threads[i]);
  const gdouble together =
      (gdouble) (g_get_monotonic_time () - start) / (N_PIPELINES * PIPELINE_FRAMES);

  g_print ("| %s | %d | %.0f | %.0f | %.0f%% | %.0f | %.0f |\n",
      memory == MEMORY_CUDA ? "CUDA" : "system", kernel_size, 1e6 / alone, 1e6 / together,
      100 * alone / together, (gdouble) rig_get_stat (g_ptr_array_index (rigs, 0), "memory") / 1e6,
      (gdouble) rig_get_stat (g_ptr_array_index (rigs, 1), "memory") / 1e6);
}

static void
bench_many (void)
{
  print_header ("32 pipelines of 1080p NV12 in one process",
      "memory | K | one, frames/s | all, frames/s | ratio | device MB, first | each other");
  bench_many_row (MEMORY_CUDA, 31);
  bench_many_row (MEMORY_CUDA, 255);
  bench_many_row (MEMORY_PINNED, 31);
}

static gchar *
kernel_to_text (const Kernel *kernel, gint n_slices)
{
  GString *text = g_string_new (NULL);

  for (gint i = 0; i < n_slices * kernel->width * kernel->width; i++) {
    const gint tap = i % (kernel->width * kernel->width);

    g_string_append (text, i == 0 ? "" : (tap == 0 ? "|" : (tap % kernel->width == 0 ? ";" : " ")));
    g_string_append_printf (text, "%d", (gint) (kernel->taps[tap] * 1e6) + i);
  }
  return g_string_free (text, FALSE);
}

static void
bench_jobs (void)
{
  g_autoptr (Clip) planes = clip_new ("Y444", hd->width, hd->height, MEMORY_CUDA);
  g_autoptr (Clip) video = clip_new ("NV12", hd->width, hd->height, MEMORY_CUDA);
  g_autoptr (Kernel) kernel = kernel_new_dense (31, FALSE);
  g_autoptr (Kernel) template = kernel_new_dense (64, FALSE);
  g_autofree gchar *slices = kernel_to_text (kernel, 9);
  g_autofree gchar *temporal_line =
      g_strdup_printf ("cufftforward backend=cuda ! cuffttemporal anchor-t=0 kernel-taps=\"%s\" ! "
                       "cufftinverse ! cufftcrop",
          slices);
  g_autoptr (Rig) temporal = rig_new (planes, temporal_line);
  g_autoptr (GstSample) sample = kernel_to_sample (template);
  g_autoptr (Rig) match =
      rig_new_with_sample (video, "cufftmatch name=filter backend=cuda", "template", sample);

  print_header ("Other jobs at 1080p in CUDA memory", "job | microseconds");
  g_print ("| cuffttemporal, 9x31x31, a plane | %.0f |\n", rig_time (temporal) / 3);
  g_print ("| nine 31x31 convolutions with fusion=off, a plane | %.0f |\n",
      9 * time_chain (planes, kernel, "fusion=off", FALSE) / 3);
  g_print ("| cufftmatch, 64x64, an NV12 frame | %.0f |\n", rig_time (match));
}

static void
bench_camera (void)
{
  static const gchar *const lines[] = { "cufftdenoise", "cufftdenoise temporal=false",
    "cufftdenoise noise=0.04", "cufftstabilize", "cufftstabilize look-ahead=0",
    "cufftstabilize look-ahead=120", "cufftstabilize mode=lock", "cufftstabilize mode=measure" };
  static const struct {
    const gchar *name, *after;
    const Size *size;
    Memory memory;
  } sources[] = { { "1080p", "", &sizes[0], MEMORY_CUDA }, { "4K", "", &sizes[1], MEMORY_CUDA },
    { "8K", "", &sizes[2], MEMORY_CUDA },
    { "1080p, pageable", "! queue max-size-bytes=0 max-size-buffers=3", &sizes[0],
        MEMORY_PAGEABLE } };

  print_header ("Shaky and noisy NV12", "frame | element | microseconds | a second");
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autoptr (Clip) clip = NULL;

    for (guint j = 0; j < G_N_ELEMENTS (lines); j++) {
      g_autofree gchar *name = g_strdup_printf ("%s | %s", sources[i].name, lines[j]);
      g_autofree gchar *line =
          g_strdup_printf ("%s backend=%s %s", lines[j], options.backend, sources[i].after);

      if (!row_is_wanted (name))
        continue;
      if (!clip)
        clip = clip_new_filmed (
            "NV12", sources[i].size->width, sources[i].size->height, sources[i].memory);

      g_autoptr (Rig) rig = rig_new (clip, line);
      const gdouble time = rig_time (rig);
      g_print ("| %s | %.0f | %.0f |\n", name, time, 1e6 / time);
    }
  }
}

static void
bench_lines (gchar **args)
{
  static const gchar *const memories[] = {
    [MEMORY_CUDA] = "cuda", [MEMORY_PINNED] = "pinned", [MEMORY_PAGEABLE] = "pageable"
  };
  gchar *rest;
  const gint width = (gint) g_ascii_strtoll (args[1], &rest, 10);
  const gint height = *rest == 'x' ? (gint) g_ascii_strtoll (rest + 1, NULL, 10) : 0;
  guint memory = 0;

  while (memory < G_N_ELEMENTS (memories) && !g_str_equal (memories[memory], args[2]))
    memory++;
  if (width <= 0 || height <= 0 || memory == G_N_ELEMENTS (memories))
    g_error ("Expected a size such as 1920x1080, and then cuda, pinned or pageable");

  g_autoptr (Clip) clip = clip_new (args[0], width, height, memory);
  for (gchar **line = args + 3; *line; line++) {
    g_autoptr (Rig) rig = rig_can_build (*line) ? rig_new (clip, *line) : NULL;
    const gdouble time = rig ? rig_time (rig) : NAN;
    g_autofree gchar *path = rig ? rig_get_path (rig) : g_strdup ("does not parse");

    g_print ("| %s %s %s | %s |", args[0], args[1], args[2], *line);
    print_cell (time, 1);
    g_print (" %s |\n", path);
  }
}

static void
bench_first_frame (void)
{
  g_autoptr (Clip) clip = clip_new ("NV12", uhd->width, uhd->height, MEMORY_PINNED);
  g_autoptr (Kernel) kernel = kernel_new_dense (255, FALSE);
  g_autoptr (Rig) rig = rig_new_chain (clip, kernel, "", FALSE);

  g_print ("The first 4K frame under a kernel of 255 took %.0f ms.\n", rig_get_startup (rig) / 1e3);
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *name;
    void (*run) (void);
  } sections[] = { { "first", bench_first_frame }, { "settings", bench_settings },
    { "4k", bench_4k }, { "1080p", bench_1080p }, { "8k", bench_8k }, { "formats", bench_formats },
    { "system", bench_system }, { "many", bench_many }, { "jobs", bench_jobs },
    { "camera", bench_camera }, { "cliffs", bench_cliffs }, { "routes", bench_routes } };
  const GOptionEntry entries[] = {
    { "only", 0, 0, G_OPTION_ARG_STRING, &options.only, "Run only these rows", "REGEX" },
    { "frames", 0, 0, G_OPTION_ARG_INT, &options.n_frames,
        "Send only so many frames a row, for a profiler", "N" },
    { "backend", 0, 0, G_OPTION_ARG_STRING, &options.backend,
        "With cpu, try settings, cliffs, routes or line without a GPU", "NAME" },
    { "shrink", 0, 0, G_OPTION_ARG_INT, &options.shrink, "Divide the frames' sides", "N" },
    { "opaque", 0, 0, G_OPTION_ARG_NONE, &options.opaque, "Give 8-bit frames no transparency" },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("[SECTION...]");
  g_autoptr (GError) error = NULL;

  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  if (!g_option_context_parse (context, &argc, &argv, &error))
    g_error ("%s", error->message);

  if (argc > 5 && g_str_equal (argv[1], "line")) {
    bench_lines (argv + 2);
    return 0;
  }

  /* An idle pipeline keeps the CUDA context alive between the others. */
  g_autoptr (Clip) clip = clip_new ("NV12", 64, 64, MEMORY_PAGEABLE);
  g_autofree gchar *line = g_strdup_printf ("cufftconvolve backend=%s", options.backend);
  G_GNUC_UNUSED g_autoptr (Rig) idle = rig_new (clip, line);

  g_autofree gchar *version = gst_version_string ();
  g_print ("%s\n", version);
  for (guint i = 0; i < G_N_ELEMENTS (sections); i++) {
    if (argc == 1 || g_strv_contains ((const gchar *const *) argv + 1, sections[i].name))
      sections[i].run ();
  }
  return check_count_failures () > 0;
}
