/* The header with which each file of a profile starts. */
#ifndef COBRA_PROFILE_FORMAT_FILE_HEADER_H
#define COBRA_PROFILE_FORMAT_FILE_HEADER_H

#include "support/input_file.h"

/* Checks that the file starts with `magic`, and with a version that can be read. */
bool cobra_input_check_header(const cobra_input_file *file, uint64_t magic, cobra_error *error);

#endif
