/* Reads one PNG or JPEG, or a numbered sequence of them, as frames. */
#pragma once

#include "options.h"
#include "picture.h"

typedef struct Stills Stills;

/* NULL if @path is a file of another kind. Fails unless there is a first picture. */
Stills *stills_open (const gchar *path, const Options *options);
void stills_close (Stills *self);

GstClockTime stills_get_length (Stills *self);

/* The next picture, and its pixels with their time. NULL at the end. */
const Picture *stills_peek (Stills *self);
GstSample *stills_pull (Stills *self);

/* If the output is pictures too: the oldest that was pulled, less its pixels. For any thread. */
Picture *stills_take_pulled (Stills *self);
