/* Guesses the next phase from the last few. The longest history that has been seen before wins. */
#ifndef COBRA_PHASES_PREDICTOR_H
#define COBRA_PHASES_PREDICTOR_H

#include "phases/table.h"

enum { COBRA_LONGEST_HISTORY = 4, COBRA_PREDICTOR_CELLS = 256 };

/* A zeroed predictor knows nothing. */
typedef struct {
    uint32_t history; /* a byte a phase, plus one; the latest is the lowest */
    struct cobra_predictor_cell {
        uint32_t history;
        uint8_t next;
        bool is_confirmed; /* then it takes two misses to replace it */
    } cells[COBRA_LONGEST_HISTORY][COBRA_PREDICTOR_CELLS];
} cobra_predictor;

/* The phase that will follow the current one, or COBRA_NO_PHASE. */
uint32_t cobra_predictor_guess(const cobra_predictor *predictor);

/* Tells which phase has begun, which must differ from the last. */
void cobra_predictor_observe(cobra_predictor *predictor, uint32_t phase);

#endif
