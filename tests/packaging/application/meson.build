# An application with the plugin built in. run.sh adds embed.c and subprojects/gst-cufft.wrap.
project('application', 'c')

executable('application', 'embed.c',
  c_args: '-DCUFFT_BUILT_IN',
  dependencies: [dependency('gstreamer-app-1.0'), dependency('gst-cufft')],
  install: true)
