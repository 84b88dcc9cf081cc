# Stands in for a test that cannot be built here, so that it is reported.
skipper = find_program('echo')
skip_because = '1..0 # SKIP '

subdir('support')
subdir('kernel')
subdir('files')
subdir('elements')
subdir('jobs')
subdir('robustness')
subdir('backends')
subdir('cpu')
subdir('engine')
subdir('bench')
subdir('pipelines')
subdir('release')
