/* Makes the preprocessor's output say how it is to be compiled, since that output is all that a
 * launcher hashes or sends.
 *
 * The mark is a line marker for the file /dev/null/cobra-DIGEST-FLAGS-FOLDER, where FLAGS is
 * COBRA_FLAGS and FOLDER the working directory, both in hexadecimal. Since no such file exists, a
 * cache cannot note what the output depended on, and so it asks again at every compilation. */
#ifndef COBRA_OPT_WRAPPER_MARK_H
#define COBRA_OPT_WRAPPER_MARK_H

#include "cobra-opt/wrapper/digest.h"
#include "cobra-opt/wrapper/launcher.h"

/* Changes a launcher's -E job so that it writes the mark. Fails if the launcher cannot obey it. */
bool cobra_write_mark(cobra_job *job, cobra_launcher launcher, const cobra_settings *settings,
                      cobra_error *error);

/* Under a server, takes on the COBRA_FLAGS and the folder of the input's mark, and gives its
 * digest. Fails if there is no mark. Under any other launcher the digest is empty. */
bool cobra_obey_mark(cobra_job *job, cobra_launcher launcher, cobra_digest *digest,
                     cobra_error *error);

/* Fails if `digest` is of another compiler, plugin or profile than those here. */
bool cobra_check_mark(const cobra_digest *digest, const cobra_settings *settings,
                      cobra_error *error);

#endif
