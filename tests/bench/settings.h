#pragma once

/* Prints the time of whole frames through cufftconvolve, under everyday settings. */
void bench_settings (void);
