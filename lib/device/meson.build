engine_sources += files(
  'block.c',
)
