#include "elements/base/gstcufftcontrol.h"

#include "elements/common/gstcufftcaps.h"

/* How long a state change waits to learn whether a kernel's source is bad. */
#define START_PATIENCE (200 * G_TIME_SPAN_MILLISECOND)

enum {
  PROP_ACTIVE_BACKEND = 1,
  PROP_STATS,
};

typedef struct {
  enum {
    COMMITTED,
    SET,
    SET_BY_BINDING
  } state;
  guint64 loose_at; /* the serial of its last commit that did not wait for a kernel */
} Field;

struct GstCufftControl {
  GCancellable *cancellable;
  GstCufftTask *preparation;
  GstCufftKernelSlot *slot;
  GstCufftStats stats;

  GMutex lock;
  GstCufftSettings *latest;                                /* as the properties read */
  GstCufftSettings *committed;                             /* replaced, and never changed */
  GstCufftSettings *loose;                                 /* each field as of its loose_at */
  Field fields[GST_CUFFT_VALUES_MAX_SIZE / sizeof (gint)]; /* by offset */
  guint64 kernel_at; /* the serial of the last commit that touched the kernel */
  gboolean stopping;
  gboolean hurries;

  /* Atomic. */
  gint stale;          /* the choice may be out of date */
  gint has_bound;      /* some field is SET_BY_BINDING */
  GThread *controller; /* the thread that is applying control bindings, if any */

  /* The streaming thread's. */
  GstCufftChoice choice;
  gint frame_width;
  GcfAxes axes;
};

static G_DEFINE_QUARK (GstCufftControl, control);
static G_DEFINE_QUARK (GstCufftSets, sets);

static Field *
field_of (GstCufftControl *control, GParamSpec *spec)
{
  return &control->fields[gst_cufft_property_get_offset (spec) / sizeof (gint)];
}

static gboolean
is_of_kernel (GParamSpec *spec)
{
  return gst_cufft_property_get_offset (spec) - offsetof (GstCufftSettings, kernel) <
      sizeof (GstCufftKernelSettings);
}

static gboolean
is_urgent (const GstCufftControl *control, GParamSpec *spec)
{
  return control->hurries && gst_cufft_property_get_offset (spec) >= sizeof (GstCufftSettings);
}

static GstCufftSettings *
settings_copy (GstCufftValues *values)
{
  return (GstCufftSettings *) gst_cufft_values_copy (values);
}

void
gst_cufft_control_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstCufftControl *control = g_object_get_qdata (object, control_quark ());
  const gboolean bound = g_atomic_pointer_get (&control->controller) == g_thread_self ();
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);

  gst_cufft_values_set (&control->latest->values, spec, value);
  field_of (control, spec)->state = bound ? SET_BY_BINDING : SET;
  if (bound)
    g_atomic_int_set (&control->has_bound, TRUE);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstCufftControl *control = g_object_get_qdata (object, control_quark ());

  if (id == PROP_ACTIVE_BACKEND) {
    g_value_set_enum (value, gst_cufft_stats_get_backend (&control->stats));
  } else if (id == PROP_STATS) {
    g_value_take_boxed (value, gst_cufft_stats_read (&control->stats));
  } else {
    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);
    gst_cufft_values_get (&control->latest->values, spec, value);
  }
}

/* Commits those of @specs that are in the state @least or a later one. */
static void
commit (GstCufftControl *control, GParamSpec *const *specs, guint n_specs, guint least)
{
  g_autoptr (GstCufftSettings) before = NULL;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);
  gboolean any = FALSE, touches_kernel = FALSE, exact = FALSE;

  for (guint i = 0; i < n_specs; i++) {
    const guint state = field_of (control, specs[i])->state;

    any |= state >= least;
    touches_kernel |= state >= least && is_of_kernel (specs[i]);
    exact |= state == SET_BY_BINDING && is_of_kernel (specs[i]);
  }
  if (!any)
    return;

  before = control->committed;
  GstCufftSettings *next = control->committed = settings_copy (&before->values);
  next->values.serial++;
  for (guint i = 0; i < n_specs; i++) {
    Field *field = field_of (control, specs[i]);

    if (field->state < least)
      continue;
    gst_cufft_values_copy_field (&next->values, &control->latest->values, specs[i]);
    if (is_of_kernel (specs[i])) {
      next->kernel.source_serial +=
          specs[i]->value_type == G_TYPE_STRING || specs[i]->value_type == GST_TYPE_SAMPLE;
    } else if (!touches_kernel || field->state == SET_BY_BINDING || is_urgent (control, specs[i])) {
      gst_cufft_values_copy_field (&control->loose->values, &next->values, specs[i]);
      field->loose_at = next->values.serial;
    }
    field->state = COMMITTED;
  }
  if (touches_kernel && control->slot) {
    control->kernel_at = next->values.serial;
    gst_cufft_kernel_slot_change (control->slot, &next->values, &next->kernel, exact);
  }
  g_atomic_int_set (&control->stale, TRUE);
}

static void
commit_all (GstCufftControl *control, guint least)
{
  const GPtrArray *specs = control->latest->values.specs;

  commit (control, (GParamSpec **) specs->pdata, specs->len, least);
}

