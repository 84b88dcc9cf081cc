engine_sources += files('matcher.c', 'select.c', 'template.c')
