#include "cobra-opt/report/output/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cobra-opt/report/output/text_buffer.h"
#include "profile/sealed.h"
#include "support/replace_file.h"

bool cobra_is_profile_file(const char *path) {
    struct stat status;
    cobra_error ignored;
    cobra_input_file file;
    if (stat(path, &status) || !S_ISREG(status.st_mode) ||
        !cobra_input_open(&file, AT_FDCWD, path, 0, &ignored))
        return false;
    uint64_t magic;
    bool found =
        cobra_input_read(&file, 0, &magic, sizeof magic, &ignored) && magic == COBRA_SEALED_MAGIC;
    cobra_input_close(&file);
    return found;
}

bool cobra_write_output(const char *path, cobra_output_writer *writer, const void *subject,
                        cobra_error *error) {
    bool is_standard = !strcmp(path, "-");
    if (!is_standard && cobra_is_profile_file(path))
        return cobra_fail(error, "%s: this is a profile, and would be lost; name another output",
                          path);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    cobra_text_buffer buffer;
    bool ok = writer(cobra_text_buffer_open(&buffer), subject, error);
    char *bytes = cobra_text_buffer_close(&buffer);
    if (ok && is_standard)
        fwrite(bytes, 1, buffer.size, stdout);
    else if (ok)
        ok = cobra_replace_file(path, bytes, buffer.size, error);
    free(bytes);
    return ok;
}
