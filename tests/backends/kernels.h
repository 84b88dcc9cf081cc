/* Random taps of the kinds that routes tell apart. */
#pragma once

#include "lib/kernel/taps.h"

typedef enum {
  KERNEL_DENSE,
  KERNEL_SEPARABLE,
  KERNEL_BOX,
  KERNEL_BELL,
  KERNEL_LOW_RANK,
  KERNEL_NEARLY_SEPARABLE, /* by a residue that some depths and gains can ignore, and others not */
  KERNEL_SHARPEN,          /* a strong centre less a bell */
  KERNEL_LOSSY,            /* as far from half precision as can be, and all to one side */
  KERNEL_LOSSY_SEPARABLE,
} KernelKind;

/* New taps with a random anchor, whose magnitudes sum to @weight. Those of a sharpening or lossy
 * kernel have a plain sum of about @weight / @cancelling, as far as their number allows. */
GcfTaps *kernel_roll (
    GRand *dice, KernelKind kind, gint width, gint height, gdouble weight, gdouble cancelling);
