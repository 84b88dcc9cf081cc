/* The whole job: the footage, through the filter, into the output. */
#pragma once

#include "options.h"

/* Returns once the output is in place. Any failure ends the process. */
void job_run (const Options *options);
