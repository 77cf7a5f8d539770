#include "cobra-opt/relink/compile/load.h"

#include <stdlib.h>
#include <string.h>

#include "binary/mappings.h"
#include "cobra-opt/relink/compile/build.h"
#include "cobra-opt/relink/compile/package.h"
#include "cobra-opt/relink/host/folders.h"
#include "cobra-opt/wrapper/prefix.h"
#include "support/replace_file.h"
#include "support/saturate.h"
#include "support/words.h"

#define SCRIPT_FILE "version.ld"

#define MB (UINT64_C(1) << 20)
#define REACH (2000 * MB) /* of a 32-bit displacement, with some to spare */
#define MARGIN (4 * MB)   /* left above a version, for the host's next small mappings */
#define STACK_ROOM (256 * MB)
#define LINKER_SLACK (MB / 4) /* for headers, tables, padding and library routines */

/* With the pages that counting touches, this keeps the host's growth under 32 MB. */
#define MOST_CODE (16 * MB)

/* The host may map something at the place while the linker runs. */
enum { MOST_ATTEMPTS = 3 };

/* Each load of an image has files of its own, as the loader knows a library by its name. */
static uint64_t loaded_id(const cobra_loaded_image *loaded, uint64_t package) {
    return package ^ loaded->image.token;
}

const cobra_version *cobra_find_version(const cobra_loaded_image *loaded, uint64_t package) {
    for (int i = 0; i < COBRA_MOST_VERSIONS; i++)
        if (loaded->versions[i] && loaded->versions[i]->listed.id == loaded_id(loaded, package))
            return loaded->versions[i];
    return NULL;
}

bool cobra_has_room_for_version(const cobra_loaded_image *loaded) {
    const cobra_version_list *version_list = &loaded->session->host->control->version_list;
    uint64_t size = 0;
    for (uint32_t i = 0; i < version_list->version_count && i < COBRA_MOST_VERSIONS; i++)
        size += version_list->versions[i].code_size - LINKER_SLACK;
    return version_list->version_count < COBRA_MOST_VERSIONS && size < MOST_CODE;
}

/* The sizes of the object's sections that take memory: all, and those with contents. */
static void measure_object(uint64_t *span, uint64_t *contents) {
    cobra_binary *object = cobra_binary_open(COBRA_OBJECT_FILE, 0, &(cobra_error){""});
    GElf_Shdr section;
    for (Elf_Scn *next = NULL; object && (next = elf_nextscn(cobra_binary_elf(object), next));) {
        if (gelf_getshdr(next, &section) && section.sh_flags & SHF_ALLOC) {
            *span += section.sh_size;
            *contents += section.sh_type == SHT_NOBITS ? 0 : section.sh_size;
        }
    }
    cobra_binary_release(object);
}

/* The highest free place within [floor, ceiling), or zero. */
static uint64_t find_place(const cobra_host *host, uint64_t floor, uint64_t ceiling,
                           uint64_t span) {
    uint64_t place = 0;
    cobra_maps maps = cobra_maps_open(host->proc);
    for (cobra_mapping next; cobra_maps_next(&maps, &next);) {
        uint64_t top = next.start - (strcmp(next.path, "[stack]") ? 0 : STACK_ROOM);
        top = top < ceiling ? top : ceiling;
        if (top > floor && top - floor > span + MARGIN + LINKER_SLACK)
            place = (top - MARGIN - span) & -LINKER_SLACK;
        floor = cobra_clamp(next.start + next.size, floor, UINT64_MAX);
    }
    cobra_maps_close(&maps);
    return place;
}

/* Below the image if possible, since the heap grows upwards from it. */
static uint64_t choose_place(const cobra_loaded_image *loaded, uint64_t span) {
    const cobra_relink_image *image = &loaded->image;
    uint64_t floor = image->end > REACH + MB ? image->end - REACH : MB;
    uint64_t below = find_place(loaded->session->host, floor, image->start, span);
    return below ? below
                 : find_place(loaded->session->host, image->end, image->start + REACH, span);
}

/* Relative to a symbol of the version, since linkers refuse some uses of an absolute one. */
static void define(FILE *script, const char *name, const char *ending, uint64_t address) {
    const char *anchor = COBRA_SPELL(COBRA_VERSION_TABLE);
    fprintf(script, "HIDDEN(\"%s%s\" = %s + (0x%lx - ABSOLUTE(%s)));\n", name, ending, anchor,
            address, anchor);
}

