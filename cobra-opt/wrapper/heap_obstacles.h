/* Reads in a linked program, and in the libraries that it names, why its heap will stand down. */
#ifndef COBRA_OPT_WRAPPER_HEAP_OBSTACLES_H
#define COBRA_OPT_WRAPPER_HEAP_OBSTACLES_H

#include "cobra-opt/wrapper/job.h"
#include "support/error.h"

/* Fails with the reason. A file that cannot be found or read shows no obstacle. */
bool cobra_check_heap_obstacles(const cobra_job *job, cobra_error *error);

#endif
