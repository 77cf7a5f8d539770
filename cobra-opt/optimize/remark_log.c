#include "cobra-opt/optimize/remark_log.h"

#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/optimize/environment.h"
#include "cobra-opt/report/model/remarks.h"
#include "profile/format/fired_transforms.h"
#include "support/input_file.h"
#include "support/replace_file.h"

static bool copy_file(const char *from, const char *to, cobra_error *error) {
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, from, 0, error))
        return cobra_blame(error, from);
    char *bytes = xmalloc(file.size);
    bool ok = cobra_input_read(&file, 0, bytes, file.size, error) &&
              cobra_replace_file(to, bytes, file.size, error);
    free(bytes);
    cobra_input_close(&file);
    return ok;
}

bool cobra_build_with_remarks(cobra_session *session, const char *command, const char *profile,
                              const cobra_words *flags, cobra_error *error) {
    char *log = concat(session->scratch, "/remarks", NULL), *kept = cobra_remarks_path(profile);
    /* An object from a cache or from another machine would make no remarks. */
    bool ok = cobra_swap_file(log, "", 0, error) &&
              cobra_set_variable(COBRA_REMARKS_VARIABLE, log, error) &&
              cobra_set_variable("CCACHE_RECACHE", "1", error) &&
              cobra_set_variable("SCCACHE_RECACHE", "1", error) &&
              cobra_set_variable("DISTCC_HOSTS", "localhost", error) &&
              cobra_session_build_from(session, command, profile, flags, error);
    unsetenv(COBRA_REMARKS_VARIABLE);
    if (ok && !copy_file(log, kept, error))
        cobra_note("warning: %s", error->message);
    free(log);
    free(kept);
    return ok;
}
