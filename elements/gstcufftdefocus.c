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
#include "elements/memory/gstcufftmapping.h"
#include "lib/error.h"
#include "lib/graph/fill.h"
#include "lib/graph/stereo.h"
#include "lib/jobs/defocus.h"

#define DEFAULT_RADIUS 16
#define DEFAULT_LAYERS 8

typedef struct {
  GstCufftSettings common;
  gchar *map_location;
  gboolean invert_map;
  gdouble map_far, map_near;
  gdouble focus, focus_range;
} Settings;

#define GST_TYPE_CUFFT_DEFOCUS (gst_cufft_defocus_get_type ())
G_DECLARE_FINAL_TYPE (GstCufftDefocus, gst_cufft_defocus, GST, CUFFT_DEFOCUS, GstCufftAggregator)

struct _GstCufftDefocus {
  GstCufftAggregator parent;
  gint location_was_set; /* atomic; the file may have changed under the same name */

  /* The aggregator's thread's. */
  GcfDefocus *views[2]; /* the second only for stereo frames */
  GcfFrame *still, *blank;
  gchar *still_location;    /* the last that was tried */
  gboolean still_has_scale; /* map-far and map-near were set then */
  GcfMapSurvey of_still, of_stream;
  GcfFormat stream_format; /* that the latter is about, at one pixel */
  gboolean told_of_no_link;
};

G_DEFINE_TYPE (GstCufftDefocus, gst_cufft_defocus, GST_TYPE_CUFFT_AGGREGATOR);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (
    cufftdefocus, "cufftdefocus", GST_RANK_NONE, GST_TYPE_CUFFT_DEFOCUS, gst_cufft_debug_init ());

static gboolean
gives_scale (const Settings *settings)
{
  return settings->map_far != settings->map_near;
}

/* Alpha that varies is the mask, unless the settings are about the values. */
static GcfFrame *
load_still (GcfEngine *engine, const Settings *settings, GcfMapSurvey *survey, GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_file (settings->map_location, GCF_LOAD_MAP, error);

  if (!loaded)
    return NULL;
  if (gives_scale (settings))
    return gcf_defocus_map_new (engine, gcf_loaded_get_taps (loaded), loaded->white, NULL, error);
  if (loaded->alpha)
    return gcf_defocus_map_new (engine, loaded->alpha, 1, survey, error);
  return gcf_defocus_map_new (engine, gcf_loaded_get_taps (loaded), loaded->white, survey, error);
}

static gboolean
update_still (GstCufftDefocus *self, GcfEngine *engine, const Settings *settings, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GcfMapSurvey survey = { .scale = { settings->map_far, settings->map_near } };

  if (!g_atomic_int_compare_and_exchange (&self->location_was_set, TRUE, FALSE) &&
      g_strcmp0 (settings->map_location, self->still_location) == 0 &&
      gives_scale (settings) == self->still_has_scale)
    return TRUE;

  GcfFrame *still = load_still (engine, settings, &survey, &failure);
  if (still) {
    g_clear_pointer (&self->still, gcf_frame_unref);
    self->still = still;
    self->of_still = survey;
  } else if (self->still && failure->domain == GCF_ERROR) {
    GST_ELEMENT_WARNING (
        self, LIBRARY, SETTINGS, ("%s The previous map stays.", failure->message), (NULL));
  } else {
    g_propagate_error (error, g_steal_pointer (&failure));
    return FALSE;
  }
  g_free (self->still_location);
  self->still_location = g_strdup (settings->map_location);
  self->still_has_scale = gives_scale (settings);
  return TRUE;
}

/* Looks at the stream's maps until it is plain what they mean, which mostly takes one. */
static gboolean
survey_stream (GstCufftDefocus *self, const GstCufftMappedWork *work, GError **error)
{
  GcfMapSurvey *survey = &self->of_stream;
  GcfFormat format = work->map->format;
  g_auto (GstCufftMapping) mapping = { 0 };
  GcfOpacity opacity = GCF_OPAQUE;

  gcf_format_resize (&format, 1, 1);
  if (memcmp ((const guint8 *) &format, (const guint8 *) &self->stream_format, sizeof format) != 0)
    *survey = (GcfMapSurvey){ .scale = { format.components[0].black,
                                  format.components[0].black + format.components[0].range } };
  self->stream_format = format;
  if (gives_scale ((const Settings *) work->choice->settings))
    return TRUE;

  if (format.extra == GCF_EXTRA_ALPHA && !survey->scale.by_alpha &&
      !gcf_frame_get_opacity (work->map, &opacity, error))
    return FALSE;
  if (opacity != GCF_OPAQUE)
    *survey = (GcfMapSurvey){ { 0, format.max_code, TRUE }, TRUE };
  return survey->is_settled ||
      (gst_cufft_mapping_open (
           &mapping, NULL, work->map_picture, work->map_buffer, GST_MAP_READ, error) &&
          gcf_map_survey_add (survey, &work->map->format, &mapping.planes, FALSE, error));
}

