engine_sources += files('dialect.c', 'formats.c', 'lexer.c', 'load.c', 'npy.c',
  'orientation.c', 'planes.c', 'reader.c', 'samples.c', 'text.c')

# The optional formats. Tests write their files with the same libraries.
format_deps = []
format_args = []

# A photograph or its mask would lie on its side if its Exif orientation were not read.
exif_dep = dependency('libexif', include_type: 'system',
  required: get_option('png').enabled() or get_option('jpeg').enabled())
if exif_dep.found()
  format_deps += exif_dep
  format_args += '-DHAVE_EXIF'
endif

png_dep = dependency('libpng', version: '>= 1.6.32', include_type: 'system',
  required: get_option('png').require(exif_dep.found()))
if png_dep.found()
  engine_sources += files('png.c')
  format_deps += png_dep
  format_args += '-DHAVE_PNG'
endif

jpeg_dep = dependency('libjpeg', include_type: 'system',
  required: get_option('jpeg').require(exif_dep.found()))
if jpeg_dep.found()
  engine_sources += files('jpeg.c')
  format_deps += jpeg_dep
  format_args += '-DHAVE_JPEG'
endif

tiff_dep = dependency('libtiff-4', required: get_option('tiff'), include_type: 'system')
if tiff_dep.found()
  engine_sources += files('tiff.c', 'tiff-stack.c')
  format_deps += tiff_dep
  format_args += '-DHAVE_TIFF'
  if tiff_dep.version().version_compare('>= 4.5')
    format_args += '-DHAVE_TIFF_OPEN_OPTIONS'
  endif
endif

openexr_dep = dependency('OpenEXR', version: '>= 3.1', required: get_option('openexr'),
  include_type: 'system')
if openexr_dep.found()
  engine_sources += files('exr.c')
  format_deps += openexr_dep
  format_args += '-DHAVE_OPENEXR'
endif

fits_dep = dependency('cfitsio', required: get_option('fits'), include_type: 'system')
if fits_dep.found()
  engine_sources += files('fits.c')
  format_deps += fits_dep
  format_args += '-DHAVE_FITS'
endif

engine_deps += format_deps
engine_args += format_args
