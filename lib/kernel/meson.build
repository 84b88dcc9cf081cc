engine_sources += files('derive.c', 'fft.c', 'kernel.c', 'normalize.c', 'recipe.c', 'response.c',
  'settings.c', 'shapes.c', 'synthesis.c', 'taps.c')
