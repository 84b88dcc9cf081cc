cuda_found = false
engine_sources += files('absent.c')
cuda_library_dir = ''
