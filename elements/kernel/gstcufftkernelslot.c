#include "elements/kernel/gstcufftkernelslot.h"

#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcuffttask.h"
#include "lib/error.h"
#include "lib/graph/signal.h"

/* A kernel of more taps than this is built only for a frame that is known to fit with it. */
#define LARGE_KERNEL ((gsize) 1024 * 1024)

/* What a kernel is built from. */
typedef struct {
  GstCufftValues *values;
  const GstCufftKernelSettings *settings; /* inside them */
  gint frame_width;
  gdouble pixel_aspect;
  GcfAxes axes;
  guint serial;

  /* Worked out as it is built. */
  gboolean is_first; /* no older kernel could stay */
  GcfRecipe recipe;
} Order;

struct GstCufftKernelSlot {
  GstElement *element;
  GstCufftTask *builder;
  gboolean is_blur;
  GstCufftKernelFunc make;

  GMutex lock; /* never held for long */
  Order wanted;
  guint built;   /* the serial of the last order that was dealt with */
  guint awaited; /* the last serial that frames may not pass */
  GstCufftValues *built_values;
  GcfKernel *kernel;

  GMutex build_lock; /* held for a whole build, and taken before the other */
  GcfLoaded *loaded; /* the source's values, kept so that moving a number does not read a file */
  guint loaded_serial;
  GPtrArray *warnings; /* of the last build */
};

GstCufftKernelSlot *
gst_cufft_kernel_slot_new (
    GstElement *element, GCancellable *cancellable, gboolean is_blur, GstCufftKernelFunc make)
{
  GstCufftKernelSlot *slot = g_new0 (GstCufftKernelSlot, 1);

  slot->element = element;
  slot->is_blur = is_blur;
  slot->make = make;
  slot->wanted.pixel_aspect = 1;
  slot->builder = gst_cufft_task_new (cancellable);
  g_mutex_init (&slot->lock);
  g_mutex_init (&slot->build_lock);
  return slot;
}

void
gst_cufft_kernel_slot_reset (GstCufftKernelSlot *slot)
{
  gst_cufft_task_reset (slot->builder);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) build_locker = g_mutex_locker_new (&slot->build_lock);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);
  g_clear_object (&slot->kernel);
  g_clear_pointer (&slot->built_values, gst_cufft_values_unref);
  g_clear_pointer (&slot->loaded, gcf_loaded_free);
  g_clear_pointer (&slot->warnings, g_ptr_array_unref);
}

void
gst_cufft_kernel_slot_free (GstCufftKernelSlot *slot)
{
  gst_cufft_kernel_slot_reset (slot);
  gst_cufft_task_free (slot->builder);
  g_clear_pointer (&slot->wanted.values, gst_cufft_values_unref);
  g_mutex_clear (&slot->lock);
  g_mutex_clear (&slot->build_lock);
  g_free (slot);
}

void
gst_cufft_kernel_slot_change (GstCufftKernelSlot *slot, GstCufftValues *values,
    const GstCufftKernelSettings *settings, gboolean exact)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

  g_clear_pointer (&slot->wanted.values, gst_cufft_values_unref);
  slot->wanted.values = gst_cufft_values_ref (values);
  slot->wanted.settings = settings;
  slot->wanted.serial++;
  if (exact || gst_cufft_kernel_settings_are_quick (settings))
    slot->awaited = slot->wanted.serial;
}

void
gst_cufft_kernel_slot_set_pixel_aspect (GstCufftKernelSlot *slot, gdouble pixel_aspect)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

  if (pixel_aspect != slot->wanted.pixel_aspect)
    slot->awaited = ++slot->wanted.serial;
  slot->wanted.pixel_aspect = pixel_aspect;
}

static const GcfTaps *
get_given (const GstCufftKernelSlot *slot)
{
  return slot->loaded ? gcf_loaded_get_taps (slot->loaded) : NULL;
}

static gboolean
undoes_given_blur (const GstCufftKernelSlot *slot, const Order *order)
{
  return slot->loaded && (slot->is_blur || order->recipe.mode == GCF_MODE_DECONVOLVE);
}

