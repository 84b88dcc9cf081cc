/**
 * SECTION:element-cufftregion
 *
 * Filters only some rectangles or ellipses of each frame: fixed ones, and those that a detector
 * upstream has marked with a #GstVideoRegionOfInterestMeta or as analytics objects. The cost
 * follows their area. A blur alone can be undone, so set `conceal` to hide something.
 *
 * |[
 * gst-launch-1.0 v4l2src ! videoconvert ! facedetect display=false \
 *     ! cufftregion margin=0.2 hold-frames=10 conceal=1 ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftfilter.h"
#include "elements/base/gstcufftregions.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"
#include "lib/jobs/region.h"

#define DEFAULT_SIGMA 12
#define MOST_MARGIN 10
#define MOST_FEATHER 4096
#define MOST_HOLD_FRAMES 1000
#define MOST_CONCEAL 256

typedef struct {
  GstCufftSettings common;
  gchar *regions, *roi_types;
  guint hold_frames;
  GcfRegionStyle style;
} Settings;

G_DECLARE_FINAL_TYPE (GstCufftRegion, gst_cufft_region, GST, CUFFT_REGION, GstCufftFilter)

struct _GstCufftRegion {
  GstCufftFilter parent;

  /* The streaming thread's. */
  GstCufftRegions *regions;
  GcfRegionFilter *filter;
  const GArray *rects; /* of the frame in hand */
};

G_DEFINE_TYPE (GstCufftRegion, gst_cufft_region, GST_TYPE_CUFFT_FILTER);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (cufftregion, "cufftregion", GST_RANK_NONE,
    gst_cufft_region_get_type (), gst_cufft_debug_init ());

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_region_parent_class)

static GstCufftStats *
stats_of (gpointer self)
{
  return gst_cufft_control_get_stats (GST_CUFFT_ELEMENT (self)->control);
}

static gboolean
gst_cufft_region_stop (GstBaseTransform *trans)
{
  GstCufftRegion *self = GST_CUFFT_REGION (trans);

  g_clear_pointer (&self->regions, gst_cufft_regions_free);
  g_clear_pointer (&self->filter, gcf_region_filter_free);
  return PARENT_CLASS->stop (trans);
}

static gboolean
gst_cufft_region_start (GstBaseTransform *trans)
{
  GstCufftRegion *self = GST_CUFFT_REGION (trans);
  g_autoptr (GError) error = NULL;

  if (!PARENT_CLASS->start (trans))
    return FALSE;

  g_autoptr (GstCufftSettings) common =
      gst_cufft_control_get_settings (GST_CUFFT_ELEMENT (self)->control);
  const Settings *settings = (const Settings *) common;

  self->regions = gst_cufft_regions_new ();
  self->filter = gcf_region_filter_new ();
  if (gst_cufft_regions_set_fixed (self->regions, settings->regions, &error) &&
      gcf_region_style_check (&settings->style, &error))
    return TRUE;
  gst_cufft_post_error (self, error);
  gst_cufft_region_stop (trans);
  return FALSE;
}

/* After a seek, what was found before says nothing. */
static gboolean
gst_cufft_region_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCufftRegion *self = GST_CUFFT_REGION (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP && self->regions)
    gst_cufft_regions_forget (self->regions);
  return PARENT_CLASS->sink_event (trans, event);
}

static gboolean
gst_cufft_region_take (GstCufftOutput *output, GstCufftWork *work, GError **error)
{
  GstCufftRegion *self = GST_CUFFT_REGION (output);
  g_autoptr (GError) fault = NULL;

  if (!GST_CUFFT_OUTPUT_CLASS (gst_cufft_region_parent_class)->take (output, work, error))
    return FALSE;

  const Settings *settings = (const Settings *) work->choice->settings;
  if (!gst_cufft_regions_set_fixed (self->regions, settings->regions, &fault)) {
    GST_ELEMENT_WARNING (
        self, LIBRARY, SETTINGS, ("%s The previous regions stay.", fault->message), (NULL));
  }
  gst_cufft_regions_set_types (self->regions, settings->roi_types);
  self->rects = gst_cufft_regions_collect (
      self->regions, work->input, &work->picture, settings->hold_frames, error);
  if (!self->rects)
    return FALSE;
  gst_cufft_stats_count_regions (stats_of (self), self->rects->len);

  work->change = gcf_regions_change_frame (self->rects, &settings->style, &work->picture.format)
      ? GST_CUFFT_CHANGE_PARTS
      : GST_CUFFT_CHANGE_NOTHING;
  return gcf_region_style_check (&settings->style, error);
}

