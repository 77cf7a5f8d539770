/* Lays out the files of a profile, apart from the code under test. Results are scratch memory. */
#ifndef COBRA_TEST_SUPPORT_PROFILE_FILES_H
#define COBRA_TEST_SUPPORT_PROFILE_FILES_H

#include "support/bytes.h"

#define TEST_PAGE_BYTES 4096

cobra_buffer joined(cobra_buffer first, cobra_buffer second);
cobra_buffer bytes_of(const void *bytes, size_t size);

/* The content of a KEY.units, from whole descriptions in a row. */
cobra_buffer units_file(cobra_buffer descriptions);
uint64_t key_of(cobra_buffer units);

/* One block, for a file of `block_count`. */
cobra_buffer block_of(cobra_buffer units, cobra_buffer slots, uint64_t block_count);

/* Writes FOLDER/KEY`ending`, makes the folder if need be, and returns the file's path. */
const char *write_keyed(const char *folder, cobra_buffer units, const char *ending,
                        cobra_buffer content);

cobra_buffer section_of(uint32_t kind, cobra_buffer payload);
cobra_buffer packed(cobra_buffer content);

/* Puts the header before the sections, and the checksum after. */
cobra_buffer sealed_file(cobra_buffer sections);

#endif
