/* Every format under the command's effects and other common settings, to find any that is slow. */
#pragma once

/* Its rows are picked by the name of their format. */
void bench_cliffs (void);
