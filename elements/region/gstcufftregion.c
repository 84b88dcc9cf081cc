/**
 * SECTION:element-cufftregion
 *
 * Filters only some rectangles or ellipses of each frame: fixed ones, and those that a detector
 * upstream has marked with a #GstVideoRegionOfInterestMeta or as analytics objects. The cost
 * follows their area. Unless it is given a kernel it hides them for good, as a blur can be undone.
 *
 * |[
 * gst-launch-1.0 v4l2src ! videoconvert ! facedetect display=false \
 *     ! cufftregion ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftfilter.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/region/gstcufftregions.h"
#include "lib/graph/stereo.h"
#include "lib/jobs/region/region.h"

#define DEFAULT_SIGMA 12
#define MOST_MARGIN 10
#define MOST_FEATHER 4096
#define MOST_CONCEAL 256

/* Detectors draw tight boxes, and miss frames. The hold allows for times that have been rounded. */
#define CONCEALING_MARGIN 0.25
#define CONCEALING_HOLD (GST_SECOND / 2 + GST_MSECOND)

static GST_CUFFT_DEFINE_ENUM (region_shape, "GstCufftRegionShape",
    { GCF_REGION_RECTANGLE, "All of its rectangle", "rectangle" },
    { GCF_REGION_ELLIPSE, "The ellipse inside its rectangle", "ellipse" })

typedef struct {
  GstCufftSettings common;
  gchar *regions, *roi_types;
  gdouble margin, feather;
  GcfRegionShape shape;
  guint hold_frames;
  gboolean invert;
  gint conceal;
} Settings;

G_DECLARE_FINAL_TYPE (GstCufftRegion, gst_cufft_region, GST, CUFFT_REGION, GstCufftFilter)

struct _GstCufftRegion {
  GstCufftFilter parent;

  /* The streaming thread's. */
  GstCufftRegions *regions;
  GcfRegionFilter *filters[2]; /* the second for stereo frames */
  const GstCufftWork *work;    /* in hand */
  const GArray *rects;         /* of that */
};

G_DEFINE_TYPE (GstCufftRegion, gst_cufft_region, GST_TYPE_CUFFT_FILTER);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_region_parent_class)

static gboolean
is_chosen (const Settings *settings, gconstpointer field)
{
  return gst_cufft_values_chose (&settings->common.values, field);
}

/* Whoever asks for no particular filter wants the regions hidden. */
static GcfRegionStyle
get_style (const Settings *settings)
{
  const GstCufftKernelSettings *kernel = &settings->common.kernel;
  const gboolean only_filters = settings->invert || is_chosen (settings, &kernel->recipe.shape) ||
      gst_cufft_kernel_settings_have_source (kernel);

  return (GcfRegionStyle){ settings->feather, settings->shape, settings->invert,
    settings->conceal < 0 ? !only_filters : settings->conceal };
}

/* Under invert a wider or an older box would show more, not less. */
static gboolean
hides_detections (const Settings *settings)
{
  return get_style (settings).conceal > 0 && !settings->invert;
}

static gboolean
see_detections (GstCufftRegion *self, GstBuffer *buffer, const Settings *settings, GError **error)
{
  GstCufftHold hold = { settings->hold_frames, GST_CLOCK_TIME_NONE };

  if (hides_detections (settings) && !is_chosen (settings, &settings->hold_frames))
    hold = (GstCufftHold){ GST_CUFFT_MOST_HELD_FRAMES, CONCEALING_HOLD, TRUE };
  gst_cufft_regions_set_types (self->regions, settings->roi_types);
  return gst_cufft_regions_see (
      self->regions, buffer, &GST_CUFFT_ELEMENT (self)->info.format, hold, error);
}

