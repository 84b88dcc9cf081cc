/* The GTypes of the elements' enumerated properties. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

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

typedef enum {
  GST_CUFFT_MATCH_OUTPUT_PICTURE,
  GST_CUFFT_MATCH_OUTPUT_SCORES,
} GstCufftMatchOutput;

typedef enum {
  GST_CUFFT_TEMPLATE_ALPHA_IGNORE,
  GST_CUFFT_TEMPLATE_ALPHA_WEIGHT,
} GstCufftTemplateAlpha;

GType gst_cufft_backend_get_type (void);
GType gst_cufft_fusion_get_type (void);
GType gst_cufft_padding_get_type (void);
GType gst_cufft_alpha_mode_get_type (void);
GType gst_cufft_dither_get_type (void);
GType gst_cufft_match_output_get_type (void);
GType gst_cufft_template_alpha_get_type (void);

/* These have the values of the engine's enumerations of the same names. */
GType gst_cufft_border_get_type (void);
GType gst_cufft_axes_get_type (void);
GType gst_cufft_region_shape_get_type (void);
GType gst_cufft_shape_get_type (void);
GType gst_cufft_domain_get_type (void);
GType gst_cufft_mode_get_type (void);
GType gst_cufft_method_get_type (void);
GType gst_cufft_normalize_get_type (void);
GType gst_cufft_anchor_mode_get_type (void);

G_END_DECLS
