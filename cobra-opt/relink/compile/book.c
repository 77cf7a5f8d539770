#include "cobra-opt/relink/compile/book.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cobra-opt/relink/compile/package.h"
#include "cobra-opt/relink/host/folders.h"
#include "support/replace_file.h"

#define BOOK_FILE "/book"

/* A phase's signature is the mean of about this many bursts. */
enum { MEMORY = 7 };

static uint64_t checksum_of(const cobra_book *book) {
    return XXH3_64bits(book, offsetof(cobra_book, checksum));
}

static void check_version(cobra_book_version *version, const char *shelf) {
    if ((version->verdict == COBRA_KEPT || version->verdict == COBRA_UNTRIED) &&
        !cobra_package_is_whole(shelf, version->package))
        *version = (cobra_book_version){0};
}

void cobra_book_read(cobra_book *book, const char *shelf) {
    cobra_buffer bytes = {0};
    cobra_error ignored;
    char *path = concat(shelf, BOOK_FILE, NULL);
    *book = (cobra_book){0};
    if (cobra_read_whole(path, &bytes, &ignored) && bytes.size == sizeof *book)
        memcpy(book, bytes.bytes, sizeof *book);
    free(bytes.bytes);
    free(path);
    if (book->checksum != checksum_of(book) || !cobra_package_is_whole(shelf, book->counting))
        *book = (cobra_book){0};
    check_version(&book->general, shelf);
    for (uint32_t i = 0; i < book->phase_count; i++) {
        check_version(&book->phases[i].own, shelf);
        check_version(&book->phases[i].challenger, shelf);
    }
}

static bool names(const char *file, const void *context) {
    const cobra_book *book = context;
    uint64_t package = strtoull(file, NULL, 16);
    bool is_named = package == book->counting || package == book->general.package;
    for (uint32_t i = 0; i < book->phase_count; i++)
        is_named |=
            package == book->phases[i].own.package || package == book->phases[i].challenger.package;
    return is_named;
}

bool cobra_book_write(cobra_book *book, const char *shelf, cobra_error *error) {
    char *path = concat(shelf, BOOK_FILE, NULL);
    book->checksum = checksum_of(book);
    bool ok = cobra_swap_file(path, book, sizeof *book, error);
    free(path);
    cobra_sweep(shelf, "*" COBRA_PACKAGE_SUFFIX, names, book);
    return ok;
}

static uint32_t find_like(const cobra_book *book, const cobra_signature *signature) {
    uint32_t nearest = COBRA_BOOK_PHASES;
    double least = COBRA_SAME_PHASE;
    for (uint32_t i = 0; i < book->phase_count; i++) {
        double distance = cobra_signature_distance(signature, &book->phases[i].signature);
        if (distance <= least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

/* At most half of the phases have versions, so there always is one. */
static uint32_t find_stalest(const cobra_book *book) {
    uint32_t stalest = COBRA_BOOK_PHASES;
    for (uint32_t i = 0; i < book->phase_count; i++)
        if (book->phases[i].own.verdict == COBRA_UNBUILT &&
            (stalest == COBRA_BOOK_PHASES ||
             book->phases[i].last_seen < book->phases[stalest].last_seen))
            stalest = i;
    return stalest;
}

uint32_t cobra_book_classify(cobra_book *book, const cobra_signature *signature, bool *is_new) {
    uint32_t index = find_like(book, signature);
    *is_new = index == COBRA_BOOK_PHASES;
    if (*is_new) {
        index = book->phase_count < COBRA_BOOK_PHASES ? book->phase_count++ : find_stalest(book);
        book->phases[index] = (cobra_book_phase){*signature, .id = book->next_phase_id++};
    }
    cobra_book_phase *phase = &book->phases[index];
    /* Once it has a version, it must not drift away from what that was made for. */
    if (phase->own.verdict == COBRA_UNBUILT)
        phase->signature = cobra_signature_blend(&phase->signature, MEMORY, signature, 1);
    phase->last_seen = ++book->clock;
    return index;
}

bool cobra_book_has_room(const cobra_book *book) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < book->phase_count; i++)
        count += book->phases[i].own.verdict != COBRA_UNBUILT;
    return count < COBRA_MOST_PHASE_VERSIONS;
}
