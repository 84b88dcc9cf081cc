project('gst-cufft', 'c',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wno-missing-field-initializers',
    '-Wno-pass-failed', '-Wmissing-prototypes', '-Wshadow', '-Wvla',
    '-fvisibility=hidden', '-fno-math-errno'),
  language: 'c')

root_include = include_directories('.')
glib_deps = [dependency('glib-2.0', version: '>= 2.70'), dependency('gio-2.0')]
math_dep = cc.find_library('m')

subdir('lib')
subdir('elements')

meson.override_dependency('gst-cufft', elements_dep)
if not meson.is_subproject()
  meson.add_install_script('packaging/install-hint.sh', get_option('prefix') / plugins_dir,
    dependency('gstreamer-1.0').get_variable('pluginsdir', default_value: ''))
endif

subdir('pipelines/command')

if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('pipelines')
  subdir('tests')
endif
