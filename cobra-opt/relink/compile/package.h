/* A compiled version in a folder of packages. It holds no address, so any run of the same build can
 * link it. Its id is the hash of its bytes. */
#ifndef COBRA_OPT_RELINK_COMPILE_PACKAGE_H
#define COBRA_OPT_RELINK_COMPILE_PACKAGE_H

#include "cobra-opt/relink/host/loaded_image.h"

#define COBRA_PACKAGE_SUFFIX ".version"

/* In the working directory. */
#define COBRA_OBJECT_FILE "version.o"
#define COBRA_IMPORTS_FILE "imports"

typedef struct {
    cobra_region_set selection;
    uint32_t imports_size; /* that text follows, and then the object */
} cobra_package_header;

/* Puts those two files in the package folder. Returns the id, or zero. */
uint64_t cobra_package_store(const char *package_folder, const cobra_region_set *selection,
                             cobra_error *error);

/* Makes them again. Fails if the package is missing or damaged. */
bool cobra_package_unpack(const char *package_folder, uint64_t id, cobra_region_set *selection,
                          cobra_error *error);

bool cobra_package_is_whole(const char *package_folder, uint64_t id);

/* Appends a file's bytes. */
bool cobra_read_whole(const char *path, cobra_buffer *bytes, cobra_error *error);

#endif