void
gst_cufft_control_commit (GstCufftControl *control, GParamSpec **specs, guint n_specs)
{
  commit (control, specs, n_specs, SET);
}

/* Called once at the end of a g_object_set(), so no frame sees only some of its properties. */
static void
dispatch_properties_changed (GObject *object, guint n_specs, GParamSpec **specs)
{
  GstCufftControl *control = g_object_get_qdata (object, control_quark ());

  if (control)
    gst_cufft_control_commit (control, specs, n_specs);
  G_OBJECT_CLASS (g_type_class_peek (GST_TYPE_OBJECT))
      ->dispatch_properties_changed (object, n_specs, specs);
}

void
gst_cufft_control_install (GObjectClass *klass, GstCufftSets sets, const GcfRecipe *kernel)
{
  klass->set_property = gst_cufft_control_set_property;
  klass->get_property = get_property;
  klass->dispatch_properties_changed = dispatch_properties_changed;
  g_type_set_qdata (G_OBJECT_CLASS_TYPE (klass), sets_quark (), GUINT_TO_POINTER (sets));
  gst_cufft_settings_install (klass, sets, kernel);

  if (sets & GST_CUFFT_HAS_DEVICE) {
    g_object_class_install_property (klass, PROP_ACTIVE_BACKEND,
        g_param_spec_enum ("active-backend", "Active back end",
            "The back end in use (auto until the element has started)",
            gst_cufft_backend_get_type (), GST_CUFFT_BACKEND_AUTO,
            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  }
  if (sets & GST_CUFFT_HAS_STATS) {
    g_object_class_install_property (klass, PROP_STATS,
        g_param_spec_boxed ("stats", "Statistics",
            "The backend, device, path and strategy; padded-width and padded-height in pixels; "
            "counts of frames, uploads and downloads; device-time in nanoseconds a frame; memory "
            "and pinned-memory in bytes",
            GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  }
}

GstCufftSets
gst_cufft_get_sets (gpointer element)
{
  return GPOINTER_TO_UINT (g_type_get_qdata (G_OBJECT_TYPE (element), sets_quark ()));
}

static void
control_finalize (gpointer data)
{
  GstCufftControl *control = data;

  gst_cufft_control_forget_choice (control);
  gst_cufft_task_free (control->preparation);
  g_clear_pointer (&control->slot, gst_cufft_kernel_slot_free);
  g_object_unref (control->cancellable);
  gst_cufft_stats_clear (&control->stats);
  gst_cufft_settings_unref (control->latest);
  gst_cufft_settings_unref (control->committed);
  gst_cufft_settings_unref (control->loose);
  g_mutex_clear (&control->lock);
}

static void
control_unref (gpointer control)
{
  g_atomic_rc_box_release_full (control, control_finalize);
}

GstCufftControl *
gst_cufft_control_new (GstElement *element)
{
  GstCufftControl *control = g_atomic_rc_box_new0 (GstCufftControl);

  control->cancellable = g_cancellable_new ();
  control->preparation = gst_cufft_task_new (control->cancellable);
  g_mutex_init (&control->lock);
  g_mutex_init (&control->stats.lock);
  control->latest = gst_cufft_settings_new (G_OBJECT_GET_CLASS (element));
  control->committed = settings_copy (&control->latest->values);
  control->loose = settings_copy (&control->latest->values);
  control->hurries = gst_cufft_get_sets (element) & GST_CUFFT_HURRIES;
  g_object_set_qdata_full (G_OBJECT (element), control_quark (), control, control_unref);
  return control;
}

void
gst_cufft_control_share (GstCufftControl *control, GstElement *element)
{
  g_object_set_qdata_full (
      G_OBJECT (element), control_quark (), g_atomic_rc_box_acquire (control), control_unref);
}

void
gst_cufft_control_add_kernel (
    GstCufftControl *control, GstElement *element, GstCufftKernelFunc make)
{
  control->slot = gst_cufft_kernel_slot_new (
      element, control->cancellable, gst_cufft_get_sets (element) & GST_CUFFT_UNDOES_KERNEL, make);
  gst_cufft_kernel_slot_change (
      control->slot, &control->committed->values, &control->committed->kernel, TRUE);
}

GstCufftSettings *
gst_cufft_control_get_settings (GstCufftControl *control)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);

  return (GstCufftSettings *) gst_cufft_values_ref (&control->committed->values);
}

GstCufftStats *
gst_cufft_control_get_stats (GstCufftControl *control)
{
  return &control->stats;
}

void
gst_cufft_control_start (GstCufftControl *control)
{
  commit_all (control, SET);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);
  control->stopping = FALSE;
  g_cancellable_reset (control->cancellable);
}

void
gst_cufft_control_interrupt (GstCufftControl *control)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);

  control->stopping = TRUE;
  g_cancellable_cancel (control->cancellable);
}

void
gst_cufft_control_stop (GstCufftControl *control)
{
  gst_cufft_control_interrupt (control);
  gst_cufft_task_reset (control->preparation);
  if (control->slot)
    gst_cufft_kernel_slot_reset (control->slot);
}