static gboolean
render (GstCufftRegion *self, const GstCufftWork *work, GcfFrame *frame, const GcfTarget *target,
    GError **error)
{
  const GstCufftSettings *common = work->choice->settings;
  const GcfRegionParams params = {
    .rects = self->rects,
    .style = ((const Settings *) common)->style,
    .kernel = work->choice->kernel,
    .unpacking = gst_cufft_settings_get_unpacking (common),
    .levels = gst_cufft_settings_get_levels (common),
  };

  return frame && gcf_region_filter_render (self->filter, frame, &params, target, error);
}

static gboolean
gst_cufft_region_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *target, GError **error)
{
  g_autoptr (GcfFrame) frame =
      gst_cufft_frame_import (work->engine, &work->picture, work->input, error);

  return render (GST_CUFFT_REGION (output), work, frame, target, error);
}

static gboolean
gst_cufft_region_edit (GstCufftOutput *output, const GstCufftWork *work, GError **error)
{
  g_auto (GstCufftMapping) mapping = { 0 };
  GcfTarget target;
  g_autoptr (GcfFrame) frame = gst_cufft_frame_import_in_place (
      work->engine, &work->picture, work->output, &mapping, &target, error);

  return render (GST_CUFFT_REGION (output), work, frame, &target, error);
}

static void
install_properties (GObjectClass *klass)
{
  const GstCufftProperty table[] = {
    { offsetof (Settings, regions), 0,
        g_param_spec_string ("regions", "Regions",
            "Fixed rectangles in pixels, as \"x y width height; ...\"", NULL,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, roi_types), 0,
        g_param_spec_string ("roi-types", "Region types",
            "Comma-separated types of the detections to filter (unset = all, empty = none)", NULL,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, style.margin), 0,
        g_param_spec_double ("margin", "Margin",
            "Added on each side, as a fraction of the region's width and height", 0, MOST_MARGIN, 0,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, style.shape), 0,
        g_param_spec_enum ("region-shape", "Region shape", "The part of each region to filter",
            gst_cufft_region_shape_get_type (), GCF_REGION_RECTANGLE, GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, style.feather), 0,
        g_param_spec_double ("feather", "Feather",
            "Pixels over which the effect fades, outside the region", 0, MOST_FEATHER, 0,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, hold_frames), 0,
        g_param_spec_uint ("hold-frames", "Hold frames",
            "Later frames that a detection also applies to, for detectors that blink", 0,
            MOST_HOLD_FRAMES, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, style.invert), 0,
        g_param_spec_boolean ("invert", "Invert", "Filter everything but the regions", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, style.conceal), 0,
        g_param_spec_uint ("conceal", "Conceal",
            "First replace each region by the means of an n by n grid, which a blur alone does not "
            "hide (0 = off, 1 = safest)",
            0, MOST_CONCEAL, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
  };
  GcfRecipe kernel = GCF_RECIPE_DEFAULTS;

  kernel.shape = GCF_SHAPE_GAUSSIAN;
  kernel.sigma = DEFAULT_SIGMA;
  gst_cufft_control_install (klass,
      GST_CUFFT_HAS_DEVICE | GST_CUFFT_MODULATE_SETS | GST_CUFFT_CROP_SETS | GST_CUFFT_HAS_BORDER |
          GST_CUFFT_HAS_LINEAR_LIGHT | GST_CUFFT_HAS_THRESHOLD | GST_CUFFT_HAS_BOOST,
      &kernel);
  gst_cufft_install_properties (klass, table, G_N_ELEMENTS (table), 0, 0);
}

static void
gst_cufft_region_constructed (GObject *object)
{
  G_OBJECT_CLASS (gst_cufft_region_parent_class)->constructed (object);
  gst_cufft_stats_count_regions (stats_of (object), 0);
}

static void
gst_cufft_region_class_init (GstCufftRegionClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (element_class, "Region filter", "Filter/Effect/Video",
      "Blurs, hides or otherwise filters only some regions of frames, on the GPU or the CPU",
      GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (
      element_class, gst_cufft_caps_new_frames (), gst_cufft_caps_new_frames ());

  G_OBJECT_CLASS (klass)->constructed = gst_cufft_region_constructed;
  transform_class->start = gst_cufft_region_start;
  transform_class->stop = gst_cufft_region_stop;
  transform_class->sink_event = gst_cufft_region_sink_event;
  GST_CUFFT_ELEMENT_CLASS (klass)->settings_size = sizeof (Settings);
  GST_CUFFT_ELEMENT_CLASS (klass)->has_kernel = TRUE;
  GST_CUFFT_OUTPUT_CLASS (klass)->take = gst_cufft_region_take;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_region_draw;
  GST_CUFFT_OUTPUT_CLASS (klass)->edit = gst_cufft_region_edit;
}

static void
gst_cufft_region_init (GstCufftRegion *self)
{
}
