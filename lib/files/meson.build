engine_sources += files('dialect.c', 'lexer.c', 'load.c', 'reader.c', 'text.c')
