#include "filter.h"

#include <string.h>

#include "beside.h"
#include "options.h"
#include "parts.h"
#include "report.h"
#include "sequence.h"
#include "setting.h"

struct Filter {
  const Effect *effect;
  GPtrArray *elements; /* the effect's stages, then those beside them */
  guint n_stages;
  GPtrArray *settings; /* the user's, each "property=value" with the property's own spelling */
  const gchar *moving_map;
};

static void
make_elements (Filter *self, const gchar *const *stages)
{
  for (; *stages; stages++)
    g_ptr_array_add (self->elements, gst_object_ref_sink (part_new (*stages)));
}

static GParamSpec *
find_property (Filter *self, const gchar *name)
{
  GParamSpec *property = NULL;

  for (guint i = 0; i < self->elements->len && !property; i++)
    property = setting_find (self->elements->pdata[i], name);
  return property;
}

static void
set (Filter *self, const gchar *name, const gchar *text, gint side)
{
  for (guint i = 0; i < self->elements->len; i++) {
    GParamSpec *property = setting_find (self->elements->pdata[i], name);

    if (property)
      setting_apply (self->elements->pdata[i], property, text, side);
  }
}

/* The user's last value for a property, or NULL. */
static const gchar *
given (Filter *self, const gchar *name)
{
  gsize length = strlen (name);

  for (guint i = self->settings->len; i-- > 0;) {
    const gchar *setting = self->settings->pdata[i];

    if (g_str_has_prefix (setting, name) && setting[length] == '=')
      return setting + length + 1;
  }
  return NULL;
}

