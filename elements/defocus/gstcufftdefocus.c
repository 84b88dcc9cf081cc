/**
 * SECTION:element-cufftdefocus
 *
 * Blurs each part of a frame by its distance from a plane of focus. A map gives the nearness of
 * each pixel, from black (far) to white (near), as person masks and depth models do. It comes from
 * the request pad `map`, or from a file.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftdefocus name=blur ! videoconvert ! autovideosink \
 *     videotestsrc pattern=ball ! blur.map
 * ]|
 */

#include "elements/defocus/gstcufftdefocus.h"

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"

#define DEFAULT_RADIUS 16
#define DEFAULT_LAYERS 8

G_DEFINE_TYPE (GstCufftDefocus, gst_cufft_defocus, GST_TYPE_AGGREGATOR);

static GstAggregatorPad *
gst_cufft_defocus_create_new_pad (
    GstAggregator *aggregator, GstPadTemplate *template, const gchar *name, const GstCaps *caps)
{
  g_autoptr (GstCufftMapPad) existing = gst_cufft_defocus_get_map_pad (aggregator);

  return existing ? NULL
                  : g_object_new (GST_TYPE_CUFFT_MAP_PAD, "name", "map", "direction", GST_PAD_SINK,
                        "template", template, NULL);
}

/* The maps' pad goes first. Then a seek has flushed it, or failed to, before the frames' flush
 * comes, and a flush's stop that waits in its queue goes out before the frames' new segment. */
static void
gst_cufft_defocus_pad_added (GstElement *element, GstPad *pad)
{
  if (!GST_IS_CUFFT_MAP_PAD (pad))
    return;

  GST_OBJECT_LOCK (element);
  element->sinkpads = g_list_reverse (element->sinkpads);
  element->pads_cookie++;
  GST_OBJECT_UNLOCK (element);
  gst_cufft_map_pad_follow_frames (GST_CUFFT_MAP_PAD (pad), FALSE);
}

/* GstAggregator would unlink it under a lock that the pad takes when it is unlinked. */
static void
gst_cufft_defocus_release_pad (GstElement *element, GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  if (peer)
    gst_pad_unlink (peer, pad);
  GST_ELEMENT_CLASS (gst_cufft_defocus_parent_class)->release_pad (element, pad);
}

static gboolean
gst_cufft_defocus_stop (GstAggregator *aggregator)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);

  gst_cufft_defocus_forget_frames (self);
  gst_cufft_stats_stop (gst_cufft_control_get_stats (self->control));
  gst_cufft_outlet_clear (&self->outlet);
  gst_cufft_device_close (&self->device);
  gst_cufft_control_stop (self->control);
  gst_cufft_control_forget_choice (self->control);
  return TRUE;
}

static gboolean
gst_cufft_defocus_start (GstAggregator *aggregator)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  g_autoptr (GError) error = NULL;

  gst_cufft_control_start (self->control);
  if (!gst_cufft_control_prepare (self->control, NULL, NULL, &error))
    gst_cufft_post_error (aggregator, error);
  else if (gst_cufft_device_open (&self->device, self->control))
    return TRUE;
  gst_cufft_defocus_stop (aggregator);
  return FALSE;
}

