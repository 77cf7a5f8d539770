/* The monitor records the calling contexts of a process if one of its files has this section. */
#ifndef COBRA_PROFILE_CONTEXTS_SECTION_H
#define COBRA_PROFILE_CONTEXTS_SECTION_H

#define COBRA_CONTEXTS_SECTION "cobra_contexts"

#endif
