engine_sources += files(
  'canvas.c',
  'engine.c',
  'evaluator.c',
  'frame.c',
  'job.c',
  'operand.c',
  'signal.c',
  'solve.c',
  'spectra.c',
  'table.c',
  'values.c',
)
