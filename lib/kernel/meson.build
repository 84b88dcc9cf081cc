engine_sources += files('kernel.c', 'taps.c')
