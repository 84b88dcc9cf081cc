test('cpu', executable('test-cpu', 'test-cpu.c', 'checks.c', 'scene.c', dependencies: engine_dep),
  protocol: 'tap', suite: 'cpu', timeout: 600)
