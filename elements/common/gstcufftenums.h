/* The GTypes of the elements' enumerated properties. */
#pragma once

#include <glib-object.h>

/* Defines gst_cufft_NAME_get_type(), from the rows of a GEnumValue. */
#define GST_CUFFT_DEFINE_ENUM(name, type_name, ...) \
  GType gst_cufft_##name##_get_type (void) \
  { \
    static const GEnumValue values[] = { __VA_ARGS__, { 0 } }; \
    static GType type; \
\
    if (g_once_init_enter (&type)) \
      g_once_init_leave (&type, g_enum_register_static (type_name, values)); \
    return type; \
  }

typedef enum {
  GST_CUFFT_BACKEND_AUTO,
  GST_CUFFT_BACKEND_CUDA,
  GST_CUFFT_BACKEND_CPU,
} GstCufftBackend;

typedef enum {
  GST_CUFFT_FUSION_AUTO,
  GST_CUFFT_FUSION_OFF,
} GstCufftFusion;

typedef enum {
  GST_CUFFT_PADDING_AUTO,
  GST_CUFFT_PADDING_NONE,
} GstCufftPadding;

typedef enum {
  GST_CUFFT_ALPHA_COPY,
  GST_CUFFT_ALPHA_PREMULTIPLY,
  GST_CUFFT_ALPHA_GLOW,
  GST_CUFFT_ALPHA_AUTO,
} GstCufftAlphaMode;

typedef enum {
  GST_CUFFT_DITHER_NONE,
  GST_CUFFT_DITHER_BAYER,
} GstCufftDither;

GType gst_cufft_backend_get_type (void);
GType gst_cufft_fusion_get_type (void);
GType gst_cufft_padding_get_type (void);
GType gst_cufft_alpha_mode_get_type (void);
GType gst_cufft_dither_get_type (void);

/* These have the values of the engine's enumerations of the same names. */
GType gst_cufft_border_get_type (void);
GType gst_cufft_axes_get_type (void);
GType gst_cufft_shape_get_type (void);
GType gst_cufft_domain_get_type (void);
GType gst_cufft_mode_get_type (void);
GType gst_cufft_normalize_get_type (void);
GType gst_cufft_anchor_mode_get_type (void);
