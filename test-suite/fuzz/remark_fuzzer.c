/* Reads any bytes as a line of a build's log. */
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/model/remarks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *line = strndup((const char *)bytes, size);
    cobra_remark remark;
    if (cobra_parse_remark(line, &remark) &&
        strlen(remark.file) + strlen(remark.pass) + strlen(remark.text) > size)
        abort();
    free(line);
    return 0;
}
