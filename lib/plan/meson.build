engine_sources += files(
  'cache.c',
  'coarse.c',
  'geometry.c',
  'groups.c',
  'planner.c',
  'prepared.c',
)
