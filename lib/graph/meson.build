engine_sources += files(
  'canvas.c',
  'engine.c',
  'evaluator.c',
  'fill.c',
  'frame.c',
  'job.c',
  'operand.c',
  'signal.c',
  'solve.c',
  'spectra.c',
  'stereo.c',
  'table.c',
  'transfer.c',
  'values.c',
)
function_sources += files('functions.c')
