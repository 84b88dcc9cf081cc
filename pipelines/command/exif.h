/* Edits a photograph's Exif data in place. They start at the TIFF header, and may be damaged. */
#pragma once

#include "box.h"

#define EXIF_UPRIGHT 1

/* Returns which way the pixels lie, from 1 to 8, and marks them as upright. */
guint exif_take_orientation (Box exif);

void exif_erase_thumbnail (Box exif);
