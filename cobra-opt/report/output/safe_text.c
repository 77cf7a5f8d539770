#include "cobra-opt/report/output/safe_text.h"

#include <libiberty/demangle.h>
#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "..."
#define LAST_CHARACTER 0x10ffff
#define TAB_WIDTH 4 /* no byte grows into more bytes than this */

/* Whatever the user's locale is, the output is UTF-8. */
static locale_t utf8_locale(void) {
    static locale_t locale;
    if (!locale)
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return locale;
}

/* These make a terminal show the rest of a line in another order. */
static bool changes_direction(wchar_t character) {
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static bool is_harmless(wchar_t character) {
    return !iswcntrl((wint_t)character) && !changes_direction(character);
}

/* Copies the character at `*in`, or what stands for it, and steps past it. */
static char *copy_character(char *out, const char **in, const char *end, bool for_terminal) {
    mbstate_t state = {0};
    wchar_t character = 0;
    size_t length = mbrtowc(&character, *in, (size_t)(end - *in), &state);
    bool is_valid = length && length <= (size_t)(end - *in) && character <= LAST_CHARACTER;
    const char *start = *in;
    *in += is_valid ? length : 1;
    if (is_valid && (!for_terminal || is_harmless(character)))
        return mempcpy(out, start, length);
    return stpcpy(out, REPLACEMENT);
}

static char *convert(const char *in, size_t size, size_t width, bool for_terminal) {
    char *text = xmalloc(((size < width ? size : width) + 1) * TAB_WIDTH + sizeof ELLIPSIS);
    char *out = text;
    const char *end = in + size;
    locale_t users = uselocale(utf8_locale());
    for (size_t column = 0; in < end && column < width; column++) {
        if (for_terminal && *in == '\t') {
            *out++ = ' ';
            in += (column + 1) % TAB_WIDTH == 0;
        } else {
            out = copy_character(out, &in, end, for_terminal);
        }
    }
    uselocale(users);
    stpcpy(out, in < end ? ELLIPSIS : "");
    return text;
}

char *cobra_valid_text(const char *bytes) {
    return convert(bytes, strlen(bytes), SIZE_MAX, false);
}

char *cobra_printable_text(const char *bytes, size_t size, size_t width) {
    return convert(bytes, size, width, true);
}

static char *demangle(const char *linker_name, int options) {
    char *name = cplus_demangle_v3(linker_name, options);
    return name ? name : xstrdup(linker_name);
}

char *cobra_demangle(const char *linker_name) {
    return demangle(linker_name, DMGL_PARAMS | DMGL_ANSI);
}

char *cobra_demangle_bare(const char *linker_name) {
    return demangle(linker_name, DMGL_ANSI);
}
