kernel_checks = static_library('kernel-checks', 'checks.c', dependencies: engine_dep)

foreach name : ['coarse-fit', 'factors', 'measured', 'recipe', 'responses', 'shapes', 'taps', 'warp']
  exe = executable('test-kernel-' + name, 'test-' + name + '.c',
    dependencies: engine_dep,
    link_with: kernel_checks)
  test('kernel-' + name, exe, protocol: 'tap', suite: 'kernel', timeout: 120)
endforeach

run_target('benchmark-kernels', command: executable('bench-kernels', 'bench.c',
  dependencies: engine_dep,
  link_with: kernel_checks))