static gboolean
gst_cufft_region_stop (GstBaseTransform *trans)
{
  GstCufftRegion *self = GST_CUFFT_REGION (trans);

  g_clear_pointer (&self->regions, gst_cufft_regions_free);
  for (gsize i = 0; i < G_N_ELEMENTS (self->filters); i++)
    g_clear_pointer (&self->filters[i], gcf_region_filter_free);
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
  for (gsize i = 0; i < G_N_ELEMENTS (self->filters); i++)
    self->filters[i] = gcf_region_filter_new ();
  if (gst_cufft_regions_set_fixed (self->regions, settings->regions, &error))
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

/* What was found in a frame that is dropped as late still applies to the next ones. */
static GstFlowReturn
gst_cufft_region_submit_input_buffer (GstBaseTransform *trans, gboolean discont, GstBuffer *input)
{
  g_autoptr (GstBuffer) kept = gst_buffer_ref (input);
  const GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (trans, discont, input);
  g_autoptr (GError) error = NULL;

  if (flow != GST_BASE_TRANSFORM_FLOW_DROPPED)
    return flow;

  g_autoptr (GstCufftSettings) settings =
      gst_cufft_control_get_settings (GST_CUFFT_ELEMENT (trans)->control);
  return see_detections (GST_CUFFT_REGION (trans), kept, (const Settings *) settings, &error)
      ? flow
      : gst_cufft_post_error (trans, error);
}

/* While concealing, a rectangle that is not applied would leave something in sight. */
static gboolean
follow_fixed (
    GstCufftRegion *self, const Settings *settings, const GcfFormat *format, GError **error)
{
  GError *fault = NULL;

  if (get_style (settings).conceal > 0) {
    return gst_cufft_regions_set_fixed (self->regions, settings->regions, error) &&
        gst_cufft_regions_check_fixed (self->regions, format, error);
  }
  return gst_cufft_regions_set_fixed (self->regions, settings->regions, &fault) ||
      gst_cufft_keep_previous (self, fault, "The previous regions stay.", error);
}

static gboolean
gst_cufft_region_take (GstCufftOutput *output, GstCufftWork *work, GError **error)
{
  GstCufftRegion *self = GST_CUFFT_REGION (output);

  if (!GST_CUFFT_OUTPUT_CLASS (gst_cufft_region_parent_class)->take (output, work, error))
    return FALSE;

  const Settings *settings = (const Settings *) work->choice->settings;
  const GcfRegionStyle style = get_style (settings);
  if (!follow_fixed (self, settings, &work->picture.info->format, error) ||
      !see_detections (self, work->input, settings, error))
    return FALSE;

  const gboolean widens = hides_detections (settings) && !is_chosen (settings, &settings->margin);
  self->rects = gst_cufft_regions_list (self->regions, &work->picture, settings->margin,
      widens ? CONCEALING_MARGIN : settings->margin);
  gst_cufft_stats_count (
      gst_cufft_control_get_stats (GST_CUFFT_ELEMENT (self)->control), self->rects->len);

  work->change = gcf_regions_change_frame (self->rects, &style, &work->picture.format)
      ? GST_CUFFT_CHANGE_PARTS
      : GST_CUFFT_CHANGE_NOTHING;
  return TRUE;
}

static gboolean
render_view (gpointer data, gint index, GcfFrame *view, const GcfTarget *target, GError **error)
{
  const GstCufftRegion *self = data;
  const GstCufftSettings *common = self->work->choice->settings;
  g_autoptr (GArray) moved = index > 0 ? g_array_copy ((GArray *) self->rects) : NULL;
  const GcfRegionParams params = {
    .rects = moved ? moved : self->rects,
    .style = get_style ((const Settings *) common),
    .kernel = self->work->choice->kernel,
    .unpacking = gst_cufft_settings_get_unpacking (common, &view->format),
    .levels = gst_cufft_settings_get_levels (common),
  };

  for (guint i = 0; moved && i < moved->len; i++) {
    g_array_index (moved, GcfRect, i).x -= view->x;
    g_array_index (moved, GcfRect, i).y -= view->y;
  }
  return gcf_region_filter_render (self->filters[index], view, &params, target, error);
}

static gboolean
render (GstCufftRegion *self, const GstCufftWork *work, GcfFrame *frame, const GcfTarget *target,
    GError **error)
{
  self->work = work;
  return frame && gcf_frame_render_views (frame, target, render_view, self, error);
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
            "Types of the detections to filter, with commas or semicolons between (unset = all, "
            "empty = none)",
            NULL, GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, margin), 0,
        g_param_spec_double ("margin", "Margin",
            "Added on each side, as a fraction of the region's width and height (if not set, 0.25 "
            "for detections that are concealed)",
            0, MOST_MARGIN, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, shape), 0,
        g_param_spec_enum ("region-shape", "Region shape", "The part of each region to filter",
            gst_cufft_region_shape_get_type (), GCF_REGION_RECTANGLE, GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, feather), 0,
        g_param_spec_double ("feather", "Feather",
            "Pixels over which the effect fades, outside the region", 0, MOST_FEATHER, 0,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, hold_frames), 0,
        g_param_spec_uint ("hold-frames", "Hold frames",
            "Later frames that a detection also applies to, for detectors that blink (if not set, "
            "half a second's while concealing)",
            0, GST_CUFFT_MOST_HELD_FRAMES, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, invert), 0,
        g_param_spec_boolean ("invert", "Invert", "Filter everything but the regions", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, conceal), 0,
        g_param_spec_int ("conceal", "Conceal",
            "First replace each region by the means of an n by n grid, which a blur alone does not "
            "hide (0 = off, 1 = safest, -1 = 1 unless shape, a kernel or invert is set)",
            -1, MOST_CONCEAL, -1, GST_CUFFT_PARAM_CONTROLLABLE) },
  };
  GcfRecipe kernel = GCF_RECIPE_DEFAULTS;

  kernel.shape = GCF_SHAPE_GAUSSIAN;
  kernel.sigma = DEFAULT_SIGMA;
  gst_cufft_control_install (klass,
      GST_CUFFT_HAS_DEVICE | GST_CUFFT_MODULATE_SETS | GST_CUFFT_CROP_SETS | GST_CUFFT_HAS_BORDER |
          GST_CUFFT_HAS_LINEAR_LIGHT | GST_CUFFT_HAS_THRESHOLD | GST_CUFFT_HAS_BOOST |
          GST_CUFFT_HURRIES,
      &kernel);
  gst_cufft_install_properties (klass, table, G_N_ELEMENTS (table), 0, 0);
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

  GST_CUFFT_ELEMENT_CLASS (klass)->stats_fields.count = "regions";
  transform_class->start = gst_cufft_region_start;
  transform_class->stop = gst_cufft_region_stop;
  transform_class->sink_event = gst_cufft_region_sink_event;
  transform_class->submit_input_buffer = gst_cufft_region_submit_input_buffer;
  GST_CUFFT_OUTPUT_CLASS (klass)->take = gst_cufft_region_take;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_region_draw;
  GST_CUFFT_OUTPUT_CLASS (klass)->edit = gst_cufft_region_edit;
}

static void
gst_cufft_region_init (GstCufftRegion *self)
{
}
