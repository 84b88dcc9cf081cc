/* nvcc reads this before every .cu file.
 *
 * CUDA 12 defines __noinline__ as a macro, which breaks GLib's __has_attribute (__noinline__). So
 * GLib is included first, with the macro hidden. */
#pragma once

#pragma push_macro("__noinline__")
#undef __noinline__
#include <glib.h>
#pragma pop_macro("__noinline__")
