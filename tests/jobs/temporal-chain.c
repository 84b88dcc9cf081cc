#include "tests/jobs/temporal-chain.h"

Rig *
new_chain (const Setup *setup, const gchar *settings)
{
  Rig *rig = rig_new (
      "cufftforward name=forward backend=%s fusion=%s alpha-mode=copy ! cuffttemporal name=temporal"
      " ! cufftinverse ! cufftcrop",
      setup->backend, setup->fusion);

  rig_set (rig, "temporal", settings);
  return rig;
}

void
push_flat (Rig *rig, gint width, gfloat code)
{
  g_autoptr (Frame) frame = frame_new_flat ("GRAY8", width, 6, (gfloat[4]){ code });

  rig_push (rig, frame);
}

void
expect_flat (Rig *rig, gint width, gfloat code)
{
  g_autoptr (Frame) wanted = frame_new_flat ("GRAY8", width, 6, (gfloat[4]){ code });
  g_autoptr (Frame) output = rig_pull (rig, "out");

  expect_same_frame (output, wanted, 0);
}
