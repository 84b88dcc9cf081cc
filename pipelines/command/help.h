/* What --help prints. */
#pragma once

#include "effects.h"

#define USAGE "Usage: gst-cufft EFFECT IN OUT [PROPERTY=VALUE...] [OPTION...]"

/* The effects, and the options among @entries. */
void help_print (const GOptionEntry *entries);

/* An effect's settings, as its elements describe them. */
void help_print_effect (const Effect *effect);
