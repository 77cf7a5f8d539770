#include "profile/format/file_header.h"

#include "profile/format/live_layout.h"

static bool fail_magic(uint64_t found, uint64_t wanted, cobra_error *error) {
    if (wanted != COBRA_SEALED_MAGIC)
        return cobra_fail_altered("it does not start as such a file does", error);
    if (found == COBRA_UNITS_MAGIC || found == COBRA_BLOCK_MAGIC ||
        found == COBRA_OBSERVATIONS_MAGIC)
        return cobra_fail(error, "this is one part of a profile folder; name the folder instead");
    return cobra_fail(error, "not a COBRA profile; name the folder that an instrumented program "
                             "wrote, or a file from 'cobra-opt merge'");
}

bool cobra_input_check_header(const cobra_input_file *file, uint64_t magic, cobra_error *error) {
    if (!file->size)
        return cobra_fail(error, "the file is empty; copy or record it again");
    cobra_file_header header = {.magic = magic};
    size_t size = file->size < sizeof header ? file->size : sizeof header;
    if (!cobra_input_read(file, 0, &header, size, error))
        return false;
    if (header.magic != magic)
        return fail_magic(header.magic, magic, error);
    if (size < sizeof header)
        return cobra_fail_cut(file, error);
    if (header.major > COBRA_FORMAT_MAJOR)
        return cobra_fail(error,
                          "format version %u.%u is newer than %d.%d, which this COBRA reads; use a "
                          "newer COBRA",
                          header.major, header.minor, COBRA_FORMAT_MAJOR, COBRA_FORMAT_MINOR);
    return header.major || cobra_fail_altered("its format version is 0", error);
}
