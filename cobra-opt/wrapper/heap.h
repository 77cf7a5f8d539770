/* The link's part of -fcobra-heap. The heap itself decides, when the program starts, whether it
 * can serve. The wrapper leaves it out only where the command line rules it out, and otherwise
 * foretells that decision in a remark. */
#ifndef COBRA_OPT_WRAPPER_HEAP_H
#define COBRA_OPT_WRAPPER_HEAP_H

#include "cobra-opt/wrapper/flags.h"
#include "cobra-opt/wrapper/job.h"

/* Adds the heap's archive, if the link is to get it. It must follow all inputs, so that their own
 * definitions of malloc and operator new are found first. */
bool cobra_add_heap(cobra_words *command, const char *prefix, const cobra_settings *settings,
                    const cobra_job *job, cobra_error *error);

/* Says why the program will not use the heap that the user asked for, and tells the compile log if
 * it will. If only the linked program can tell, this forks: the child returns to run the link, and
 * the parent exits with its status. */
bool cobra_remark_on_heap(const cobra_settings *settings, const cobra_job *job, cobra_error *error);

#endif