static gboolean
any_matches (Filter *self, const gchar *pattern)
{
  for (guint i = 0; i < self->settings->len; i++) {
    if (g_pattern_match_simple (pattern, self->settings->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

static void
add_setting (Filter *self, const gchar *word, gboolean may_be_operand)
{
  const Effect *effect = self->effect;
  const gchar *equals = strchr (word, '=');
  g_autofree gchar *name = equals ? g_strndup (word, equals - word) : NULL;
  GParamSpec *property =
      name && g_param_spec_is_valid_name (name) ? find_property (self, name) : NULL;

  if (property) {
    g_ptr_array_add (self->settings, g_strconcat (property->name, equals, NULL));
  } else if (may_be_operand && (!equals || g_file_test (word, G_FILE_TEST_EXISTS))) {
    g_ptr_array_add (self->settings, g_strconcat (effect->operand, "=", word, NULL));
  } else if (equals) {
    fail_usage ("%s has no setting '%s'. 'gst-cufft %s --help' lists them.", effect->name, name,
        effect->name);
  } else if (effect->conceals && g_ascii_isdigit (*word)) {
    fail_usage ("Put all the regions in one pair of quotes, as in %s.", effect->example);
  } else {
    fail_usage ("'%s' is not a setting such as radius=20.", word);
  }
}

Filter *
filter_new (const Effect *effect, gchar **settings)
{
  Filter *self = g_new0 (Filter, 1);
  const gchar *map;

  self->effect = effect;
  self->elements = g_ptr_array_new ();
  self->settings = g_ptr_array_new ();
  make_elements (self, effect->stages);
  self->n_stages = self->elements->len;
  make_elements (self, effect->beside);
  for (guint i = 0; settings[i]; i++)
    add_setting (self, settings[i], i == 0 && effect->operand);

  if (effect->operand) {
    const gchar *operand = given (self, effect->operand);

    if (!operand || !*operand) {
      fail_usage ("%s needs %s, as in: gst-cufft %s IN OUT %s", effect->name, effect->operand_name,
          effect->name, effect->example);
    }
  }

  map = given (self, "map-location");
  if (map && ((file_type_of (map) & ~FILE_PNG) || sequence_is_pattern (map)))
    self->moving_map = map;
  return self;
}

GstCaps *
filter_get_cuda_caps (Filter *self)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (self->elements->pdata[0], "sink");
  g_autoptr (GstCaps) all = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) cuda = gst_caps_from_string ("video/x-raw(memory:CUDAMemory)");

  if (g_strcmp0 (given (self, "backend"), "cpu") == 0 || given (self, "cuda-device-id"))
    return gst_caps_new_empty ();
  return gst_caps_intersect (all, cuda);
}

const gchar *
filter_get_moving_map (Filter *self)
{
  return self->moving_map;
}

/* The property that sets a shape's size, if it has one. */
static const gchar *
size_property (const gchar *shape)
{
  static const gchar *const by_radius[] = { "box", "disc", "polygon", "motion", NULL };
  static const gchar *const by_sigma[] = { "gaussian", "sharpen", "laplacian-of-gaussian", NULL };

  if (g_strv_contains (by_radius, shape))
    return "radius";
  return g_strv_contains (by_sigma, shape) ? "sigma" : NULL;
}

/* Sets only what has an effect, since the elements warn of the rest. */
static void
set_default_kernel (Filter *self, gint side, gboolean has_alpha)
{
  const Effect *effect = self->effect;
  const gchar *shape = given (self, "shape"), *size_name, *size;

  if (!effect->shape || given (self, "kernel-location") || given (self, "kernel-taps"))
    return;

  if (!shape)
    set (self, "shape", shape = effect->shape, side);
  size_name = size_property (shape);
  if (!size_name || !effect->size)
    return;
  size = given (self, size_name);
  if (!size)
    set (self, size_name, size = effect->size, side);

  /* Weighting by alpha loses the colour of clear pixels, which a size of 0 must leave alone. */
  if (has_alpha && effect->alpha_mode && g_ascii_strtod (size, NULL) > 0)
    set (self, "alpha-mode", effect->alpha_mode, side);
}

static const gchar *
default_for (const Default *entry, GstVideoTransferFunction transfer)
{
  if (transfer == GST_VIDEO_TRANSFER_SMPTE2084 && entry->pq)
    return entry->pq;
  return transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 && entry->hlg ? entry->hlg : entry->value;
}

static void
configure (Filter *self, const GstVideoInfo *frames, gboolean has_alpha)
{
  gint side = MIN (frames->width, frames->height);

  set_default_kernel (self, side, has_alpha);
  for (const Default *entry = self->effect->defaults; entry->property; entry++) {
    if (!entry->unless || !any_matches (self, entry->unless))
      set (self, entry->property, default_for (entry, frames->colorimetry.transfer), side);
  }
  for (guint i = 0; i < self->settings->len; i++) {
    g_auto (GStrv) setting = g_strsplit (self->settings->pdata[i], "=", 2);

    if (!self->moving_map || !g_str_equal (setting[0], "map-location"))
      set (self, setting[0], setting[1], side);
  }
}

static GstElement *
append_elements (Filter *self, GstElement *last, guint from, guint to)
{
  for (guint i = from; i < to; i++)
    last = part_link (last, self->elements->pdata[i]);
  return last;
}

GstElement *
filter_attach (Filter *self, GstElement *upstream, GstElement *map, const GstVideoInfo *frames,
    gboolean has_alpha)
{
  GstElement *tee, *left, *right;

  configure (self, frames, has_alpha);
  if (self->n_stages == self->elements->len) {
    GstElement *last = append_elements (self, upstream, 0, self->n_stages);

    if (map && !gst_element_link_pads (map, NULL, last, "map"))
      fail ("Cannot use '%s' as a map.", self->moving_map);
    return last;
  }

  tee = part_append (upstream, "tee");
  left = append_elements (self, part_append (tee, PART_SHORT_QUEUE), 0, self->n_stages);
  right = append_elements (
      self, part_append (tee, PART_SHORT_QUEUE), self->n_stages, self->elements->len);
  return beside_attach (left, right);
}

GstStructure *
filter_get_stats (Filter *self)
{
  GstStructure *stats;

  g_object_get (self->elements->pdata[self->n_stages - 1], "stats", &stats, NULL);
  return stats;
}
