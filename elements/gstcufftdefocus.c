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

#include "elements/base/gstcufftaggregator.h"
#include "elements/common/gstcufftelements.h"
#include "lib/error.h"
#include "lib/jobs/defocus.h"

#define DEFAULT_RADIUS 16
#define DEFAULT_LAYERS 8

typedef struct {
  GstCufftSettings common;
  gchar *map_location;
  gboolean invert_map;
  gdouble focus, focus_range;
} Settings;

#define GST_TYPE_CUFFT_DEFOCUS (gst_cufft_defocus_get_type ())
G_DECLARE_FINAL_TYPE (GstCufftDefocus, gst_cufft_defocus, GST, CUFFT_DEFOCUS, GstCufftAggregator)

struct _GstCufftDefocus {
  GstCufftAggregator parent;
  gint location_was_set; /* atomic; the file may have changed under the same name */

  /* The aggregator's thread's. */
  GcfDefocus *defocus;
  GcfFrame *still, *blank;
  gchar *still_location; /* the last that was tried */
  gboolean told_of_no_link;
};

G_DEFINE_TYPE (GstCufftDefocus, gst_cufft_defocus, GST_TYPE_CUFFT_AGGREGATOR);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (
    cufftdefocus, "cufftdefocus", GST_RANK_NONE, GST_TYPE_CUFFT_DEFOCUS, gst_cufft_debug_init ());

/* Models save raw disparities and masks of 0 and 1, which would come out all near or all far. */
static void
warn_of_scale (GcfLoaded *loaded, const gchar *location)
{
  const GcfTaps *map = gcf_loaded_get_taps (loaded);
  const gsize n_values = gcf_taps_plane_size (map) * map->n_planes;
  gsize n_clipped = 0;
  gdouble largest = 0;

  for (gsize i = 0; i < n_values; i++) {
    largest = MAX (largest, map->values[i]);
    n_clipped += map->values[i] > 1.01 * loaded->white;
  }
  const gboolean too_bright = n_clipped > n_values / 2;
  const gboolean too_dark = largest > 0 && largest < loaded->white / 32;

  if (too_bright || too_dark) {
    g_ptr_array_add (loaded->warnings,
        g_strdup_printf ("The values of %s go up to %g, but white is %g, so %s. Scale them to run "
                         "from 0 to white.",
            location, largest, loaded->white,
            too_bright ? "most of it counts as white" : "all of it is nearly black"));
  }
}

static GcfFrame *
load_still (GstCufftDefocus *self, GcfEngine *engine, const gchar *location, GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_file (location, GCF_LOAD_PICTURE, error);

  if (!loaded)
    return NULL;
  if (loaded->alpha) {
    g_ptr_array_add (loaded->warnings,
        g_strdup_printf ("The alpha of %s is ignored. If that is the mask, save it as a grey "
                         "picture.",
            location));
  }
  warn_of_scale (loaded, location);
  gst_cufft_post_warnings (self, loaded->warnings);
  return gcf_defocus_map_new (engine, gcf_loaded_get_taps (loaded), loaded->white, error);
}

static gboolean
update_still (GstCufftDefocus *self, GcfEngine *engine, const gchar *location, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (!g_atomic_int_compare_and_exchange (&self->location_was_set, TRUE, FALSE) &&
      g_strcmp0 (location, self->still_location) == 0)
    return TRUE;

  GcfFrame *still = load_still (self, engine, location, &failure);
  if (still) {
    g_clear_pointer (&self->still, gcf_frame_unref);
    self->still = still;
  } else if (self->still && failure->domain == GCF_ERROR) {
    GST_ELEMENT_WARNING (
        self, LIBRARY, SETTINGS, ("%s The previous map stays.", failure->message), (NULL));
  } else {
    g_propagate_error (error, g_steal_pointer (&failure));
    return FALSE;
  }
  g_free (self->still_location);
  self->still_location = g_strdup (location);
  return TRUE;
}

/* Borrowed. Without a file, the pad's last map outlives its link. */
static GcfFrame *
choose_map (GstCufftDefocus *self, const GstCufftMappedWork *work, GError **error)
{
  const gchar *location = ((const Settings *) work->choice->settings)->map_location;
  GcfEngine *engine = work->frame->engine;

  if (!work->map_linked && location)
    return update_still (self, engine, location, error) ? self->still : NULL;
  if (work->map)
    return work->map;
  if (!work->map_requested && !self->blank) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "There is no map of what is near. Link a mask or a depth map to the request pad \"map\", "
        "or set map-location to a file.");
    return NULL;
  }
  if (!work->map_linked && !self->told_of_no_link) {
    self->told_of_no_link = TRUE;
    GST_ELEMENT_WARNING (self, CORE, PAD,
        ("The pad \"map\" is not linked and map-location is not set, so everything counts as far."),
        (NULL));
  }
  if (!self->blank)
    self->blank =
        gcf_defocus_map_new (engine, &(GcfTaps){ 1, 1, 1, .values = &(gdouble){ 0 } }, 1, error);
  return self->blank;
}

