cpu_test = executable('test-cpu', 'test-cpu.c', 'checks.c', tsan_glib,
  dependencies: [scenes_dep, under_tsan ? gst_deps : []],
  export_dynamic: true)
test('cpu', cpu_test, env: {'G_SLICE': 'always-malloc'}, protocol: 'tap', suite: 'cpu', timeout: 600)
