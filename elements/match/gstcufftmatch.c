/**
 * SECTION:element-cufftmatch
 *
 * Finds a template in each frame's luma by zero-mean normalised cross-correlation, which is blind
 * to brightness and contrast. Each match becomes a #GstVideoRegionOfInterestMeta and an element
 * message.
 *
 * |[
 * gst-launch-1.0 -m filesrc location=in.mp4 ! decodebin ! videoconvert \
 *     ! cufftmatch template-location=logo.png display=true ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftfilter.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "lib/error.h"
#include "lib/jobs/match/match.h"

#define NAME "cufftmatch"
#define DEFAULT_THRESHOLD 0.8
#define MOST_MATCHES 16384

typedef enum {
  GST_CUFFT_MATCH_OUTPUT_PICTURE,
  GST_CUFFT_MATCH_OUTPUT_SCORES,
} GstCufftMatchOutput;

typedef enum {
  GST_CUFFT_TEMPLATE_ALPHA_IGNORE,
  GST_CUFFT_TEMPLATE_ALPHA_WEIGHT,
} GstCufftTemplateAlpha;

static GST_CUFFT_DEFINE_ENUM (match_output, "GstCufftMatchOutput",
    { GST_CUFFT_MATCH_OUTPUT_PICTURE, "The frames that came in", "picture" },
    { GST_CUFFT_MATCH_OUTPUT_SCORES,
        "Each window's score, at its top left corner (0 = black, 1 = white)", "scores" })

static GST_CUFFT_DEFINE_ENUM (template_alpha, "GstCufftTemplateAlpha",
    { GST_CUFFT_TEMPLATE_ALPHA_IGNORE, "Every pixel counts, even a transparent one", "ignore" },
    { GST_CUFFT_TEMPLATE_ALPHA_WEIGHT, "Each pixel counts as much as it is opaque", "weight" })

typedef struct {
  GstCufftSettings common; /* the template is in its kernel's sources */
  GstCufftTemplateAlpha template_alpha;
  gdouble threshold;
  guint max_matches;
  GstCufftMatchOutput output;
  gboolean display;
} Settings;

G_DECLARE_FINAL_TYPE (GstCufftMatch, gst_cufft_match, GST, CUFFT_MATCH, GstCufftFilter)

struct _GstCufftMatch {
  GstCufftFilter parent;

  /* The streaming thread's, once the first template is prepared. */
  GcfLoaded *template;
  GstCufftTemplateAlpha template_alpha; /* that was last tried */
  gboolean weighs;                      /* the template by its alpha */
  guint template_serial;                /* of the source that was last tried */
  GcfMatcher *matcher;                  /* of the template; NULL until a frame has come */
  GcfFormat format;                     /* that it is for */
  gboolean told_of_limit;
};

G_DEFINE_TYPE (GstCufftMatch, gst_cufft_match, GST_TYPE_CUFFT_FILTER);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_match_parent_class)

static gboolean
gives_scores (gpointer self)
{
  g_autoptr (GstCufftSettings) settings =
      gst_cufft_control_get_settings (GST_CUFFT_ELEMENT (self)->control);

  return ((const Settings *) settings)->output == GST_CUFFT_MATCH_OUTPUT_SCORES;
}

static GcfLoaded *
load_template (const GstCufftKernelSettings *source, GError **error)
{
  if (!gst_cufft_kernel_settings_have_source (source)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "There is no template to look for. Set template-location or template.");
    return NULL;
  }
  return gst_cufft_kernel_settings_load (source, GCF_LOAD_PICTURE, error);
}

/* What shows of a silhouette is flat, so only its surround can tell it from anything else. */
static gboolean
weighs_by_alpha (const GcfLoaded *template, const Settings *settings)
{
  return settings->template_alpha == GST_CUFFT_TEMPLATE_ALPHA_WEIGHT &&
      (!template->is_silhouette ||
          gst_cufft_values_chose (&settings->common.values, &settings->template_alpha));
}

static gboolean
gst_cufft_match_prepare (GstCufftElement *element, GError **error)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (element);
  g_autoptr (GstCufftSettings) common = gst_cufft_control_get_settings (element->control);
  const Settings *settings = (const Settings *) common;

  self->template = load_template (&common->kernel, error);
  if (!self->template)
    return FALSE;
  self->template_serial = common->kernel.source_serial;
  self->template_alpha = settings->template_alpha;
  self->weighs = weighs_by_alpha (self->template, settings);
  if (gives_scores (self) && settings->display) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("display has no effect with output=scores. Leave one of them out."), (NULL));
  }
  return TRUE;
}

static gboolean
gst_cufft_match_stop (GstBaseTransform *trans)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (trans);

  PARENT_CLASS->stop (trans);
  g_clear_pointer (&self->matcher, gcf_matcher_free);
  g_clear_pointer (&self->template, gcf_loaded_free);
  self->told_of_limit = FALSE;
  return TRUE;
}

