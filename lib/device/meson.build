engine_sources += files(
  'block.c',
  'coarse.c',
  'workers.c',
)