static bool define_imports(FILE *script, const cobra_loaded_image *loaded,
                           const cobra_region_set *selection, uint64_t *const *addresses,
                           cobra_error *error) {
    FILE *imports = fopen(COBRA_IMPORTS_FILE, "re");
    char *name = NULL;
    bool ok = imports;
    for (uint32_t entry, reference;
         ok && fscanf(imports, "%u %u %m[^\n]", &entry, &reference, &name) == 3; free(name)) {
        ok = entry < selection->count && !strchr(name, '"') &&
             reference <
                 loaded->image.regions.items[selection->regions[entry]].record->reference_count;
        if (ok)
            define(script, name, "", addresses[entry][reference]);
    }
    if (imports)
        fclose(imports);
    return ok ||
           cobra_fail(error,
                      "the new code uses a symbol whose name cannot be written in a linker script");
}

static bool define_all(FILE *script, cobra_loaded_image *loaded, const cobra_region_set *selection,
                       cobra_error *error) {
    uint64_t *addresses[COBRA_MOST_REGIONS] = {0};
    bool ok = true;
    define(script, COBRA_TOKEN_SYMBOL, "", loaded->image.token);
    for (uint32_t i = 0; ok && i < selection->count; i++) {
        const cobra_region *region = &loaded->image.regions.items[selection->regions[i]];
        char number[16];
        snprintf(number, sizeof number, "%u", i);
        define(script, COBRA_ENTRY_SYMBOL, number, region->code.start);
        define(script, COBRA_BODY_SYMBOL, number, region->body);
        ok = (addresses[i] = cobra_loaded_resolve(loaded, region, error));
    }
    ok = ok && define_imports(script, loaded, selection, addresses, error);
    for (uint32_t i = 0; i < selection->count; i++)
        free(addresses[i]);
    return ok;
}

static bool write_script(cobra_loaded_image *loaded, const cobra_region_set *selection,
                         cobra_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *script = open_memstream(&text, &size);
    if (!script)
        return cobra_out_of_memory(error);
    bool ok = define_all(script, loaded, selection, error);
    ok = (!fclose(script) || cobra_out_of_memory(error)) && ok &&
         cobra_swap_file(SCRIPT_FILE, text, size, error);
    free(text);
    return ok;
}

static bool link_at(cobra_loaded_image *loaded, const cobra_request *request, cobra_error *error) {
    cobra_words words = {0};
    cobra_words_split(&words, "-shared -nostartfiles " COBRA_OBJECT_FILE " " SCRIPT_FILE
                              " -Wl,--no-relax,--as-needed,--build-id,-z,now,-z,noexecstack");
    cobra_words_format(&words, "-Wl,-z,max-page-size=4096,-Ttext-segment=0x%lx", request->address);
    cobra_words_format(&words, "%s/" COBRA_RUNTIME_FILE, loaded->session->prefix);
    cobra_words_split(&words, "-lm -o");
    cobra_words_format(&words, COBRA_VERSION_FILE, ".", request->id);
    bool ok = cobra_run_compiler(loaded->session, words.items, error);
    cobra_words_free(&words);
    return ok;
}

static bool place_and_load(cobra_loaded_image *loaded, uint64_t package, cobra_error *error) {
    uint64_t span = LINKER_SLACK, contents = LINKER_SLACK;
    measure_object(&span, &contents);
    cobra_request request = {COBRA_ASK_LOAD, .token = loaded->image.token,
                             .id = loaded_id(loaded, package), .size = contents};
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        uint64_t last = request.address;
        request.address = choose_place(loaded, span);
        if (!request.address)
            return cobra_fail(error, "no address range within 2 GB of %s is free for new code",
                              loaded->image.path);
        if (request.address == last || !link_at(loaded, &request, error))
            return false;
        if (cobra_host_ask(loaded->session->host, request, error))
            return true;
    }
    return false;
}

const cobra_version *cobra_load_version(cobra_loaded_image *loaded, uint64_t package,
                                        cobra_error *error) {
    cobra_region_set selection;
    if (cobra_find_version(loaded, package))
        return cobra_find_version(loaded, package);
    bool ok = (cobra_has_room_for_version(loaded) ||
               cobra_fail(error, "the process has loaded as many versions as it may; restart it to "
                                 "re-link it again")) &&
              cobra_enter_folder(loaded->session, error) &&
              cobra_package_unpack(loaded->package_folder, package, &selection, error) &&
              write_script(loaded, &selection, error) && place_and_load(loaded, package, error) &&
              cobra_loaded_catch_up(loaded, error);
    const cobra_version *version = ok ? cobra_find_version(loaded, package) : NULL;
    if (ok && !version)
        cobra_fail(error, "process %d unloaded the library while it was being re-linked",
                   loaded->session->host->pid);
    return version;
}
