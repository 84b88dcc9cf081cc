/* Properties that are fields of a struct, so that one row of a table is all that each needs.
 *
 * A field is a gdouble, gint, guint, gboolean, enumeration, string or boxed pointer, as its
 * GParamSpec says. */
#pragma once

#include <gst/gst.h>

#define GST_CUFFT_AUTHOR "The gst-cufft contributors"

#define GST_CUFFT_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define GST_CUFFT_PARAM_PLAYING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_CUFFT_PARAM_CONTROLLABLE (GST_CUFFT_PARAM_PLAYING | GST_PARAM_CONTROLLABLE)

/* The sets of properties that several elements have. */
typedef enum {
  GST_CUFFT_HAS_DEVICE = 1 << 0,    /* backend and its kin */
  GST_CUFFT_HAS_TRANSFORM = 1 << 1, /* what only cufftforward has */
  GST_CUFFT_HAS_BORDER = 1 << 2,
  GST_CUFFT_HAS_LINEAR_LIGHT = 1 << 3,
  GST_CUFFT_HAS_THRESHOLD = 1 << 4,
  GST_CUFFT_HAS_KERNEL = 1 << 5, /* a 2-D one: its sources, shapes and anchors, and normalize */
  GST_CUFFT_HAS_MODE = 1 << 6,   /* with regularization */
  GST_CUFFT_HAS_SLICES = 1 << 7, /* a 3-D kernel */
  GST_CUFFT_HAS_LEVELS = 1 << 8, /* gain and bias */
  GST_CUFFT_HAS_MIX = 1 << 9,
  GST_CUFFT_HAS_STATS = 1 << 10,
  GST_CUFFT_HAS_BOOST = 1 << 11,
  GST_CUFFT_HAS_DITHER = 1 << 12,

  /* These add no property. */
  GST_CUFFT_UNDOES_KERNEL = 1 << 13, /* so it has to be given, and a file is a measurement */
  GST_CUFFT_HURRIES = 1 << 14,       /* the element's own properties never wait for a kernel */
} GstCufftSets;

typedef struct {
  gsize offset;
  GstCufftSets sets; /* that it belongs to; 0 in an element's own table */
  GParamSpec *spec;
} GstCufftProperty;

/* Installs the rows of @table that are in none or any of @sets, and takes over all its specs. Their
 * offsets count from @base. Their ids leave those below 100 to the class. */
void gst_cufft_install_properties (GObjectClass *klass, const GstCufftProperty *table, guint n_rows,
    gsize base, GstCufftSets sets);

/* 0 for a property that was installed in any other way. */
gsize gst_cufft_property_get_offset (GParamSpec *spec);

#define GST_CUFFT_VALUES_MAX_SIZE 1024

/* The first member of such a struct. It is reference-counted, and owns what its fields point to. */
typedef struct {
  GPtrArray *specs;                                         /* of its fields */
  guint64 serial;                                           /* its owner's to use */
  guint8 chosen[GST_CUFFT_VALUES_MAX_SIZE / sizeof (gint)]; /* by offset: it has been set */
} GstCufftValues;

/* A struct with the defaults of @klass's properties. It begins as @start, which has @start_size
 * bytes and no pointers, and is zeros after that. */
GstCufftValues *gst_cufft_values_new (GObjectClass *klass, gconstpointer start, gsize start_size);
GstCufftValues *gst_cufft_values_copy (GstCufftValues *values);
GstCufftValues *gst_cufft_values_ref (GstCufftValues *values);
void gst_cufft_values_unref (GstCufftValues *values);

/* @spec may be another class's, for the same field. */
void gst_cufft_values_set (GstCufftValues *values, GParamSpec *spec, const GValue *value);
void gst_cufft_values_get (const GstCufftValues *values, GParamSpec *spec, GValue *value);
void gst_cufft_values_copy_field (GstCufftValues *to, const GstCufftValues *from, GParamSpec *spec);

/* Whether @field, which lies in @values, has been set, if only to its default. */
static inline gboolean
gst_cufft_values_chose (const GstCufftValues *values, gconstpointer field)
{
  return values->chosen[((const guint8 *) field - (const guint8 *) values) / sizeof (gint)];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftValues, gst_cufft_values_unref)
