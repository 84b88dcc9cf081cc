/* Kernels on each path, beside the planner's own choice. The costs are fitted to this. */
#pragma once

/* Its rows are named by frame and settings, as in "1080p NV12 radius=3". */
void bench_routes (void);
