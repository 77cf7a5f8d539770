#include <stdio.h>

#include "tally.h"

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: app FILE\n", stderr);
        return 2;
    }
    FILE *text = fopen(argv[1], "r");
    if (!text) {
        perror(argv[1]);
        return 1;
    }
    tally counts = {0};
    for (int character; (character = getc(text)) != EOF;)
        tally_add(&counts, character);
    printf("%ld words, %ld numbers\n", counts.words, counts.numbers);
    return fclose(text) != 0;
}