/* Borrowed. Without a file, the pad's last map outlives its link. */
static GcfFrame *
choose_map (GstCufftDefocus *self, const GstCufftMappedWork *work, GError **error)
{
  const Settings *settings = (const Settings *) work->choice->settings;
  GcfEngine *engine = work->frame->engine;

  if (work->map_buffer && !survey_stream (self, work, error))
    return NULL;
  if (!work->map_linked && settings->map_location)
    return update_still (self, engine, settings, error) ? self->still : NULL;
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
    self->blank = gcf_defocus_map_new (
        engine, &(GcfTaps){ 1, 1, 1, .values = &(gdouble){ NAN } }, 1, NULL, error);
  return self->blank;
}

static GcfMapScale
choose_scale (const GstCufftDefocus *self, const Settings *settings, const GcfFrame *map)
{
  GcfMapScale scale = map == self->still ? self->of_still.scale : self->of_stream.scale;

  if (map == self->blank)
    return (GcfMapScale){ 0, 1 };
  if (gives_scale (settings))
    scale = (GcfMapScale){ settings->map_far, settings->map_near };
  return settings->invert_map ? (GcfMapScale){ scale.near, scale.far, scale.by_alpha } : scale;
}

typedef struct {
  GstCufftDefocus *self;
  const GstCufftMappedWork *work;
  GcfFrame *map;
} Drawing;

/* A map lies over the whole of a stereo frame, so each view has half of it. */
static gboolean
draw_view (gpointer data, gint index, GcfFrame *view, const GcfTarget *target, GError **error)
{
  const Drawing *drawing = data;
  const GcfFrame *frame = drawing->work->frame;
  const GstCufftChoice *choice = drawing->work->choice;
  const Settings *settings = (const Settings *) choice->settings;
  GcfDefocus **defocus = &drawing->self->views[index];
  GcfFrame *map = view == frame ? drawing->map
                                : gcf_frame_get_view (drawing->map, frame->format.packing, index);
  const GcfDefocusParams params = {
    .focus = { (gfloat) settings->focus, (gfloat) settings->focus_range,
        choose_scale (drawing->self, settings, drawing->map) },
    .unpacking = gst_cufft_settings_get_unpacking (&settings->common, &view->format),
    .levels = gst_cufft_settings_get_levels (&settings->common),
  };

  if (!*defocus)
    *defocus = gcf_defocus_new (view->engine);
  return gcf_defocus_render (*defocus, view, map, choice->kernel, &params, target, error);
}

static gboolean
gst_cufft_defocus_draw (GstCufftAggregator *aggregator, const GstCufftMappedWork *work,
    const GcfTarget *target, GError **error)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  Drawing drawing = { self, work, choose_map (self, work, error) };

  return drawing.map && gcf_frame_render_views (work->frame, target, draw_view, &drawing, error);
}

static gboolean
gst_cufft_defocus_stop (GstAggregator *aggregator)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);

  for (gsize i = 0; i < G_N_ELEMENTS (self->views); i++)
    g_clear_pointer (&self->views[i], gcf_defocus_free);
  g_clear_pointer (&self->still, gcf_frame_unref);
  g_clear_pointer (&self->blank, gcf_frame_unref);
  g_clear_pointer (&self->still_location, g_free);
  self->stream_format = (GcfFormat){ 0 };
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
    { offsetof (Settings, map_far), 0,
        g_param_spec_double ("map-far", "Map far",
            "The map's value for the farthest, in its own units (equal to map-near = black)",
            -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, map_near), 0,
        g_param_spec_double ("map-near", "Map near",
            "The map's value for the nearest (equal to map-far = white, or a mask's other value)",
            -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, focus), 0,
        g_param_spec_double ("focus", "Focus", "The nearness that is sharp (0 = far, 1 = near)", 0,
            1, 1, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, focus_range), 0,
        g_param_spec_double ("focus-range", "Focus range",
            "How far on each side of the focus the picture stays sharp, in nearness", 0, 1, 0.1,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, common.kernel.layers), 0,
        g_param_spec_uint ("layers", "Layers", "Steps from sharp to the whole kernel", 1,
            GCF_MAX_LAYERS, DEFAULT_LAYERS, GST_CUFFT_PARAM_PLAYING) },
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
