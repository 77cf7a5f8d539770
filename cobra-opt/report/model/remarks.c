#include "cobra-opt/report/model/remarks.h"

#include <ctype.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/output/text_set.h"

#define MARK "remark: "
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST_LINE 65536

char *cobra_remarks_path(const char *profile_path) {
    return concat(profile_path, ".remarks", NULL);
}

static char *after(char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static void drop_colours(char *line) {
    char *out = line;
    for (char *in = line; *in;) {
        char *code = after(in, "\033[");
        if (code) {
            in = code + strspn(code, "0123456789;");
            in += *in != '\0';
        } else {
            *out++ = *in++;
        }
    }
    while (out > line && isspace((unsigned char)out[-1]))
        out--;
    *out = '\0';
}

/* Takes ":NUMBER" off the end of the text, if it is there. */
static uint32_t take_last_number(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

bool cobra_parse_remark(char *line, cobra_remark *remark) {
    line = after(line, BYTE_ORDER_MARK) ? after(line, BYTE_ORDER_MARK) : line;
    drop_colours(line);
    char *mark = strstr(line, ": " MARK), *flag = strrchr(line, '[');
    char *text = mark ? after(mark, ": " MARK) : after(line, MARK);
    if (!text || !flag || flag <= text || !after(flag, "[-Rpass") || !strchr(flag, '='))
        return false;
    *remark = (cobra_remark){.file = "",
                             .pass = strchr(flag, '=') + 1,
                             .text = text,
                             .was_done = after(flag, "[-Rpass=")};
    *strchrnul(flag, ']') = flag[-1] = '\0';
    if (mark) {
        *mark = '\0';
        take_last_number(line); /* the column */
        remark->line = take_last_number(line);
        remark->file = line;
    }
    return true;
}

bool cobra_read_remarks(const char *path, cobra_remark_visitor *visit, void *context,
                        cobra_error *error) {
    FILE *file = fopen(path, "re");
    cobra_text_set seen = {0};
    for (char line[LONGEST_LINE]; file && fgets(line, sizeof line, file);) {
        cobra_remark remark;
        if (strstr(line, MARK) && !cobra_text_set_add(&seen, line)->count++ &&
            cobra_parse_remark(line, &remark))
            visit(&remark, context);
    }
    bool ok = (file && !ferror(file)) ||
              cobra_fail(error, "%s: cannot read the remarks: %s", path, strerror(errno));
    cobra_text_set_clear(&seen);
    if (file)
        fclose(file);
    return ok;
}
