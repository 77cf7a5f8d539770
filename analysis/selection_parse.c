#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/selection.h"
#include "path-numbering/selective.h"
#include "profile/format/format_limits.h"

#define BLANKS " \t\r\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FORM "a line is 'FUNCTION FILE: LINE...', as 'cobra-opt report --selection' writes it"

static bool is_blank(char letter) {
    return letter && strchr(BLANKS, letter);
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && is_blank(text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static bool parse_number(const char *word, uint32_t *number, cobra_error *error) {
    const char *digits = word + (*word == '@');
    char *end;
    unsigned long long value = strtoull(digits, &end, 10);
    *number = (uint32_t)value;
    return (isdigit((unsigned char)*digits) && !*end && value < COBRA_NO_INDEX) ||
           cobra_fail(error, "'%.40s' is neither a line number nor an @ID", word);
}

static bool parse_path(char *text, cobra_selected_path *path, cobra_pool *pool,
                       cobra_error *error) {
    uint32_t *lines = cobra_pool_array(pool, strlen(text) / 2 + 1, sizeof *lines, error);
    if (!lines)
        return false;
    *path = (cobra_selected_path){0, lines, COBRA_NO_INDEX};
    for (char *word; (word = strtok_r(NULL, BLANKS ",", &text));)
        if (!parse_number(word, *word == '@' ? &path->id : &lines[path->line_count++], error))
            return false;
    return path->line_count || path->id != COBRA_NO_INDEX ||
           cobra_fail(error, "a path has no lines; " FORM);
}

static bool parse_paths(char *text, cobra_selection_entry *entry, cobra_pool *pool,
                        cobra_error *error) {
    size_t count = 1;
    for (const char *bar = text; (bar = strchr(bar, '|')); bar++)
        count++;
    if (!cobra_check_limit(count, COBRA_MOST_SELECTED_STEPS, "paths in a sequence", error))
        return false;
    cobra_selected_path *paths = cobra_pool_array(pool, count, sizeof *paths, error);
    entry->paths = paths;
    for (char *part; paths && (part = strsep(&text, "|"));)
        if (!parse_path(part, &paths[entry->path_count++], pool, error))
            return false;
    return paths;
}

/* Turns each \xHH but \x00 into its byte. Any other backslash stands for itself. */
static char *unescape(char *name) {
    char *out = name;
    for (const char *in = name; *in; out++) {
        bool is_escape = !strncmp(in, "\\x", 2) && isxdigit((unsigned char)in[2]) &&
                         isxdigit((unsigned char)in[3]) && strncmp(in + 2, "00", 2) != 0;
        *out = (char)(is_escape ? strtol((char[]){in[2], in[3], '\0'}, NULL, 16) : *in);
        in += is_escape ? strlen("\\xHH") : 1;
    }
    *out = '\0';
    return name;
}

/* A C++ name holds colons, and a file's name may, but no path does. */
static bool parse_entry(char *text, cobra_selection_entry *entry, cobra_pool *pool,
                        cobra_error *error) {
    char *colon = strrchr(text, ':'), *gap = text + strcspn(text, BLANKS);
    if (!colon || gap > colon)
        return cobra_fail(error, FORM);
    *gap = *colon = '\0';
    entry->function = unescape(text);
    entry->file = unescape(trim(gap + 1));
    return *entry->file ? parse_paths(colon + 1, entry, pool, error) : cobra_fail(error, FORM);
}

/* A file's name may hold the sign too, though not after a blank. */
static char *strip_comment(char *line) {
    for (char *sign = line; (sign = strchr(sign, '#')); sign++)
        if (sign == line || is_blank(sign[-1]) || !strchr(sign, ':')) {
            *sign = '\0';
            break;
        }
    return trim(line);
}

typedef COBRA_VECTOR(cobra_selection_entry) entry_list;

static bool parse_lines(cobra_selection *selection, char *text, entry_list *entries,
                        cobra_error *error) {
    if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        text += strlen(BYTE_ORDER_MARK);
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    uint32_t number = 0;
    for (char *line; (line = strsep(&text, line_end));) {
        cobra_selection_entry entry = {.number = ++number};
        line = strip_comment(line);
        if (!*line)
            continue;
        if (!parse_entry(line, &entry, &selection->pool, error)) {
            cobra_error cause = *error;
            return cobra_fail(error, "%u: %s", number, cause.message);
        }
        COBRA_PUSH(entries, entry);
    }
    return entries->failed ? cobra_out_of_memory(error)
                           : entries->count || cobra_fail(error, " it chooses no path; " FORM);
}

static bool check_text(const char *text, size_t size, cobra_error *error) {
    if (size > COBRA_MAX_SELECTION_BYTES)
        return cobra_fail(error, " it is larger than the limit of 16 MiB");
    return !memchr(text, 0, size) || cobra_fail(error, " it is not text in UTF-8; " FORM);
}

cobra_selection *cobra_selection_parse(const char *text, size_t size, cobra_error *error) {
    if (!check_text(text, size, error))
        return NULL;
    cobra_selection *selection = calloc(1, sizeof *selection);
    if (!selection) {
        cobra_out_of_memory(error);
        return NULL;
    }
    entry_list entries = {0};
    char *copy = cobra_pool_string(&selection->pool, text, size, error);
    bool ok = copy && parse_lines(selection, copy, &entries, error);
    selection->entries = entries.items;
    selection->count = entries.count;
    if (ok)
        return selection;
    cobra_selection_free(selection);
    return NULL;
}

void cobra_selection_free(cobra_selection *selection) {
    if (!selection)
        return;
    free((void *)selection->entries);
    cobra_pool_clear(&selection->pool);
    free(selection);
}

bool cobra_path_has_ending(const char *path, const char *ending) {
    while (!strncmp(ending, "./", 2))
        ending += 2;
    size_t length = strlen(path), wanted = strlen(ending);
    return wanted <= length && !strcmp(path + length - wanted, ending) &&
           (wanted == length || path[length - wanted - 1] == '/');
}
