#include "tests/robustness/watch.h"

#include "tests/robustness/driver.h"

#include <malloc.h>
#include <string.h>

#define KIB G_GINT64_CONSTANT (1024)
#define MIB (1024 * KIB)

#define SETTLE_STEPS 200
#define SETTLE_STEP_US 10000

/* The sanitizers bring an allocator of their own, and this with it. */
size_t __sanitizer_get_current_allocated_bytes (void) __attribute__ ((weak));

static const struct {
  const gchar *name;
  gint64 slack;
} measures[N_HELD] = {
  [HELD_HEAP] = { "heap bytes", 256 * KIB },
  [HELD_RESIDENT] = { "resident bytes", 16 * MIB },
  [HELD_THREADS] = { "threads", 0 },
  [HELD_DESCRIPTORS] = { "descriptors", 0 },
  [HELD_DEVICE] = { "device bytes", 2 * MIB }, /* one of the driver's pages */
  [HELD_WORKING] = { "bytes of working memory", 256 * KIB },
  [HELD_PINNED] = { "bytes of pinned memory", 64 * KIB },
};

void
watch_init (gint *argc, gchar ***argv)
{
  g_setenv ("GST_TRACERS", "leaks", FALSE);
  setup_init (argc, argv);

  /* Or streaming threads would linger in GLib's pool. */
  g_thread_pool_set_max_unused_threads (0);
}

gint
watch_run (void)
{
  const gint status = setup_run ();

  /* The tracer reports with a warning. */
  g_log_set_always_fatal (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
  gst_deinit ();
  return status;
}

static gint64
count_entries (const gchar *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  gint64 count = 0;

  g_assert_nonnull (folder);
  while (folder && g_dir_read_name (folder))
    count++;
  return count;
}

static gint64
resident_bytes (void)
{
  static const gchar field[] = "VmRSS:";
  g_autofree gchar *status = NULL;

  malloc_trim (0);
  g_assert_true (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  const gchar *line = status ? strstr (status, field) : NULL;
  g_assert_nonnull (line);
  return line ? g_ascii_strtoll (line + strlen (field), NULL, 10) * KIB : 0;
}

Footprint
footprint_take (const Setup *setup, Rig *rig)
{
  Footprint footprint = { 0 };

  if (rig) {
    gst_bus_set_flushing (GST_ELEMENT_BUS (rig->pipeline), TRUE);
    gst_bus_set_flushing (GST_ELEMENT_BUS (rig->pipeline), FALSE);
    footprint.held[HELD_WORKING] = (gint64) rig_count (rig, "filter", "memory");
    footprint.held[HELD_PINNED] = (gint64) rig_count (rig, "filter", "pinned-memory");
  }
  if (g_str_equal (setup->backend, "cuda"))
    footprint.held[HELD_DEVICE] = driver_used_bytes ();

  /* A sanitizer keeps freed memory resident on purpose. */
  if (__sanitizer_get_current_allocated_bytes) {
    footprint.held[HELD_HEAP] = (gint64) __sanitizer_get_current_allocated_bytes ();
  } else {
    const struct mallinfo2 heap = mallinfo2 ();
    footprint.held[HELD_HEAP] = (gint64) (heap.uordblks + heap.hblkhd);
    footprint.held[HELD_RESIDENT] = resident_bytes ();
  }
  footprint.held[HELD_THREADS] = count_entries ("/proc/self/task");
  footprint.held[HELD_DESCRIPTORS] = count_entries ("/proc/self/fd");
  return footprint;
}

void
expect_no_growth (const Footprint *before, const Setup *setup, Rig *rig)
{
  Footprint now = footprint_take (setup, rig);

  for (gint i = 0; i < SETTLE_STEPS && now.held[HELD_THREADS] > before->held[HELD_THREADS]; i++) {
    g_usleep (SETTLE_STEP_US);
    now = footprint_take (setup, rig);
  }
  for (Held i = 0; i < N_HELD; i++) {
    g_autofree gchar *change =
        g_strdup_printf ("%s went from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, measures[i].name,
            before->held[i], now.held[i]);

    if (expect (now.held[i] <= before->held[i] + measures[i].slack, "%s", change) &&
        g_test_verbose ())
      g_test_message ("%s", change);
  }
}

void
expect_refusal (Rig *rig, const gchar *words)
{
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");

  if (!expect (sample == NULL, "a frame came out, not an error about \"%s\"", words ? words : "")) {
    rig_set_state (rig, GST_STATE_NULL);
    return;
  }

  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, words ? words : "");
  if (error && g_test_verbose ())
    g_test_message ("%s", error);
}

void
expect_working (Rig *rig)
{
  g_autoptr (Frame) input = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Kernel) kernel = kernel_new_sparse (7, 5, 1, 2);
  const Filter filter = filter_of (kernel);

  kernel_apply (kernel, rig_element (rig, "filter"));
  g_autoptr (Frame) output = rig_filter (rig, input);
  expect_filtered (output, input, &filter);
}
