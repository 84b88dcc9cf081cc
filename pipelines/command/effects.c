#include "effects.h"

/* clang-format off */
const Effect effects[] = {
  { "blur", "Soften the picture", "sigma=2%", { "cufftconvolve" },
    .shape = "gaussian", .size = "1%", .alpha_mode = "premultiply" },

  { "bokeh", "Blur as a lens does, so that lights become shapes", "radius=30 blades=5",
    { "cufftconvolve" }, .shape = "polygon", .size = "2%", .alpha_mode = "premultiply",
    .defaults = { { "linear-light", "true" }, { "highlight-boost", "4", .pq = "0", .hlg = "2" } } },

  /* In HDR white paper is at the level 0.58 of PQ or 0.75 of HLG, and lamps are far brighter. */
  { "bloom", "Add a glow around highlights", "threshold=0.5 gain=3", { "cufftconvolve" },
    .shape = "gaussian", .size = "2%", .alpha_mode = "glow",
    .defaults = { { "linear-light", "true" }, { "threshold", "0.75", .pq = "0.55", .hlg = "0.7" },
      { "gain", "1.5", .pq = "0.4", .hlg = "0.6" }, { "mix", "1" } } },

  { "sharpen", "Make edges crisper", "amount=2 sigma=1", { "cufftconvolve" },
    .shape = "sharpen", .size = "0.2%" },

  { "deblur", "Undo a known blur", "shape=motion radius=10 angle=30", { "cufftdeconvolve" },
    .shape = "disc", .size = "0.4%" },

  { "destripe", "Remove regular stripes", "frequency=0.125 angle=90", { "cufftconvolve" },
    .shape = "notch" },

  { "trails", "Leave a fading trail behind whatever moves", "'kernel-taps=4|3|2|1'",
    { "cufftforward", "cuffttemporal", "cufftinverse", "cufftcrop" },
    .defaults = { { "anchor-t", "0" },
      { "kernel-taps", "12|11|10|9|8|7|6|5|4|3|2|1", .unless = "kernel-location=*" } } },

  /* Padding would smear the spectrum's dots into streaks. */
  { "spectrum", "Show each frame's spectrum beside it", "shape=notch frequency=0.125",
    { "cufftconvolve" }, .beside = { "cufftforward padding=none", "cufftmodulate", "cufftview" } },

  { "match", "Outline the places that look like a template", "logo.png threshold=0.6",
    { "cufftmatch" }, .operand = "template-location", .operand_name = "TEMPLATE",
    .defaults = { { "template-alpha", "weight" },
      { "display", "true", .unless = "output=scores" } } },

  { "redact", "Hide rectangles for good", "'40 60 200 80; 500 20 64 64'", { "cufftregion" },
    .operand = "regions", .operand_name = "REGIONS", .conceals = TRUE,
    .shape = "gaussian", .size = "1%",
    .defaults = { { "conceal", "1", .unless = "invert=true" } } },

  { "defocus", "Blur the background, by a mask or by depth", "mask.png layers=1 radius=3%",
    { "cufftdefocus" }, .operand = "map-location", .operand_name = "MAP",
    .shape = "disc", .size = "2%",
    .defaults = { { "linear-light", "true" }, { "highlight-boost", "4", .pq = "0", .hlg = "2" } } },

  { "convolve", "Apply any kernel, with no defaults added", "'kernel-taps=1 2 1; 2 4 2; 1 2 1'",
    { "cufftconvolve" } },

  { NULL },
};
/* clang-format on */
