/* What the application's threads and an element's streaming thread share: the settings, the kernel
 * that is built from them, the stats, and the switch that cancels long work. The stages of a
 * cufftconvolve have one between them.
 *
 * All that one g_object_set() changes lands on one frame. If that includes a kernel which is built
 * in the background, the rest waits with it, while later calls that leave the kernel alone do not.
 *
 * Thread-safe, but for the functions that say that they are the streaming thread's. */
#pragma once

#include "elements/base/gstcufftsettings.h"
#include "elements/base/gstcufftstats.h"
#include "elements/common/gstcuffttask.h"
#include "elements/kernel/gstcufftkernelslot.h"

typedef struct GstCufftControl GstCufftControl;

/* Installs @sets as gst_cufft_settings_install() does, and gives @klass the functions that set, get
 * and announce properties. They use the ids below GST_CUFFT_CONTROL_N_PROPS. */
void gst_cufft_control_install (GObjectClass *klass, GstCufftSets sets, const GcfRecipe *kernel);
#define GST_CUFFT_CONTROL_N_PROPS 3

/* Those that the class of @element has installed. */
GstCufftSets gst_cufft_get_sets (gpointer element);

/* For a class that overrides the first of them. */
void gst_cufft_control_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *spec);

/* A control for the properties of @element. It belongs to that, and to each other one that it is
 * shared with, in place of theirs. */
GstCufftControl *gst_cufft_control_new (GstElement *element);
void gst_cufft_control_share (GstCufftControl *control, GstElement *element);

/* Before it is used: makes it build a kernel for @element, as gst_cufft_kernel_slot_new() says. */
void gst_cufft_control_add_kernel (
    GstCufftControl *control, GstElement *element, GstCufftKernelFunc make);

/* Lets frames have the values that were set of these properties. Announcing them does this. */
void gst_cufft_control_commit (GstCufftControl *control, GParamSpec **specs, guint n_specs);

/* A new reference to the latest settings, whether or not a frame has had them. */
GstCufftSettings *gst_cufft_control_get_settings (GstCufftControl *control);
GstCufftStats *gst_cufft_control_get_stats (GstCufftControl *control);

/* An element calls these as it starts, before it goes down to READY, and as it stops. */
void gst_cufft_control_start (GstCufftControl *control);
void gst_cufft_control_interrupt (GstCufftControl *control);
void gst_cufft_control_stop (GstCufftControl *control);

/* Cancels work from a flush's start until its stop. */
void gst_cufft_control_see_event (GstCufftControl *control, GstEvent *event);

/* Work on this thread between these two may be cancelled. */
void gst_cufft_control_enter (GstCufftControl *control);
void gst_cufft_control_leave (GstCufftControl *control);

/* As an element starts: runs @func, which loads what the kernel settings name, and fails if that
 * does. If it takes long it goes on in the background, and a failure is the first frame's. With a
 * NULL @func it loads and checks the control's own kernel. */
gboolean gst_cufft_control_prepare (
    GstCufftControl *control, GstCufftTaskFunc func, gpointer data, GError **error);

/* Waits for that. */
gboolean gst_cufft_control_wait (GstCufftControl *control, GError **error);

/* As gst_cufft_kernel_slot_measure(). */
gboolean gst_cufft_control_measure_kernel (
    GstCufftControl *control, gint frame_width, GcfAxes axes, GcfTaps *size);

/* What one frame is filtered with. */
typedef struct {
  const GstCufftSettings *settings;
  GcfKernel *kernel; /* NULL if the control has none */
} GstCufftChoice;

/* The streaming thread's: applies the control bindings of @objects for @buffer's place in @segment.
 */
void gst_cufft_control_sync (GstCufftControl *control, GstObject *const *objects, guint n_objects,
    const GstSegment *segment, GstBuffer *buffer);

/* The streaming thread's: chooses for the next frame, waiting for the kernel if need be. The result
 * is valid until the next call, or until it is forgotten, and is NULL on failure. */
const GstCufftChoice *gst_cufft_control_choose (
    GstCufftControl *control, gint frame_width, GcfAxes axes, GError **error);
void gst_cufft_control_forget_choice (GstCufftControl *control);