static GstStateChangeReturn
gst_cufft_defocus_change_state (GstElement *element, GstStateChange transition)
{
  /* Deactivating the pads waits for the frame in hand. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_cufft_control_interrupt (GST_CUFFT_DEFOCUS (element)->control);
  return GST_ELEMENT_CLASS (gst_cufft_defocus_parent_class)->change_state (element, transition);
}

static void
gst_cufft_defocus_notify (GObject *object, GParamSpec *spec)
{
  if (g_str_equal (spec->name, "map-location"))
    g_atomic_int_set (&GST_CUFFT_DEFOCUS (object)->location_was_set, TRUE);
}

#define FIELD(name) offsetof (GstCufftDefocusSettings, name)

static void
install_properties (GObjectClass *klass)
{
  const GstCufftProperty table[] = {
    { FIELD (map_location), 0,
        g_param_spec_string ("map-location", "Map file",
            "A still map, in any kernel file format, used while the map pad is not linked", NULL,
            GST_CUFFT_PARAM_PLAYING) },
    { FIELD (invert_map), 0,
        g_param_spec_boolean ("invert-map", "Invert map", "White is far in the map", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
    { FIELD (map_far), 0,
        g_param_spec_double ("map-far", "Map far",
            "The map's value for the farthest, in its own units (equal to map-near = black)",
            -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (map_near), 0,
        g_param_spec_double ("map-near", "Map near",
            "The map's value for the nearest (equal to map-far = white, or a mask's other value)",
            -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (focus), 0,
        g_param_spec_double ("focus", "Focus", "The nearness that is sharp (0 = far, 1 = near)", 0,
            1, 1, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (focus_range), 0,
        g_param_spec_double ("focus-range", "Focus range",
            "How far on each side of the focus the picture stays sharp, in nearness", 0, 1, 0.1,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (common.kernel.n_sizes), 0,
        g_param_spec_uint ("layers", "Layers", "Steps from sharp to the whole kernel", 1,
            GCF_MAX_LAYERS, DEFAULT_LAYERS, GST_CUFFT_PARAM_PLAYING) },
  };
  GcfRecipe kernel = GCF_RECIPE_DEFAULTS;

  kernel.shape = GCF_SHAPE_DISC;
  kernel.radius = DEFAULT_RADIUS;
  gst_cufft_control_install (klass,
      GST_CUFFT_HAS_DEVICE | GST_CUFFT_HAS_STATS | GST_CUFFT_HAS_KERNEL | GST_CUFFT_HAS_BORDER |
          GST_CUFFT_HAS_LINEAR_LIGHT | GST_CUFFT_HAS_BOOST | GST_CUFFT_HAS_DITHER,
      &kernel);
  gst_cufft_install_properties (klass, table, G_N_ELEMENTS (table), 0, 0);
}

static void
gst_cufft_defocus_class_init (GstCufftDefocusClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);
  g_autoptr (GstCaps) frames = gst_cufft_caps_new_frames ();

  GST_MINI_OBJECT_FLAG_SET (frames, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "sink", GST_PAD_SINK, GST_PAD_ALWAYS, frames, GST_TYPE_AGGREGATOR_PAD));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "map", GST_PAD_SINK, GST_PAD_REQUEST, frames, GST_TYPE_CUFFT_MAP_PAD));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "src", GST_PAD_SRC, GST_PAD_ALWAYS, frames, GST_TYPE_AGGREGATOR_PAD));

  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (element_class, "Defocus", "Filter/Effect/Video",
      "Blurs video by a mask or a depth map, with no halo around the subject", GST_CUFFT_AUTHOR);

  G_OBJECT_CLASS (klass)->notify = gst_cufft_defocus_notify;
  element_class->change_state = gst_cufft_defocus_change_state;
  element_class->pad_added = gst_cufft_defocus_pad_added;
  element_class->release_pad = gst_cufft_defocus_release_pad;
  aggregator_class->create_new_pad = gst_cufft_defocus_create_new_pad;
  aggregator_class->start = gst_cufft_defocus_start;
  aggregator_class->stop = gst_cufft_defocus_stop;
  gst_cufft_defocus_class_init_frames (aggregator_class);
  gst_cufft_defocus_class_init_events (aggregator_class);
}

static void
gst_cufft_defocus_init (GstCufftDefocus *self)
{
  GstPadTemplate *template = gst_element_get_pad_template (GST_ELEMENT (self), "sink");

  self->sinkpad = g_object_new (GST_TYPE_AGGREGATOR_PAD, "name", "sink", "direction", GST_PAD_SINK,
      "template", template, NULL);
  gst_element_add_pad (GST_ELEMENT (self), GST_PAD (self->sinkpad));
  self->control = gst_cufft_control_new (GST_ELEMENT (self));
  gst_cufft_control_add_kernel (self->control, GST_ELEMENT (self), gcf_defocus_kernel_new);
  self->device.element = GST_ELEMENT (self);
  gst_cufft_defocus_init_events (GST_AGGREGATOR (self));
}
