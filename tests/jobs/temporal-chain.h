/* A chain around cuffttemporal, and flat frames to send through it. */
#pragma once

#include "tests/support/support.h"

#define MEAN_OF_3 "kernel-taps=1|1|1"

/* It has elements named "forward" and "temporal". The second gets @settings. */
Rig *new_chain (const Setup *setup, const gchar *settings);

/* Both are for GRAY8 frames that are all @code. */
void push_flat (Rig *rig, gint width, gfloat code);
void expect_flat (Rig *rig, gint width, gfloat code);
