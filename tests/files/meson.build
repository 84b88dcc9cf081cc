files_support = static_library('files-support', 'support.c', dependencies: engine_dep)

files_tests = {
  'load': true,
  'text': true,
  'npy': true,
  'png': png_dep.found(),
  'tiff': tiff_dep.found(),
  'exr': openexr_dep.found(),
  'fits': fits_dep.found(),
}

foreach name, built : files_tests
  if built
    exe = executable('test-files-' + name, 'test-' + name + '.c',
      c_args: format_args,
      dependencies: engine_dep,
      link_with: files_support)
    test('files-' + name, exe, protocol: 'tap', suite: 'files', timeout: 120)
  else
    test('files-' + name, skipper, args: skip_because + 'the plugin is built without this format',
      protocol: 'tap', suite: 'files')
  endif
endforeach

# fuzz.sh links this with libFuzzer. Compiling it here keeps it in step with the parsers.
static_library('files-fuzz', 'fuzz.c', dependencies: engine_dep)
