#include "cobra-opt/relink/compile/manifest.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cobra-opt/relink/compile/package.h"
#include "cobra-opt/relink/host/folders.h"
#include "support/replace_file.h"

#define MANIFEST_FILE "/book"

/* A phase's signature is the mean of about this many bursts. */
enum { MEMORY = 7 };

static uint64_t checksum_of(const cobra_manifest *manifest) {
    return XXH3_64bits(manifest, offsetof(cobra_manifest, checksum));
}

static void check_version(cobra_manifest_version *version, const char *package_folder) {
    if ((version->verdict == COBRA_KEPT || version->verdict == COBRA_UNTRIED) &&
        !cobra_package_is_whole(package_folder, version->package))
        *version = (cobra_manifest_version){0};
}

void cobra_manifest_read(cobra_manifest *manifest, const char *package_folder) {
    cobra_buffer bytes = {0};
    cobra_error ignored;
    char *path = concat(package_folder, MANIFEST_FILE, NULL);
    *manifest = (cobra_manifest){0};
    if (cobra_read_whole(path, &bytes, &ignored) && bytes.size == sizeof *manifest)
        memcpy(manifest, bytes.bytes, sizeof *manifest);
    free(bytes.bytes);
    free(path);
    if (manifest->checksum != checksum_of(manifest) ||
        !cobra_package_is_whole(package_folder, manifest->counting))
        *manifest = (cobra_manifest){0};
    check_version(&manifest->general, package_folder);
    for (uint32_t i = 0; i < manifest->phase_count; i++) {
        check_version(&manifest->phases[i].own, package_folder);
        check_version(&manifest->phases[i].candidate, package_folder);
    }
}

static bool names(const char *file, const void *context) {
    const cobra_manifest *manifest = context;
    uint64_t package = strtoull(file, NULL, 16);
    bool is_named = package == manifest->counting || package == manifest->general.package;
    for (uint32_t i = 0; i < manifest->phase_count; i++)
        is_named |= package == manifest->phases[i].own.package ||
                    package == manifest->phases[i].candidate.package;
    return is_named;
}

bool cobra_manifest_write(cobra_manifest *manifest, const char *package_folder,
                          cobra_error *error) {
    char *path = concat(package_folder, MANIFEST_FILE, NULL);
    manifest->checksum = checksum_of(manifest);
    bool ok = cobra_swap_file(path, manifest, sizeof *manifest, error);
    free(path);
    cobra_sweep(package_folder, "*" COBRA_PACKAGE_SUFFIX, COBRA_GRACE_SECONDS, names, manifest);
    return ok;
}

static uint32_t find_like(const cobra_manifest *manifest, const cobra_signature *signature) {
    uint32_t nearest = COBRA_MANIFEST_PHASES;
    double least = COBRA_SAME_PHASE;
    for (uint32_t i = 0; i < manifest->phase_count; i++) {
        double distance = cobra_signature_distance(signature, &manifest->phases[i].signature);
        if (distance <= least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

/* At most half of the phases have versions, so there always is one. */
static uint32_t find_stalest(const cobra_manifest *manifest) {
    uint32_t stalest = COBRA_MANIFEST_PHASES;
    for (uint32_t i = 0; i < manifest->phase_count; i++)
        if (manifest->phases[i].own.verdict == COBRA_UNBUILT &&
            (stalest == COBRA_MANIFEST_PHASES ||
             manifest->phases[i].last_seen < manifest->phases[stalest].last_seen))
            stalest = i;
    return stalest;
}

uint32_t cobra_manifest_classify(cobra_manifest *manifest, const cobra_signature *signature,
                                 bool *is_new) {
    uint32_t index = find_like(manifest, signature);
    *is_new = index == COBRA_MANIFEST_PHASES;
    if (*is_new) {
        index = manifest->phase_count < COBRA_MANIFEST_PHASES ? manifest->phase_count++
                                                              : find_stalest(manifest);
        manifest->phases[index] =
            (cobra_manifest_phase){*signature, .id = manifest->next_phase_id++};
    }
    cobra_manifest_phase *phase = &manifest->phases[index];
    /* Once it has a version, it must not drift away from what that was made for. */
    if (phase->own.verdict == COBRA_UNBUILT)
        phase->signature = cobra_signature_blend(&phase->signature, MEMORY, signature, 1);
    phase->last_seen = ++manifest->clock;
    return index;
}

bool cobra_manifest_has_room(const cobra_manifest *manifest) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < manifest->phase_count; i++)
        count += manifest->phases[i].own.verdict != COBRA_UNBUILT;
    return count < COBRA_MOST_PHASE_VERSIONS;
}
