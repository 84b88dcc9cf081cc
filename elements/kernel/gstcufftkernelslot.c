#include "elements/kernel/gstcufftkernelslot.h"

#include "elements/common/gstcufftelements.h"
#include "lib/graph/signal.h"

struct GstCufftKernelSlot {
  GstElement *element;

  GMutex lock; /* never held for long */
  GstCufftKernelSettings settings;
  gint frame_width;
  GcfAxes axes;
  guint wanted, built; /* serials: the kernel is up to date when they are equal */
  guint awaited;       /* the last serial that frames may not pass */
  GcfKernel *kernel;
  GThread *builder;
  gboolean building;

  GMutex build_lock; /* held for a whole build, and taken before the other */
  GcfTaps *loaded;   /* the source's values, kept so that moving a number does not read a file */
  guint loaded_serial;
  gchar *unused;
};

GstCufftKernelSlot *
gst_cufft_kernel_slot_new (GstElement *element)
{
  GstCufftKernelSlot *slot = g_new0 (GstCufftKernelSlot, 1);

  slot->element = element;
  g_mutex_init (&slot->lock);
  g_mutex_init (&slot->build_lock);
  gst_cufft_kernel_settings_init (&slot->settings);
  return slot;
}

void
gst_cufft_kernel_slot_reset (GstCufftKernelSlot *slot)
{
  g_mutex_lock (&slot->lock);
  GThread *builder = g_steal_pointer (&slot->builder);
  g_mutex_unlock (&slot->lock);
  if (builder)
    g_thread_join (builder);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) build_locker = g_mutex_locker_new (&slot->build_lock);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);
  g_clear_object (&slot->kernel);
  g_clear_pointer (&slot->loaded, gcf_taps_unref);
  g_clear_pointer (&slot->unused, g_free);
}

void
gst_cufft_kernel_slot_free (GstCufftKernelSlot *slot)
{
  gst_cufft_kernel_slot_reset (slot);
  gst_cufft_kernel_settings_clear (&slot->settings);
  g_mutex_clear (&slot->lock);
  g_mutex_clear (&slot->build_lock);
  g_free (slot);
}

void
gst_cufft_kernel_slot_change (
    GstCufftKernelSlot *slot, const GstCufftKernelSettings *settings, gboolean exact)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

  gst_cufft_kernel_settings_copy (&slot->settings, settings);
  slot->wanted++;
  if (exact || gst_cufft_kernel_settings_are_quick (settings))
    slot->awaited = slot->wanted;
}

static GcfKernel *
make_kernel (GstCufftKernelSlot *slot, const GstCufftKernelSettings *settings, gint frame_width,
    GcfAxes axes, GError **error)
{
  if (slot->loaded_serial != settings->source_serial)
    g_clear_pointer (&slot->loaded, gcf_taps_unref);
  slot->loaded_serial = settings->source_serial;
  if (!slot->loaded && gst_cufft_kernel_settings_have_source (settings)) {
    slot->loaded = gst_cufft_kernel_settings_load (settings, error);
    if (!slot->loaded)
      return NULL;
  }

  g_autoptr (GcfTaps) taps = gcf_recipe_build (&settings->recipe, slot->loaded, frame_width, error);
  if (!taps || !gcf_axes_allow (axes, taps, error))
    return NULL;
  GST_DEBUG_OBJECT (slot->element, "Built a kernel of %dx%d", taps->width, taps->height);
  return gcf_kernel_new (taps);
}

/* The settings that have no effect, unless they were just as at the last build. */
static gchar *
find_newly_unused (GstCufftKernelSlot *slot, const GstCufftKernelSettings *settings)
{
  g_autofree gchar *before = slot->unused;

  slot->unused = gst_cufft_kernel_settings_list_unused (settings);
  return g_strcmp0 (before, slot->unused) != 0 ? g_strdup (slot->unused) : NULL;
}

