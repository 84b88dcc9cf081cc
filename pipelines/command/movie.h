/* Writes frames as a video, with the other tracks and the metadata of the file that they came from.
 */
#pragma once

#include "footage.h"

typedef struct Movie Movie;

/* Links the writer after @last, which gives the filtered frames of @footage. */
Movie *movie_attach (GstElement *last, Footage *footage, const Options *options);

/* Completes the file once its pipeline has stopped, or fails. Frees @movie. */
void movie_finish (Movie *self);