static gboolean
gst_cufft_defocus_draw (GstCufftAggregator *aggregator, const GstCufftMappedWork *work,
    const GcfTarget *target, GError **error)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  const Settings *settings = (const Settings *) work->choice->settings;
  GcfFrame *map = choose_map (self, work, error);

  if (!map)
    return FALSE;
  if (!self->defocus)
    self->defocus = gcf_defocus_new (work->frame->engine);

  const GcfDefocusParams params = {
    .focus = { (gfloat) settings->focus, (gfloat) settings->focus_range,
        settings->invert_map && map != self->blank },
    .unpacking = gst_cufft_settings_get_unpacking (&settings->common),
    .levels = gst_cufft_settings_get_levels (&settings->common),
  };
  return gcf_defocus_render (
      self->defocus, work->frame, map, work->choice->kernel, &params, target, error);
}

static gboolean
gst_cufft_defocus_stop (GstAggregator *aggregator)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);

  g_clear_pointer (&self->defocus, gcf_defocus_free);
  g_clear_pointer (&self->still, gcf_frame_unref);
  g_clear_pointer (&self->blank, gcf_frame_unref);
  g_clear_pointer (&self->still_location, g_free);
  self->told_of_no_link = FALSE;
  return GST_AGGREGATOR_CLASS (gst_cufft_defocus_parent_class)->stop (aggregator);
}

static void
gst_cufft_defocus_notify (GObject *object, GParamSpec *spec)
{
  if (g_str_equal (spec->name, "map-location"))
    g_atomic_int_set (&GST_CUFFT_DEFOCUS (object)->location_was_set, TRUE);
}

static void
gst_cufft_defocus_class_init (GstCufftDefocusClass *klass)
{
  const GstCufftProperty table[] = {
    { offsetof (Settings, map_location), 0,
        g_param_spec_string ("map-location", "Map file",
            "A still map, in any kernel file format, used while the map pad is not linked", NULL,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, invert_map), 0,
        g_param_spec_boolean ("invert-map", "Invert map", "White is far in the map", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, focus), 0,
        g_param_spec_double ("focus", "Focus", "The nearness that is sharp (0 = far, 1 = near)", 0,
            1, 1, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, focus_range), 0,
        g_param_spec_double ("focus-range", "Focus range",
            "How far on each side of the focus the picture stays sharp, in nearness", 0, 1, 0.1,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, common.kernel.layers), 0,
        g_param_spec_uint ("layers", "Layers",
            "Steps from sharp to the whole kernel (1 suits a soft mask)", 1, GCF_MAX_LAYERS,
            DEFAULT_LAYERS, GST_CUFFT_PARAM_PLAYING) },
  };
  GcfRecipe kernel = GCF_RECIPE_DEFAULTS;

  kernel.shape = GCF_SHAPE_DISC;
  kernel.radius = DEFAULT_RADIUS;
  gst_cufft_control_install (G_OBJECT_CLASS (klass),
      GST_CUFFT_HAS_DEVICE | GST_CUFFT_HAS_STATS | GST_CUFFT_HAS_KERNEL | GST_CUFFT_HAS_BORDER |
          GST_CUFFT_HAS_LINEAR_LIGHT | GST_CUFFT_HAS_BOOST | GST_CUFFT_HAS_DITHER,
      &kernel);
  gst_cufft_install_properties (G_OBJECT_CLASS (klass), table, G_N_ELEMENTS (table), 0, 0);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Defocus",
      "Filter/Effect/Video",
      "Blurs video by a mask or a depth map, with no halo around the subject", GST_CUFFT_AUTHOR);

  G_OBJECT_CLASS (klass)->notify = gst_cufft_defocus_notify;
  GST_AGGREGATOR_CLASS (klass)->stop = gst_cufft_defocus_stop;
  GST_CUFFT_AGGREGATOR_CLASS (klass)->settings_size = sizeof (Settings);
  GST_CUFFT_AGGREGATOR_CLASS (klass)->draw = gst_cufft_defocus_draw;
}

static void
gst_cufft_defocus_init (GstCufftDefocus *self)
{
}
