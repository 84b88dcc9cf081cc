/**
 * SECTION:element-cufftstabilize
 *
 * Steadies shaky video in one pass. It can also hold the first frame's view against drift, or only
 * report the motion.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cufftstabilize look-ahead=0 ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftfilter.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftpads.h"
#include "elements/stabilize/gstcufftstabilizereport.h"

#define MAX_SMOOTHING 60
#define MAX_ZOOM 4

G_DECLARE_FINAL_TYPE (GstCufftStabilize, gst_cufft_stabilize, GST, CUFFT_STABILIZE, GstCufftFilter)

typedef struct {
  GstCufftSettings shared;
  GcfStabilizeSetup setup;
  gdouble smoothing, zoom;
  gboolean post_messages;
} Settings;

/* All the streaming thread's. */
struct _GstCufftStabilize {
  GstCufftFilter parent;

  GcfStabilizeSetup setup;   /* as it was at the start, with what the caps say */
  GcfStabilizer *stabilizer; /* NULL between clips */
  GstCufftPicture picture;   /* of all the clip's frames */
  GcfSteadyFrame steady;     /* the one that is going out */
};

G_DEFINE_TYPE (GstCufftStabilize, gst_cufft_stabilize, GST_TYPE_CUFFT_FILTER);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_stabilize_parent_class)

static GST_CUFFT_DEFINE_ENUM (stabilize_mode, "GstCufftStabilizeMode",
    { GCF_STABILIZE_SMOOTH, "Keep the intended motion, and lose the shake", "smooth" },
    { GCF_STABILIZE_LOCK, "Hold the first frame's view", "lock" },
    { GCF_STABILIZE_MEASURE, "Only report the motion", "measure" })

static GST_CUFFT_DEFINE_ENUM (motion, "GstCufftMotion",
    { GCF_CAMERA_AUTO, "Perspective, or rigid under mode=lock", "auto" },
    { GCF_CAMERA_SHIFT, "Shifts only", "shift" },
    { GCF_CAMERA_RIGID, "Shifts and rotation", "rigid" },
    { GCF_CAMERA_PERSPECTIVE, "Also scale, shear and tilt", "perspective" })

static void
forget_clip (GstBaseTransform *trans)
{
  g_clear_pointer (&GST_CUFFT_STABILIZE (trans)->stabilizer, gcf_stabilizer_free);
}

static gboolean
gst_cufft_stabilize_start (GstBaseTransform *trans)
{
  GstCufftStabilize *self = GST_CUFFT_STABILIZE (trans);
  g_autoptr (GstCufftSettings) settings =
      gst_cufft_control_get_settings (GST_CUFFT_ELEMENT (self)->control);

  self->setup = ((const Settings *) settings)->setup;
  if (self->setup.mode != GCF_STABILIZE_SMOOTH)
    self->setup.look_ahead = 0;
  GST_CUFFT_ELEMENT (self)->delay.length = self->setup.look_ahead;
  return PARENT_CLASS->start (trans);
}

