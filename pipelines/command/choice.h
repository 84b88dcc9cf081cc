/* Weighs what each encoder and format would lose of the footage. */
#pragma once

#include "codecs.h"

/* Chooses the first installed encoder that loses least of @footage, or fails. */
void encoding_choose (Encoding *self, const Footage *footage, const Options *options);
