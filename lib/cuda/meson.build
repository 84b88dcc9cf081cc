cuda_found = false
engine_sources += files('absent.c')
