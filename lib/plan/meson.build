engine_sources += files(
  'cache.c',
  'geometry.c',
  'groups.c',
  'planner.c',
  'prepared.c',
)
