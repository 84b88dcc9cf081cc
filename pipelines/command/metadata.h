/* What a video file says of itself as a whole: tags, date, chapters and time code. */
#pragma once

#include "amend.h"
#include "footage.h"

/* Gives @muxer what it can write of the file's, fills in the date and the user data of @amendments,
 * and warns of the rest. @packets is the element that gives the encoded video. */
void metadata_carry (const Footage *footage, const Options *options, GstElement *muxer,
    GstElement *packets, Amendments *amendments);
