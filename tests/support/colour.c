#include "tests/support/colour.h"

#include <math.h>

/* BT.2020's constants, with which BT.709's two pieces meet. */
#define BT_ALPHA 1.09929682680944
#define BT_BETA 0.018053968510807

#define PQ_M1 (2610.0 / 16384)
#define PQ_M2 (2523.0 / 32)
#define PQ_C1 (3424.0 / 4096)
#define PQ_C2 (2413.0 / 128)
#define PQ_C3 (2392.0 / 128)

#define HLG_A 0.17883277
#define HLG_B (1 - 4 * HLG_A)
#define HLG_C (0.5 - HLG_A * log (4 * HLG_A))

static gboolean
is_broadcast (GstVideoTransferFunction transfer)
{
  return transfer == GST_VIDEO_TRANSFER_BT601 || transfer == GST_VIDEO_TRANSFER_BT709 ||
      transfer == GST_VIDEO_TRANSFER_BT2020_10 || transfer == GST_VIDEO_TRANSFER_BT2020_12;
}

static gdouble
decode (GstVideoTransferFunction transfer, gdouble signal)
{
  if (transfer == GST_VIDEO_TRANSFER_SMPTE2084) {
    const gdouble root = pow (signal, 1 / PQ_M2);
    return pow (fmax (root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1);
  }
  if (transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    return signal <= 0.5 ? signal * signal / 3 : (exp ((signal - HLG_C) / HLG_A) + HLG_B) / 12;
  if (is_broadcast (transfer))
    return signal < 4.5 * BT_BETA ? signal / 4.5
                                  : pow ((signal + BT_ALPHA - 1) / BT_ALPHA, 1 / 0.45);
  return signal <= 0.04045 ? signal / 12.92 : pow ((signal + 0.055) / 1.055, 2.4);
}

static gdouble
encode (GstVideoTransferFunction transfer, gdouble light)
{
  if (transfer == GST_VIDEO_TRANSFER_SMPTE2084) {
    const gdouble root = pow (light, PQ_M1);
    return pow ((PQ_C1 + PQ_C2 * root) / (1 + PQ_C3 * root), PQ_M2);
  }
  if (transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    return light <= 1.0 / 12 ? sqrt (3 * light) : HLG_A * log (12 * light - HLG_B) + HLG_C;
  if (is_broadcast (transfer))
    return light < BT_BETA ? 4.5 * light : BT_ALPHA * pow (light, 0.45) - (BT_ALPHA - 1);
  return light <= 0.0031308 ? 12.92 * light : 1.055 * pow (light, 1 / 2.4) - 0.055;
}

gdouble
colour_to_light (GstVideoTransferFunction transfer, gdouble signal)
{
  return copysign (decode (transfer, fabs (signal)), signal);
}

gdouble
colour_to_signal (GstVideoTransferFunction transfer, gdouble light)
{
  return copysign (encode (transfer, fabs (light)), light);
}

ColourMatrices
colour_matrices (GstVideoColorMatrix matrix)
{
  gdouble red = 0;
  gdouble blue = 0;

  if (!gst_video_color_matrix_get_Kr_Kb (matrix, &red, &blue))
    g_error ("colour matrix %d has no luma weights", matrix);

  const gdouble green = 1 - red - blue;
  const gdouble u_span = 2 * (1 - blue);
  const gdouble v_span = 2 * (1 - red);
  return (ColourMatrices){
    .to_rgb = { { 1, 0, v_span }, { 1, -u_span * blue / green, -v_span * red / green },
        { 1, u_span, 0 } },
    .to_yuv = { { red, green, blue }, { -red / u_span, -green / u_span, 0.5 },
        { 0.5, -green / v_span, -blue / v_span } },
  };
}
