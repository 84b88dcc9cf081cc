engine_sources += files(
  'engine.c',
  'evaluator.c',
  'frame.c',
  'job.c',
  'operand.c',
  'signal.c',
  'spectra.c',
  'values.c',
)
