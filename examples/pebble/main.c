#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "pebble.h"

static const char *script_name;

void fail(int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", script_name, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static char *read_script(void) {
    FILE *file = fopen(script_name, "r");
    char *source = NULL;
    size_t capacity = 0;
    if (!file || (getdelim(&source, &capacity, '\0', file) < 0 && ferror(file))) {
        perror(script_name);
        exit(EXIT_FAILURE);
    }
    if (ftell(file) == 0)
        fail(1, "the script is empty");
    fclose(file);
    return source;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: pebble SCRIPT\n", stderr);
        return 2;
    }
    script_name = argv[1];
    char *source = read_script();
    static program code;
    parse(&code, source);
    free(source);
    execute(&code);
    free_arrays();
    return EXIT_SUCCESS;
}
