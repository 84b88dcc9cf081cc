engine_sources += files(
  'cache.c',
  'geometry.c',
  'planner.c',
  'prepared.c',
)
