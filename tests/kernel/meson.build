kernel_checks = static_library('kernel-checks', 'checks.c', dependencies: engine_dep)

foreach name : ['recipe', 'responses', 'shapes', 'taps']
  exe = executable('test-kernel-' + name, 'test-' + name + '.c',
    dependencies: engine_dep,
    link_with: kernel_checks)
  test('kernel-' + name, exe, protocol: 'tap', suite: 'kernel', timeout: 120)
endforeach