static void
see_caps (GstCufftControl *control, GstEvent *event)
{
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  gst_cufft_kernel_slot_set_pixel_aspect (control->slot, gst_cufft_caps_get_pixel_aspect (caps));
  g_atomic_int_set (&control->stale, TRUE);
}

void
gst_cufft_control_see_event (GstCufftControl *control, GstEvent *event)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_START)
    g_cancellable_cancel (control->cancellable);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP && !control->stopping)
    g_cancellable_reset (control->cancellable);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS && control->slot)
    see_caps (control, event);
}

void
gst_cufft_control_enter (GstCufftControl *control)
{
  g_cancellable_push_current (control->cancellable);
}

void
gst_cufft_control_leave (GstCufftControl *control)
{
  g_cancellable_pop_current (control->cancellable);
}

static gboolean
check_kernel (gpointer slot, GError **error)
{
  GcfTaps size;

  return gst_cufft_kernel_slot_measure (slot, 1, GCF_AXES_BOTH, &size, error);
}

gboolean
gst_cufft_control_prepare (
    GstCufftControl *control, GstCufftTaskFunc func, gpointer data, GError **error)
{
  g_autoptr (GstCufftSettings) settings = gst_cufft_control_get_settings (control);
  const GstCufftKernelSettings *kernel = &settings->kernel;

  if (!func) {
    func = check_kernel;
    data = control->slot;
  }

  /* What cannot take long is not left to a race with the clock. */
  if (gst_cufft_kernel_settings_are_quick (kernel) ||
      (!kernel->sample && kernel->location && !g_file_test (kernel->location, G_FILE_TEST_EXISTS)))
    return func (data, error);
  return !gst_cufft_task_start (control->preparation, func, data, START_PATIENCE) ||
      gst_cufft_control_wait (control, error);
}

gboolean
gst_cufft_control_wait (GstCufftControl *control, GError **error)
{
  return gst_cufft_task_finish (control->preparation, error);
}

gboolean
gst_cufft_control_measure_kernel (
    GstCufftControl *control, gint frame_width, GcfAxes axes, GcfTaps *size)
{
  gst_cufft_control_enter (control);
  const gboolean known = gst_cufft_control_wait (control, NULL) &&
      gst_cufft_kernel_slot_measure (control->slot, frame_width, axes, size, NULL);
  gst_cufft_control_leave (control);
  return known;
}

void
gst_cufft_control_sync (GstCufftControl *control, GstObject *const *objects, guint n_objects,
    const GstSegment *segment, GstBuffer *buffer)
{
  const GstClockTime time = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_stream_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer))
      : GST_CLOCK_TIME_NONE;

  if (!GST_CLOCK_TIME_IS_VALID (time))
    return;
  g_atomic_pointer_set (&control->controller, g_thread_self ());
  for (guint i = 0; i < n_objects; i++)
    gst_object_sync_values (objects[i], time);
  g_atomic_pointer_set (&control->controller, NULL);

  /* Another thread may have notifications frozen, but these values are for this very frame. */
  if (g_atomic_int_compare_and_exchange (&control->has_bound, TRUE, FALSE))
    commit_all (control, SET_BY_BINDING);
}

void
gst_cufft_control_forget_choice (GstCufftControl *control)
{
  if (control->choice.settings)
    gst_cufft_settings_unref ((GstCufftSettings *) control->choice.settings);
  g_clear_object (&control->choice.kernel);
  control->choice.settings = NULL;
}

/* The settings that came with the kernel, which may be NULL, and what has been set apart since. */
static GstCufftSettings *
combine (GstCufftControl *control, GstCufftValues *with_kernel)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&control->lock);

  if (!with_kernel || with_kernel->serial == control->kernel_at) {
    g_atomic_int_set (&control->stale, FALSE);
    return (GstCufftSettings *) gst_cufft_values_ref (&control->committed->values);
  }

  GstCufftSettings *settings = settings_copy (with_kernel);
  for (guint i = 0; i < with_kernel->specs->len; i++) {
    GParamSpec *spec = with_kernel->specs->pdata[i];

    if (field_of (control, spec)->loose_at > with_kernel->serial)
      gst_cufft_values_copy_field (&settings->values, &control->loose->values, spec);
  }
  return settings;
}

const GstCufftChoice *
gst_cufft_control_choose (GstCufftControl *control, gint frame_width, GcfAxes axes, GError **error)
{
  g_autoptr (GstCufftValues) with_kernel = NULL;

  if (control->choice.settings && !g_atomic_int_get (&control->stale) &&
      frame_width == control->frame_width && axes == control->axes)
    return &control->choice;

  gst_cufft_control_forget_choice (control);
  if (!gst_cufft_control_wait (control, error))
    return NULL;
  if (control->slot) {
    control->choice.kernel =
        gst_cufft_kernel_slot_get (control->slot, frame_width, axes, &with_kernel, error);
    if (!control->choice.kernel)
      return NULL;
  }
  control->choice.settings = combine (control, with_kernel);
  control->frame_width = frame_width;
  control->axes = axes;
  return &control->choice;
}
