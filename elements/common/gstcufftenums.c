#include "elements/common/gstcufftenums.h"

#include "lib/kernel/recipe.h"
#include "lib/pixel/border.h"

GST_CUFFT_DEFINE_ENUM (backend, "GstCufftBackend",
    { GST_CUFFT_BACKEND_AUTO, "CUDA if a device answers, else the CPU", "auto" },
    { GST_CUFFT_BACKEND_CUDA, "An NVIDIA GPU, or an error", "cuda" },
    { GST_CUFFT_BACKEND_CPU, "The CPU", "cpu" })

GST_CUFFT_DEFINE_ENUM (fusion, "GstCufftFusion",
    { GST_CUFFT_FUSION_AUTO, "Run the whole chain in the fastest way", "auto" },
    { GST_CUFFT_FUSION_OFF, "Run every stage where it stands", "off" })

GST_CUFFT_DEFINE_ENUM (padding, "GstCufftPadding",
    { GST_CUFFT_PADDING_AUTO, "As much as the kernels need", "auto" },
    { GST_CUFFT_PADDING_NONE, "None, so filtering is circular", "none" })

GST_CUFFT_DEFINE_ENUM (alpha_mode, "GstCufftAlphaMode",
    { GST_CUFFT_ALPHA_COPY, "Leave alpha as it is, and filter the colours that it hides too",
        "copy" },
    { GST_CUFFT_ALPHA_PREMULTIPLY, "Weight colour by alpha, and filter alpha too", "premultiply" },
    { GST_CUFFT_ALPHA_GLOW, "The same, and raise alpha so that added light shows outside an object",
        "glow" },
    { GST_CUFFT_ALPHA_AUTO,
        "Blurs spread alpha, other kernels keep it, and hidden colours never count", "auto" })

GST_CUFFT_DEFINE_ENUM (dither, "GstCufftDither",
    { GST_CUFFT_DITHER_NONE, "Round to the nearest code", "none" },
    { GST_CUFFT_DITHER_BAYER, "Add an 8x8 pattern of under half a code first", "bayer" })

GST_CUFFT_DEFINE_ENUM (border, "GstCufftBorderMode",
    { GCF_BORDER_REPLICATE, "aa|abcd", "replicate" }, { GCF_BORDER_REFLECT, "ba|abcd", "reflect" },
    { GCF_BORDER_MIRROR, "cb|abcd", "mirror" }, { GCF_BORDER_WRAP, "cd|abcd", "wrap" },
    { GCF_BORDER_CONSTANT, "The level in border-value", "constant" })

GST_CUFFT_DEFINE_ENUM (axes, "GstCufftAxes", { GCF_AXES_BOTH, "One 2-D transform", "both" },
    { GCF_AXES_ROWS, "A 1-D transform of each row", "rows" },
    { GCF_AXES_COLUMNS, "A 1-D transform of each column", "columns" })

GST_CUFFT_DEFINE_ENUM (shape, "GstCufftShape", { GCF_SHAPE_IDENTITY, "No change", "identity" },
    { GCF_SHAPE_BOX, "Square mean (radius)", "box" },
    { GCF_SHAPE_GAUSSIAN, "Gaussian blur (sigma)", "gaussian" },
    { GCF_SHAPE_DISC, "Round aperture (radius)", "disc" },
    { GCF_SHAPE_POLYGON, "Bladed aperture (radius, blades, angle)", "polygon" },
    { GCF_SHAPE_MOTION, "Straight streak (radius, angle)", "motion" },
    { GCF_SHAPE_SHARPEN, "Unsharp mask (sigma, amount)", "sharpen" },
    { GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN, "Edges and blobs (sigma)", "laplacian-of-gaussian" },
    { GCF_SHAPE_LOWPASS, "Keep coarse detail (frequency)", "lowpass" },
    { GCF_SHAPE_HIGHPASS, "Keep fine detail (frequency)", "highpass" },
    { GCF_SHAPE_BANDPASS, "Keep one band (frequency, bandwidth)", "bandpass" },
    { GCF_SHAPE_NOTCH, "Remove stripes (frequency, bandwidth, angle)", "notch" },
    { GCF_SHAPE_RAMP, "Tomography's row filter", "ramp" })

GST_CUFFT_DEFINE_ENUM (domain, "GstCufftDomain",
    { GCF_DOMAIN_SPACE, "The values are taps", "space" },
    { GCF_DOMAIN_FREQUENCY, "The values are gains over -0.5 to 0.5 cycles per pixel", "frequency" })

GST_CUFFT_DEFINE_ENUM (mode, "GstCufftMode",
    { GCF_MODE_CONVOLVE, "Spread each pixel by the kernel", "convolve" },
    { GCF_MODE_CORRELATE, "The same with the kernel turned half round, as OpenCV's filter2D",
        "correlate" },
    { GCF_MODE_DECONVOLVE, "Undo a blur by the kernel", "deconvolve" })

GST_CUFFT_DEFINE_ENUM (anchor_mode, "GstCufftAnchorMode",
    { GCF_ANCHOR_MIDDLE, "The middle of the array", "middle" },
    { GCF_ANCHOR_CENTROID, "The tap nearest to the centre of mass", "centroid" },
    { GCF_ANCHOR_PEAK, "The largest tap", "peak" })

GST_CUFFT_DEFINE_ENUM (normalize, "GstCufftNormalize",
    { GCF_NORMALIZE_AUTO, "Divide by the sum where that keeps the brightness", "auto" },
    { GCF_NORMALIZE_NONE, "Use the taps as they are", "none" },
    { GCF_NORMALIZE_SUM, "Divide by the sum", "sum" },
    { GCF_NORMALIZE_ENERGY, "Divide by the root of the sum of squares", "energy" })
