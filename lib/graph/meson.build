engine_sources += files(
  'engine.c',
  'frame.c',
  'signal.c',
  'spectra.c',
)
