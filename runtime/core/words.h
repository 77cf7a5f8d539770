/* The image's thread-local words, which lookup.h describes. */
#ifndef COBRA_RUNTIME_CORE_WORDS_H
#define COBRA_RUNTIME_CORE_WORDS_H

#include "runtime/core/lookup.h"

/* Lets probes use them. Before the image's constructor, the loader may not have set them up. */
void cobra_words_enable(void);

/* The calling thread's, or NULL if they are not enabled. */
int64_t *cobra_words_of_this_thread(void);

#endif
