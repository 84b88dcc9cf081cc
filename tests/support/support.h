/* Everything that an element test needs. Link `support_dep`, and write:
 *
 *   static void
 *   test_blur (const Setup *setup)
 *   {
 *     g_autoptr (Frame) input = frame_new_random ("NV12", 67, 45, 1);
 *     g_autoptr (Kernel) kernel = kernel_new_random (7, 5, 1, 2);
 *     Filter filter = filter_of (kernel);
 *
 *     setup_check (setup, input, &filter, STRIDES_DEFAULT);
 *   }
 *
 * with setup_init(), setup_add_backends ("blur", test_blur) and setup_run() in main(). */
#pragma once

#include "tests/support/compare.h"
#include "tests/support/expect.h"
#include "tests/support/filter.h"
#include "tests/support/frame.h"
#include "tests/support/plans.h"
#include "tests/support/rig.h"
#include "tests/support/setup.h"