/* Taps that are typed or computed are exact, but those in a file have mostly been measured. */
static gboolean
comes_from_file (const Order *order)
{
  return !order->settings->sample && order->settings->location;
}

/* Also works out the recipe of @order. An application that goes from shape to shape while playing
 * leaves the sizes of the others set, so only the first must have its own. */
static gboolean
load_and_measure (GstCufftKernelSlot *slot, Order *order, GcfTaps *size, GError **error)
{
  const GstCufftKernelSettings *settings = order->settings;
  const gboolean has_source = gst_cufft_kernel_settings_have_source (settings);
  GcfRecipe *recipe = &order->recipe;

  *recipe = gst_cufft_kernel_settings_get_recipe (settings, order->values);
  recipe->pixel_aspect = order->pixel_aspect;
  if (!gcf_recipe_infer (recipe, has_source, error) ||
      (order->is_first && !gcf_recipe_check_size (recipe, has_source, error)))
    return FALSE;
  if (slot->is_blur && recipe->shape == GCF_SHAPE_IDENTITY && !has_source) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "There is no blur to undo. Give it as kernel-location, kernel-taps or kernel, or as a "
        "shape such as shape=disc radius=6.");
    return FALSE;
  }
  if (slot->loaded_serial != settings->source_serial)
    g_clear_pointer (&slot->loaded, gcf_loaded_free);
  slot->loaded_serial = settings->source_serial;
  if (!slot->loaded && has_source) {
    slot->loaded = gst_cufft_kernel_settings_load (settings, GCF_LOAD_KERNEL, error);
    if (!slot->loaded)
      return FALSE;
  }
  if (undoes_given_blur (slot, order) && comes_from_file (order))
    gcf_recipe_mend_blur (recipe, get_given (slot));
  return gcf_recipe_measure (recipe, get_given (slot), order->frame_width, size, error);
}

static GcfKernel *
make_kernel (GstCufftKernelSlot *slot, const Order *order, GError **error)
{
  if (slot->make)
    return slot->make (&order->recipe, get_given (slot), order->settings->n_sizes, error);

  g_autoptr (GcfTaps) taps =
      gcf_recipe_build (&order->recipe, get_given (slot), order->frame_width, error);

  if (!taps || !gcf_axes_allow (order->axes, taps, error) || !gcf_may_continue (error))
    return NULL;
  GST_DEBUG_OBJECT (slot->element, "Built a kernel of %dx%d", taps->width, taps->height);
  return gcf_kernel_new (taps);
}

/* What was said at the last build is not said again. */
static void
add_new_warnings (GstCufftKernelSlot *slot, const Order *order, GPtrArray *warnings)
{
  g_autoptr (GPtrArray) before = slot->warnings;
  g_autofree gchar *unused =
      gst_cufft_kernel_settings_list_unused (order->settings, &order->recipe);

  slot->warnings = g_ptr_array_new_with_free_func (g_free);
  if (unused) {
    g_ptr_array_add (slot->warnings,
        g_strdup_printf ("These settings have no effect on this kernel: %s. Check the shape and "
                         "the mode, or leave them out.",
            unused));
  }
  if (undoes_given_blur (slot, order) && !comes_from_file (order))
    gcf_recipe_check_blur (&order->recipe, get_given (slot), slot->warnings);
  for (guint i = 0; i < slot->warnings->len; i++) {
    const gchar *warning = slot->warnings->pdata[i];

    if (!before || !g_ptr_array_find_with_equal_func (before, warning, g_str_equal, NULL))
      g_ptr_array_add (warnings, g_strdup (warning));
  }
}

/* Sets @error if the settings are bad, whether or not there is an older kernel. If @large is not
 * NULL, a large kernel is only measured, into that. */
