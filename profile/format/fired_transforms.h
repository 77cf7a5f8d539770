/* How the plugin tells `cobra-opt optimize` which transforms changed the code. It is internal to
 * the two. */
#ifndef COBRA_PROFILE_FORMAT_FIRED_TRANSFORMS_H
#define COBRA_PROFILE_FORMAT_FIRED_TRANSFORMS_H

/* The start of a path. The plugin adds the transform's name, and creates that file. */
#define COBRA_FIRED_VARIABLE "COBRA_INTERNAL_FIRED"

/* A file, to which the plugin appends its transforms' remarks as clang would print them. */
#define COBRA_REMARKS_VARIABLE "COBRA_INTERNAL_REMARKS"

#endif