/* Fails if the settings are bad, whether or not there is an older kernel. */
static gboolean
build (GstCufftKernelSlot *slot, gchar **unused, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) build_locker = g_mutex_locker_new (&slot->build_lock);
  g_auto (GstCufftKernelSettings) settings = { NULL };

  g_mutex_lock (&slot->lock);
  const gboolean up_to_date = slot->kernel && slot->built == slot->wanted;
  const guint serial = slot->wanted;
  const gint frame_width = slot->frame_width;
  const GcfAxes axes = slot->axes;
  gst_cufft_kernel_settings_copy (&settings, &slot->settings);
  g_mutex_unlock (&slot->lock);
  if (up_to_date)
    return TRUE;

  g_autoptr (GcfKernel) kernel = make_kernel (slot, &settings, frame_width, axes, error);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

  slot->built = serial;
  if (!kernel)
    return FALSE;
  g_set_object (&slot->kernel, kernel);
  *unused = find_newly_unused (slot, &settings);
  return TRUE;
}

/* Messages are posted with no lock held, because a bus handler may set properties. */
static gboolean
build_and_report (GstCufftKernelSlot *slot, gboolean has_old_kernel, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree gchar *unused = NULL;

  if (!build (slot, &unused, has_old_kernel ? &failure : error) && !has_old_kernel)
    return FALSE;
  if (failure)
    GST_ELEMENT_WARNING (slot->element, LIBRARY, SETTINGS,
        ("%s The previous kernel stays.", failure->message), (NULL));
  if (unused) {
    GST_ELEMENT_WARNING (slot->element, LIBRARY, SETTINGS,
        ("These settings have no effect on this kernel: %s. Check the shape and the mode, or leave "
         "them out.",
            unused),
        (NULL));
  }
  return TRUE;
}

static gpointer
run_builder (gpointer data)
{
  GstCufftKernelSlot *slot = data;

  build_and_report (slot, TRUE, NULL);
  g_mutex_lock (&slot->lock);
  slot->building = FALSE;
  g_mutex_unlock (&slot->lock);
  return NULL;
}

/* FALSE if no thread can be had. */
static gboolean
build_in_background (GstCufftKernelSlot *slot)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

  if (!slot->building) {
    g_clear_pointer (&slot->builder, g_thread_join);
    slot->builder = g_thread_try_new ("cufft-kernel", run_builder, slot, NULL);
    slot->building = slot->builder != NULL;
  }
  return slot->building;
}

static gboolean
is_live (GstElement *element)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return live;
}

/* A kernel that was made for other frames is no fallback, so it is dropped. */
static void
follow_frames_locked (GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes)
{
  const gboolean is_ramp = slot->settings.recipe.shape == GCF_SHAPE_RAMP &&
      !gst_cufft_kernel_settings_have_source (&slot->settings);

  if (is_ramp && frame_width != slot->frame_width)
    slot->awaited = ++slot->wanted;
  if (slot->kernel && !gcf_axes_allow (axes, gcf_kernel_get_taps (slot->kernel), NULL))
    g_clear_object (&slot->kernel);
  slot->frame_width = frame_width;
  slot->axes = axes;
}

GcfKernel *
gst_cufft_kernel_slot_get (GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes, GError **error)
{
  g_mutex_lock (&slot->lock);
  follow_frames_locked (slot, frame_width, axes);
  g_autoptr (GcfKernel) old = slot->kernel ? g_object_ref (slot->kernel) : NULL;
  const gboolean outdated = !old || slot->built != slot->wanted;
  const gboolean must_wait = !old || (gint) (slot->awaited - slot->built) > 0;
  g_mutex_unlock (&slot->lock);

  if (!outdated || (!must_wait && is_live (slot->element) && build_in_background (slot)))
    return g_steal_pointer (&old);
  if (!build_and_report (slot, old != NULL, error))
    return NULL;

  g_mutex_lock (&slot->lock);
  GcfKernel *kernel = slot->kernel ? g_object_ref (slot->kernel) : NULL;
  g_mutex_unlock (&slot->lock);

  /* Another thread may have dropped it in between. */
  return kernel ? kernel : gst_cufft_kernel_slot_get (slot, frame_width, axes, error);
}