static gboolean
gst_cufft_stabilize_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCufftStabilize *self = GST_CUFFT_STABILIZE (trans);
  const GstVideoInfo *video = &GST_CUFFT_ELEMENT (self)->info.video;

  if (!PARENT_CLASS->set_caps (trans, incaps, outcaps))
    return FALSE;
  self->setup.pixel_aspect = gst_cufft_caps_get_pixel_aspect (incaps);
  self->setup.cosited_x = (video->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
  self->setup.cosited_y = (video->chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  gst_cufft_delay_set_caps (&GST_CUFFT_ELEMENT (self)->delay, incaps);
  return TRUE;
}

static gboolean
measure_frame (GstCufftStabilize *self, GstBuffer *input, GError **error)
{
  GstCufftElement *element = GST_CUFFT_ELEMENT (self);

  if (!self->stabilizer)
    self->stabilizer = gcf_stabilizer_new (&self->setup);
  gst_cufft_control_enter (element->control);

  g_autoptr (GcfFrame) frame =
      gst_cufft_frame_import (element->device.engine, &self->picture, input, error);
  const gboolean ok = frame && gcf_stabilizer_push (self->stabilizer, frame, error);
  gst_cufft_control_leave (element->control);
  if (!ok)
    forget_clip (GST_BASE_TRANSFORM (self));
  return ok;
}

static gboolean
have_same_crop (const GstCufftPicture *a, const GstCufftPicture *b)
{
  return a->x == b->x && a->y == b->y && a->box.w == b->box.w && a->box.h == b->box.h;
}

static GstFlowReturn
take_frame (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstCufftStabilize *self = GST_CUFFT_STABILIZE (trans);
  GstCufftDelay *delay = &GST_CUFFT_ELEMENT (trans)->delay;
  g_autoptr (GstBuffer) input = buffer;
  g_autoptr (GError) error = NULL;
  GstCufftPicture picture;

  if (!gst_cufft_picture_find (&picture, &GST_CUFFT_ELEMENT (self)->info, input, &error))
    return gst_cufft_delay_fail (delay, error);

  const GstFlowReturn flow =
      have_same_crop (&picture, &self->picture) ? GST_FLOW_OK : gst_cufft_delay_end_clip (delay);
  if (flow != GST_FLOW_OK)
    return flow;
  self->picture = picture;
  if (!measure_frame (self, input, &error))
    return gst_cufft_delay_fail (delay, error);
  if (delay->length == 0)
    return gst_cufft_delay_hold (delay, g_steal_pointer (&input));

  /* The job has a copy of the pixels, so the buffer can go back to its pool. */
  GstBuffer *empty = gst_buffer_new ();
  gst_cufft_buffer_copy_metadata (empty, input);
  g_clear_pointer (&input, gst_buffer_unref);
  return gst_cufft_delay_hold (delay, empty);
}

static GstFlowReturn
gst_cufft_stabilize_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  return gst_cufft_delay_generate_output (
      &GST_CUFFT_ELEMENT (trans)->delay, PARENT_CLASS, take_frame, output);
}

/* The base class makes the output, by way of take() and draw(). */
static GstFlowReturn
finish_frame (GstBaseTransform *trans, GstBuffer **buffer)
{
  /* It would take a held buffer with this flag for a gap without pixels. */
  const gboolean looks_empty = gst_cufft_buffer_is_empty_gap (*buffer);

  if (looks_empty)
    GST_BUFFER_FLAG_UNSET (*buffer, GST_BUFFER_FLAG_GAP);
  trans->queued_buf = g_steal_pointer (buffer);

  const GstFlowReturn flow = PARENT_CLASS->generate_output (trans, buffer);
  g_clear_pointer (&GST_CUFFT_STABILIZE (trans)->steady.frame, gcf_frame_unref);
  if (looks_empty && *buffer)
    GST_BUFFER_FLAG_SET (*buffer, GST_BUFFER_FLAG_GAP);
  return flow;
}

static gdouble
find_zoom (const GstCufftStabilize *self, const Settings *settings)
{
  return self->setup.mode == GCF_STABILIZE_SMOOTH ||
          gst_cufft_values_chose (&settings->shared.values, &settings->zoom)
      ? settings->zoom
      : 1;
}

static gboolean
gst_cufft_stabilize_take (GstCufftOutput *output, GstCufftWork *work, GError **error)
{
  GstCufftStabilize *self = GST_CUFFT_STABILIZE (output);
  GstCufftElement *element = GST_CUFFT_ELEMENT (self);
  const gboolean measures = self->setup.mode == GCF_STABILIZE_MEASURE;

  work->engine = element->device.engine;
  work->picture = self->picture;
  work->change = measures ? GST_CUFFT_CHANGE_NOTHING : GST_CUFFT_CHANGE_ALL;
  work->choice = gst_cufft_element_choose (
      element, work->input, work->picture.format.width, GCF_AXES_BOTH, error);
  if (!work->choice)
    return FALSE;

  const Settings *settings = (const Settings *) work->choice->settings;
  const GstClockTime duration =
      MAX (gst_cufft_delay_get_duration (&element->delay, work->input), 1);
  self->steady = gcf_stabilizer_pull (self->stabilizer,
      settings->smoothing * GST_SECOND / (gdouble) duration, find_zoom (self, settings));
  if (measures || settings->post_messages) {
    gst_cufft_report_motion (
        GST_BASE_TRANSFORM (self), work->input, &self->steady, self->setup.pixel_aspect);
  }
  return TRUE;
}

