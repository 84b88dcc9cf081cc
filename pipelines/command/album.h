/* Writes frames as one PNG or JPEG, or as a numbered sequence of them. */
#pragma once

#include "footage.h"

/* Links the writer after @last, which gives the filtered frames of @footage. Once a process. */
void album_attach (GstElement *last, Footage *footage, const Options *options);

/* Warns if files of an earlier run would pass for part of the sequence that was written. */
void album_check_for_strays (void);
