/* Counts the words and the numbers of a text. */
#ifndef TALLY_H
#define TALLY_H

typedef struct {
    long words, numbers;
    int previous;
} tally;

void tally_add(tally *counts, int character);

#endif