static GstCaps *
transform_for_scores (GstCaps *caps, GstPadDirection direction)
{
  if (direction == GST_PAD_SINK) {
    return gst_caps_merge (
        gst_cufft_caps_with_size_of (caps, "video/x-raw, format = { GRAY16_LE, GRAY8 }"),
        gst_cufft_caps_with_size_of (caps, GST_CUFFT_MEDIA_FLOAT ", channels = 1"));
  }

  g_autoptr (GstCaps) sizes = gst_cufft_caps_with_size_of (caps, "video/x-raw");
  g_autoptr (GstCaps) input = gst_cufft_caps_new_frames ();

  gst_caps_set_features_simple (sizes, gst_caps_features_new_any ());
  gst_caps_append (sizes, gst_cufft_caps_with_size_of (caps, GST_CUFFT_MEDIA_FLOAT));
  return gst_caps_intersect_full (input, sizes, GST_CAPS_INTERSECT_FIRST);
}

static GstCaps *
gst_cufft_match_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  return gst_cufft_caps_filter (
      gives_scores (trans) ? transform_for_scores (caps, direction) : gst_caps_ref (caps), filter);
}

static gboolean
gst_cufft_match_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  gst_base_transform_set_in_place (trans, !gives_scores (trans));
  return PARENT_CLASS->set_caps (trans, incaps, outcaps);
}

static GcfMatcher *
new_matcher (const GstCufftWork *work, const GcfLoaded *template, gboolean weighs, GError **error)
{
  return gcf_matcher_new (work->engine, &work->picture.format, gcf_loaded_get_taps (template),
      weighs ? template->alpha : NULL, error);
}

/* A change that is no good leaves the template that was there. Fails only if it is cancelled. */
static gboolean
follow_template (GstCufftMatch *self, const GstCufftWork *work, GError **error)
{
  const Settings *settings = (const Settings *) work->choice->settings;
  const GstCufftKernelSettings *source = &settings->common.kernel;
  const gboolean reloads = source->source_serial != self->template_serial;
  GError *failure = NULL;

  if (!reloads && settings->template_alpha == self->template_alpha)
    return TRUE;

  g_autoptr (GcfLoaded) loaded = reloads ? load_template (source, &failure) : NULL;
  const GcfLoaded *template = reloads ? loaded : self->template;
  const gboolean weighs = template && weighs_by_alpha (template, settings);
  GcfMatcher *matcher = template ? new_matcher (work, template, weighs, &failure) : NULL;

  if (!matcher && !gst_cufft_keep_previous (self, failure, "The previous template stays.", error))
    return FALSE;

  self->template_serial = source->source_serial;
  self->template_alpha = settings->template_alpha;
  if (!matcher)
    return TRUE;

  g_clear_pointer (&self->matcher, gcf_matcher_free);
  self->matcher = matcher;
  if (loaded) {
    gcf_loaded_free (self->template);
    self->template = g_steal_pointer (&loaded);
  }
  self->weighs = weighs;
  return TRUE;
}

static gboolean
update_matcher (GstCufftMatch *self, const GstCufftWork *work, GError **error)
{
  if (memcmp ((const guint8 *) &self->format, (const guint8 *) &work->picture.format,
          sizeof self->format) != 0)
    g_clear_pointer (&self->matcher, gcf_matcher_free);
  self->format = work->picture.format;
  if (!follow_template (self, work, error))
    return FALSE;
  if (!self->matcher)
    self->matcher = new_matcher (work, self->template, self->weighs, error);
  return self->matcher != NULL;
}

/* @map may be NULL. The input is mapped here, not imported, so that it is let go of on return:
 * the device would do that later, and until then the buffer could take no meta. */
static GArray *
find (GstCufftMatch *self, const GstCufftWork *work, const GcfTarget *map, GError **error)
{
  const Settings *settings = (const Settings *) work->choice->settings;
  g_auto (GstCufftMapping) mapping = { 0 };
  GcfSource source = { 0 };
  GstCufftPicture scores;

  if (!update_matcher (self, work, error) ||
      !gst_cufft_mapping_open (
          &mapping, work->engine, &work->picture, work->input, GST_MAP_READ, error))
    return NULL;
  gst_cufft_mapping_describe (&mapping, &work->picture, &source);
  gst_cufft_picture_init (
      &scores, &gst_cufft_output_get_outlet (GST_CUFFT_OUTPUT (self))->info, &work->picture.box);

  const GcfMatchParams params = { (gfloat) settings->threshold,
    settings->max_matches > 0 ? settings->max_matches : MOST_MATCHES, map, &scores.format };
  return gcf_matcher_find (self->matcher, &source, &params, error);
}

static gboolean
outline (GstCufftMatch *self, const GstCufftWork *work, const GArray *matches, GError **error)
{
  g_auto (GstCufftMapping) mapping = { 0 };

  return gst_cufft_mapping_open_in_place (
             &mapping, work->engine, &work->picture, work->output, error) &&
      gcf_matcher_outline (self->matcher, matches,
          &(GcfTarget){ .planes = mapping.planes, .on_device = mapping.on_device }, error);
}

