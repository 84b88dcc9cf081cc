engine_sources += files('derive.c', 'factors.c', 'fft.c', 'kernel.c', 'measured.c', 'normalize.c',
  'outline.c', 'reach.c', 'recipe.c', 'resample.c', 'response.c', 'settings.c', 'shapes.c', 'sweeps.c',
  'synthesis.c', 'taps.c')
