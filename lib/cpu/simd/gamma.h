/* sRGB's and the broadcast curves for samples of up to 10 bits, at about half the cost of a
 * logarithm and an exponential. */
#pragma once

#include "lib/cpu/simd/patch.h"

/* Without a quick vec_look_up(), nothing would be gained. */
static inline gboolean
gcf_gamma_suits (const GcfFormat *format)
{
  return LANES >= LOOK_UP_SIZE && gcf_format_is_coarse (format);
}

/* In place. @patch has the levels of codes, or of the R, G or B that codes convert to. */
void gcf_gamma_to_light (const GcfLayout *layout, Patch patch, gint width, gint height)
    GCF_PER_ISA (gcf_gamma_to_light);

/* In place, for any light. */
void gcf_gamma_to_signal (const GcfLayout *layout, Patch patch, gint width, gint height)
    GCF_PER_ISA (gcf_gamma_to_signal);
