#include "tally.h"

#include <ctype.h>

void tally_add(tally *counts, int character) {
    if (!isalnum(counts->previous)) {
        if (isdigit(character))
            counts->numbers++;
        else if (isalpha(character))
            counts->words++;
    }
    counts->previous = character;
}
