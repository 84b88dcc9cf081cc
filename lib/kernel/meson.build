engine_sources += files('coarse.c', 'derive.c', 'doubles.c', 'factors.c', 'fft.c', 'kernel.c',
  'measured.c', 'normalize.c', 'outline.c', 'reach.c', 'recipe.c', 'resample.c', 'response.c',
  'settings.c', 'shapes.c', 'synthesis.c', 'taps.c')
