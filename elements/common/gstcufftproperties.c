#include "elements/common/gstcufftproperties.h"

#define FIRST_ID 100

static G_DEFINE_QUARK (GstCufftPropertyOffset, offset);

void
gst_cufft_install_properties (
    GObjectClass *klass, const GstCufftProperty *table, guint n_rows, gsize base, GstCufftSets sets)
{
  for (const GstCufftProperty *row = table; row < table + n_rows; row++) {
    g_autoptr (GParamSpec) spec = g_param_spec_ref_sink (row->spec);

    g_assert (base + row->offset + sizeof (gdouble) <= GST_CUFFT_VALUES_MAX_SIZE);
    g_param_spec_set_qdata (spec, offset_quark (), GSIZE_TO_POINTER (base + row->offset));
    if (!row->sets || row->sets & sets)
      g_object_class_install_property (klass, FIRST_ID + base + row->offset, spec);
  }
}

gsize
gst_cufft_property_get_offset (GParamSpec *spec)
{
  return GPOINTER_TO_SIZE (g_param_spec_get_qdata (spec, offset_quark ()));
}

static gpointer
field_of (const GstCufftValues *values, GParamSpec *spec)
{
  return (guint8 *) values + gst_cufft_property_get_offset (spec);
}

static gsize
index_of (GParamSpec *spec)
{
  return gst_cufft_property_get_offset (spec) / sizeof (gint);
}

static gboolean
is_pointer (const GParamSpec *spec)
{
  return spec->value_type == G_TYPE_STRING || G_TYPE_IS_BOXED (spec->value_type);
}

/* Strings are counted too, since a kernel's text may be megabytes long. */
static gpointer
acquire (const GParamSpec *spec, gpointer held)
{
  if (!held)
    return NULL;
  return spec->value_type == G_TYPE_STRING ? g_ref_string_acquire (held)
                                           : g_boxed_copy (spec->value_type, held);
}

static void
replace (const GParamSpec *spec, gpointer *field, gpointer taken)
{
  if (*field && spec->value_type == G_TYPE_STRING)
    g_ref_string_release (*field);
  else if (*field)
    g_boxed_free (spec->value_type, *field);
  *field = taken;
}

GstCufftValues *
gst_cufft_values_new (GObjectClass *klass, gconstpointer start, gsize start_size)
{
  GstCufftValues *values = g_atomic_rc_box_alloc0 (GST_CUFFT_VALUES_MAX_SIZE);
  guint n_specs;
  g_autofree GParamSpec **specs = g_object_class_list_properties (klass, &n_specs);

  memcpy (values, start, start_size);
  values->specs = g_ptr_array_new ();
  for (guint i = 0; i < n_specs; i++) {
    if (gst_cufft_property_get_offset (specs[i]) > 0) {
      g_ptr_array_add (values->specs, specs[i]);
      gst_cufft_values_set (values, specs[i], g_param_spec_get_default_value (specs[i]));
      values->chosen[index_of (specs[i])] = FALSE;
    }
  }
  return values;
}

GstCufftValues *
gst_cufft_values_copy (GstCufftValues *values)
{
  GstCufftValues *copy = g_atomic_rc_box_dup (g_atomic_rc_box_get_size (values), values);

  g_ptr_array_ref (copy->specs);
  for (guint i = 0; i < copy->specs->len; i++) {
    GParamSpec *spec = copy->specs->pdata[i];

    if (is_pointer (spec)) {
      gpointer *field = field_of (copy, spec);
      *field = acquire (spec, *field);
    }
  }
  return copy;
}

GstCufftValues *
gst_cufft_values_ref (GstCufftValues *values)
{
  return g_atomic_rc_box_acquire (values);
}

static void
values_finalize (gpointer data)
{
  GstCufftValues *values = data;

  for (guint i = 0; i < values->specs->len; i++) {
    GParamSpec *spec = values->specs->pdata[i];

    if (is_pointer (spec))
      replace (spec, field_of (values, spec), NULL);
  }
  g_ptr_array_unref (values->specs);
}

void
gst_cufft_values_unref (GstCufftValues *values)
{
  g_atomic_rc_box_release_full (values, values_finalize);
}

void
gst_cufft_values_set (GstCufftValues *values, GParamSpec *spec, const GValue *value)
{
  gpointer field = field_of (values, spec);

  values->chosen[index_of (spec)] = TRUE;
  switch (G_TYPE_FUNDAMENTAL (spec->value_type)) {
    case G_TYPE_DOUBLE:
      *(gdouble *) field = g_value_get_double (value);
      break;
    case G_TYPE_INT:
      *(gint *) field = g_value_get_int (value);
      break;
    case G_TYPE_UINT:
      *(guint *) field = g_value_get_uint (value);
      break;
    case G_TYPE_BOOLEAN:
      *(gboolean *) field = g_value_get_boolean (value);
      break;
    case G_TYPE_ENUM:
      *(gint *) field = g_value_get_enum (value);
      break;
    case G_TYPE_STRING: {
      const gchar *text = g_value_get_string (value);
      replace (spec, field, text ? g_ref_string_new (text) : NULL);
      break;
    }
    default:
      replace (spec, field, g_value_dup_boxed (value));
  }
}

void
gst_cufft_values_get (const GstCufftValues *values, GParamSpec *spec, GValue *value)
{
  gconstpointer field = field_of (values, spec);

  switch (G_TYPE_FUNDAMENTAL (spec->value_type)) {
    case G_TYPE_DOUBLE:
      g_value_set_double (value, *(const gdouble *) field);
      break;
    case G_TYPE_INT:
      g_value_set_int (value, *(const gint *) field);
      break;
    case G_TYPE_UINT:
      g_value_set_uint (value, *(const guint *) field);
      break;
    case G_TYPE_BOOLEAN:
      g_value_set_boolean (value, *(const gboolean *) field);
      break;
    case G_TYPE_ENUM:
      g_value_set_enum (value, *(const gint *) field);
      break;
    case G_TYPE_STRING:
      g_value_set_string (value, *(gchar *const *) field);
      break;
    default:
      g_value_set_boxed (value, *(const gpointer *) field);
  }
}

void
gst_cufft_values_copy_field (GstCufftValues *to, const GstCufftValues *from, GParamSpec *spec)
{
  gpointer field = field_of (to, spec), source = field_of (from, spec);

  to->chosen[index_of (spec)] = from->chosen[index_of (spec)];
  if (is_pointer (spec))
    replace (spec, field, acquire (spec, *(gpointer *) source));
  else
    memcpy (field, source, spec->value_type == G_TYPE_DOUBLE ? sizeof (gdouble) : sizeof (gint));
}
