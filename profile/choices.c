#include "profile/choices.h"

#include <fcntl.h>

#include "profile/format/file_header.h"
#include "profile/sealed.h"
#include "profile/store.h"

void cobra_profile_set_choices(cobra_profile *profile, cobra_choices choices) {
    profile->has_choices = true;
    profile->choices = choices;
}

void cobra_profile_merge_choices(cobra_profile *profile, cobra_choices choices) {
    cobra_profile_set_choices(profile, profile->has_choices ? profile->choices & choices : choices);
}

cobra_choices cobra_peek_choices(const char *path) {
    struct {
        cobra_file_header file;
        cobra_section_header section;
        cobra_choices choices;
    } start;
    cobra_error ignored;
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, path, 0, &ignored))
        return 0;
    bool is_there = cobra_input_check_header(&file, COBRA_SEALED_MAGIC, &ignored) &&
                    cobra_input_read(&file, 0, &start, sizeof start, &ignored) &&
                    start.section.kind == COBRA_SECTION_CHOICES &&
                    start.section.size == sizeof start.choices;
    cobra_input_close(&file);
    return is_there ? start.choices : 0;
}
