/* Warnings that name what the pictures lose on their way to the output. */
#pragma once

#include "footage.h"

void losses_check_depth (const Footage *footage, guint depth);

/* What an encoded video says outside its frames' caps, such as Dolby Vision. */
void losses_check_video (const Footage *footage);

/* These look at the frames that leave @element, and warn when there is something to lose. */
void losses_watch_alpha (GstElement *element, const Footage *footage, const gchar *remedy);
void losses_watch_captions (GstElement *element);
void losses_watch_size (GstElement *element, const GstVideoInfo *kept);
