/* One adaptive image of the host, with the versions of it that are loaded. */
#ifndef COBRA_OPT_RELINK_HOST_LOADED_IMAGE_H
#define COBRA_OPT_RELINK_HOST_LOADED_IMAGE_H

#include "cobra-opt/relink/host/image.h"
#include "cobra-opt/relink/host/session.h"

/* Bounds the time that one version takes to compile. */
enum { COBRA_MOST_REGIONS = 256 };

typedef struct {
    uint32_t count;
    uint32_t regions[COBRA_MOST_REGIONS];
} cobra_region_set;

typedef struct {
    uint32_t index; /* in the host's version list */
    cobra_listed_version listed;
    cobra_version_table table;
    cobra_version_entry entries[COBRA_MOST_REGIONS];
    cobra_region_set selection; /* by entry */
} cobra_version;

typedef struct {
    cobra_relink_session *session;
    cobra_relink_image image;
    char *package_folder;                         /* or NULL, until it is needed */
    cobra_version *versions[COBRA_MOST_VERSIONS]; /* by index; NULL if not this image's */
} cobra_loaded_image;

/* Learns of the versions that the host has loaded, whoever asked for them. */
bool cobra_loaded_catch_up(cobra_loaded_image *loaded, cobra_error *error);
void cobra_loaded_close(cobra_loaded_image *loaded);

/* The region that the code at `address` is a version of, or COBRA_NO_REGION. */
uint32_t cobra_loaded_region_at(const cobra_loaded_image *loaded, uint64_t address);

/* The version that runs outside trials. NULL stands for the program's own code, here and below. */
const cobra_version *cobra_loaded_settled(const cobra_loaded_image *loaded);

bool cobra_loaded_ask(cobra_loaded_image *loaded, cobra_request_kind kind,
                      const cobra_version *version, cobra_error *error);
bool cobra_loaded_copy(cobra_loaded_image *loaded, cobra_request_kind kind, uint64_t address,
                       void *words, size_t size, cobra_error *error);

/* Where each reference of a region leads. The caller frees the result. */
uint64_t *cobra_loaded_resolve(cobra_loaded_image *loaded, const cobra_region *region,
                               cobra_error *error);

#endif
