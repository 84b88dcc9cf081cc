engine_sources += files(
  'filter.c',
  'match-luma.c',
  'match-select.c',
  'match-template.c',
  'match.c',
  'temporal.c',
  'view.c',
)
