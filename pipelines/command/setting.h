/* One PROPERTY=VALUE, between the user's text and an element. */
#pragma once

#include <gst/gst.h>

/* NULL if @element has no such property, or none that is a user's to set. */
GParamSpec *setting_find (GstElement *element, const gchar *name);

/* Text is taken as it is, and all else as gst-launch-1.0 reads it. A length may be a percentage of
 * @side pixels. Fails, naming what is allowed, unless the property takes that very value. */
void setting_apply (GstElement *element, GParamSpec *property, const gchar *text, gint side);

/* The values that it takes, such as "a number from 0 to 1". */
gchar *setting_describe_values (GParamSpec *property);

/* Its own default, or NULL if that is unset. */
gchar *setting_describe_default (GParamSpec *property);