static void
build (GstCufftKernelSlot *slot, GcfTaps *large, GPtrArray *warnings, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) build_locker = g_mutex_locker_new (&slot->build_lock);
  g_autoptr (GcfKernel) kernel = NULL;
  GcfTaps size;

  g_mutex_lock (&slot->lock);
  Order order = slot->wanted;
  order.is_first = !slot->kernel;
  const gboolean up_to_date = slot->kernel && slot->built == order.serial;
  g_autoptr (GstCufftValues) values = gst_cufft_values_ref (order.values);
  g_mutex_unlock (&slot->lock);
  if (up_to_date)
    return;

  if (gcf_may_continue (error) && load_and_measure (slot, &order, &size, error)) {
    if (large && gcf_taps_plane_size (&size) > LARGE_KERNEL) {
      *large = size;
      return;
    }
    kernel = make_kernel (slot, &order, error);
  }
  if (g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (kernel)
    add_new_warnings (slot, &order, warnings);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);
  slot->built = order.serial;
  g_clear_pointer (&slot->built_values, gst_cufft_values_unref);
  slot->built_values = g_steal_pointer (&values);
  if (kernel)
    g_set_object (&slot->kernel, kernel);
}

/* Messages are posted with no lock held, because a bus handler may set properties. */
static gboolean
build_and_report (GstCufftKernelSlot *slot, gboolean has_old_kernel, GcfTaps *large, GError **error)
{
  GError *failure = NULL;
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);

  build (slot, large, warnings, &failure);
  if (failure &&
      !gst_cufft_keep_previous (
          slot->element, failure, has_old_kernel ? "The previous kernel stays." : NULL, error))
    return FALSE;
  for (guint i = 0; i < warnings->len; i++)
    GST_ELEMENT_WARNING (
        slot->element, LIBRARY, SETTINGS, ("%s", (gchar *) warnings->pdata[i]), (NULL));
  return TRUE;
}

static gboolean
run_builder (gpointer slot, GError **error)
{
  return build_and_report (slot, TRUE, NULL, error);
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
  const gboolean is_ramp = slot->wanted.settings->recipe.shape == GCF_SHAPE_RAMP &&
      !gst_cufft_kernel_settings_have_source (slot->wanted.settings);

  if (is_ramp && frame_width != slot->wanted.frame_width)
    slot->awaited = ++slot->wanted.serial;
  if (slot->kernel && !gcf_axes_allow (axes, gcf_kernel_get_taps (slot->kernel), NULL))
    g_clear_object (&slot->kernel);
  slot->wanted.frame_width = frame_width;
  slot->wanted.axes = axes;
}

/* Does what the next frame has to wait for. @large is as for build(). */
static gboolean
catch_up (GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes, GcfTaps *large, GError **error)
{
  g_mutex_lock (&slot->lock);
  follow_frames_locked (slot, frame_width, axes);
  const gboolean has_old = slot->kernel != NULL;
  const gboolean outdated = !has_old || slot->built != slot->wanted.serial;
  const gboolean must_wait = !has_old || (gint) (slot->awaited - slot->built) > 0;
  g_mutex_unlock (&slot->lock);

  if (!outdated ||
      (!must_wait && is_live (slot->element) &&
          !gst_cufft_task_start (slot->builder, run_builder, slot, 0)))
    return TRUE;
  return build_and_report (slot, has_old, large, error);
}

/* Both loop because another thread may drop the kernel as soon as it is built. */
GcfKernel *
gst_cufft_kernel_slot_get (GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes,
    GstCufftValues **values, GError **error)
{
  while (catch_up (slot, frame_width, axes, NULL, error)) {
    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

    if (slot->kernel) {
      *values = gst_cufft_values_ref (slot->built_values);
      return g_object_ref (slot->kernel);
    }
  }
  return NULL;
}

gboolean
gst_cufft_kernel_slot_measure (
    GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes, GcfTaps *size, GError **error)
{
  *size = (GcfTaps){ 0 };
  while (size->width == 0 && catch_up (slot, frame_width, axes, size, error)) {
    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&slot->lock);

    if (size->width == 0 && slot->kernel)
      *size = *gcf_kernel_get_taps (slot->kernel);
  }
  size->values = NULL;
  return size->width > 0;
}
