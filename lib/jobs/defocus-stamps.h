/* The kernels of a defocus's thin layers, as the CPU stamps them. */
#pragma once

#include "lib/device/functions/defocus-stamps.h"
#include "lib/kernel/taps.h"

G_BEGIN_DECLS

/* Whether stamping @taps for @n_samples is faster than convolving patches of @area pixels. */
gboolean gcf_stamps_pay (const GcfTaps *taps, gdouble n_samples, gdouble area);

/* One plane of @taps for a bank. Free it with g_free(). Fails as gcf_taps_for_channel() does. */
GcfStamp *gcf_stamp_new (GcfTaps *taps, gint plane, const GcfBank *bank, GError **error);

G_END_DECLS
