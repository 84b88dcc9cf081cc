engine_sources += files(
  'block.c',
  'workers.c',
)