/* Each match becomes a region of interest and a message. docs/matching.md lists the fields. */
static void
report (GstCufftMatch *self, const GstCufftWork *work, const GArray *matches)
{
  const GstVideoRectangle *picture = &work->picture.box;

  for (guint i = 0; i < matches->len; i++) {
    const GcfMatch *match = &g_array_index (matches, GcfMatch, i);
    const GcfRect *box = &match->box;
    GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta (
        work->output, NAME, picture->x + box->x, picture->y + box->y, box->width, box->height);
    GstStructure *fields = gst_structure_new (NAME, "x", G_TYPE_DOUBLE, picture->x + match->x, "y",
        G_TYPE_DOUBLE, picture->y + match->y, "width", G_TYPE_INT, box->width, "height", G_TYPE_INT,
        box->height, "score", G_TYPE_DOUBLE, match->score, "index", G_TYPE_UINT, i, "count",
        G_TYPE_UINT, matches->len, NULL);

    region->id = (gint) i;
    gst_video_region_of_interest_meta_add_param (region, gst_structure_copy (fields));
    gst_cufft_post_frame_message (GST_BASE_TRANSFORM (self), work->output, fields);
  }
}

static gboolean
gst_cufft_match_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *map, GError **error)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (output);
  const gboolean displays = !map && ((const Settings *) work->choice->settings)->display;
  g_autoptr (GArray) matches = find (self, work, map, error);

  if (!matches || (displays && matches->len > 0 && !outline (self, work, matches, error)))
    return FALSE;
  if (matches->len == MOST_MATCHES && !self->told_of_limit) {
    self->told_of_limit = TRUE;
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("A frame reaches the limit of %d matches, and any more are left out. Raise the threshold.",
            MOST_MATCHES),
        (NULL));
  }
  report (self, work, matches);
  return TRUE;
}

static gboolean
gst_cufft_match_edit (GstCufftOutput *output, const GstCufftWork *work, GError **error)
{
  return gst_cufft_match_draw (output, work, NULL, error);
}

static void
install_properties (GObjectClass *klass)
{
  const GstCufftProperty table[] = {
    { offsetof (Settings, common.kernel.sample), 0,
        g_param_spec_boxed ("template", "Template",
            "The picture to find, as a sample of " GST_CUFFT_MEDIA_FLOAT
            " (width, height, and channels 1 or 3, or 2 or 4 with alpha); overrides "
            "template-location",
            GST_TYPE_SAMPLE, GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, common.kernel.location), 0,
        g_param_spec_string ("template-location", "Template file",
            "The picture to find, as a PNG, JPEG, TIFF, OpenEXR, FITS, NPY, CSV or text file", NULL,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, template_alpha), 0,
        g_param_spec_enum ("template-alpha", "Template alpha",
            "What becomes of the alpha of a template that has it",
            gst_cufft_template_alpha_get_type (), GST_CUFFT_TEMPLATE_ALPHA_WEIGHT,
            GST_CUFFT_PARAM_PLAYING) },
    { offsetof (Settings, threshold), 0,
        g_param_spec_double ("threshold", "Threshold",
            "The score that a match must exceed (0 = unrelated, 1 = the same but for brightness "
            "and contrast)",
            0, 1, DEFAULT_THRESHOLD, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, max_matches), 0,
        g_param_spec_uint ("max-matches", "Most matches",
            "Number of matches to report in a frame at most, best first (0 = all, up "
            "to " G_STRINGIFY (MOST_MATCHES) ")",
            0, MOST_MATCHES, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { offsetof (Settings, output), 0,
        g_param_spec_enum ("output", "Output", "What the frames that come out show",
            gst_cufft_match_output_get_type (), GST_CUFFT_MATCH_OUTPUT_PICTURE,
            GST_CUFFT_PARAM_READY) },
    { offsetof (Settings, display), 0,
        g_param_spec_boolean ("display", "Display", "Outline the matches in the picture", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
  };

  gst_cufft_control_install (klass, GST_CUFFT_FILTER_SETS, NULL);
  gst_cufft_install_properties (klass, table, G_N_ELEMENTS (table), 0, 0);
}

static void
gst_cufft_match_class_init (GstCufftMatchClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (element_class, "Template matcher", "Filter/Analyzer/Video",
      "Finds a picture in frames by normalised cross-correlation, on the GPU or the CPU",
      GST_CUFFT_AUTHOR);

  transform_class->stop = gst_cufft_match_stop;
  transform_class->transform_caps = gst_cufft_match_transform_caps;
  transform_class->set_caps = gst_cufft_match_set_caps;
  GST_CUFFT_ELEMENT_CLASS (klass)->prepare = gst_cufft_match_prepare;
  GST_CUFFT_OUTPUT_CLASS (klass)->keeps_metas = FALSE; /* on a map of scores */
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_match_draw;
  GST_CUFFT_OUTPUT_CLASS (klass)->edit = gst_cufft_match_edit;
}

static void
gst_cufft_match_init (GstCufftMatch *self)
{
}