static gboolean
gst_cufft_stabilize_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *target, GError **error)
{
  GstCufftStabilize *self = GST_CUFFT_STABILIZE (output);
  const GstCufftSettings *settings = work->choice->settings;
  GcfUnpacking unpacking = gst_cufft_settings_get_unpacking (settings, &work->picture.format);

  /* The outermost taps must not bring in a border either. */
  if (find_zoom (self, (const Settings *) settings) > 1)
    unpacking.border = GCF_BORDER_REPLICATE;
  return gcf_stabilizer_render (self->stabilizer, &self->steady, &unpacking, target, error) &&
      (work->change == GST_CUFFT_CHANGE_NOTHING ||
          gst_cufft_move_metas (work->output, &self->steady, &work->picture, error));
}

#define FIELD(name) offsetof (Settings, name)

static void
gst_cufft_stabilize_class_init (GstCufftStabilizeClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  const GstCufftProperty table[] = {
    { FIELD (setup.mode), 0,
        g_param_spec_enum ("mode", "Mode", "What to do about the motion",
            gst_cufft_stabilize_mode_get_type (), GCF_STABILIZE_SMOOTH, GST_CUFFT_PARAM_READY) },
    { FIELD (setup.camera), 0,
        g_param_spec_enum ("motion", "Motion", "The kinds of motion to measure and correct",
            gst_cufft_motion_get_type (), GCF_CAMERA_AUTO, GST_CUFFT_PARAM_READY) },
    { FIELD (setup.look_ahead), 0,
        g_param_spec_uint ("look-ahead", "Look-ahead",
            "Frames held back under mode=smooth, to plan the path (0 suits a live view)", 0,
            GCF_MAX_LOOK_AHEAD, 15, GST_CUFFT_PARAM_READY) },
    { FIELD (smoothing), 0,
        g_param_spec_double ("smoothing", "Smoothing", "Seconds over which motion counts as shake",
            0, MAX_SMOOTHING, 1, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (zoom), 0,
        g_param_spec_double ("zoom", "Zoom",
            "Enlargement that leaves room for corrections (1 = no limit, and a border shows; "
            "the default under mode=lock)",
            1, MAX_ZOOM, 1.15, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (post_messages), 0,
        g_param_spec_boolean ("post-messages", "Post messages",
            "Post each frame's motion on the bus (always under mode=measure)", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
  };

  gst_cufft_control_install (object_class, GST_CUFFT_FILTER_SETS | GST_CUFFT_HAS_BORDER, NULL);
  gst_cufft_install_properties (object_class, table, G_N_ELEMENTS (table), 0, 0);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Video stabiliser",
      "Filter/Effect/Video", "Removes camera shake or drift, in one pass", GST_CUFFT_AUTHOR);
  transform_class->start = gst_cufft_stabilize_start;
  transform_class->set_caps = gst_cufft_stabilize_set_caps;
  transform_class->generate_output = gst_cufft_stabilize_generate_output;
  GST_CUFFT_OUTPUT_CLASS (klass)->take = gst_cufft_stabilize_take;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_stabilize_draw;
}

static void
gst_cufft_stabilize_init (GstCufftStabilize *self)
{
  GST_CUFFT_ELEMENT (self)->delay.finish = finish_frame;
  GST_CUFFT_ELEMENT (self)->delay.forget = forget_clip;
}
