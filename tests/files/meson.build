files_support = static_library('files-support', 'support.c', dependencies: engine_dep)

foreach name : ['text']
  exe = executable('test-files-' + name, 'test-' + name + '.c',
    c_args: format_args,
    dependencies: engine_dep,
    link_with: files_support)
  test('files-' + name, exe, protocol: 'tap', suite: 'files', timeout: 120)
endforeach
