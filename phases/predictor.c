#include "phases/predictor.h"

static uint32_t last_phases(const cobra_predictor *predictor, int length) {
    return predictor->history & UINT32_MAX >> 8 * (COBRA_LONGEST_HISTORY - length);
}

static uint32_t cell_of(uint32_t history) {
    return (history * 0x9e3779b1U >> 24) % COBRA_PREDICTOR_CELLS;
}

uint32_t cobra_predictor_guess(const cobra_predictor *predictor) {
    for (int length = COBRA_LONGEST_HISTORY; length > 0 && predictor->history; length--) {
        uint32_t history = last_phases(predictor, length);
        const struct cobra_predictor_cell *cell = &predictor->cells[length - 1][cell_of(history)];
        if (cell->history == history)
            return cell->next;
    }
    return COBRA_NO_PHASE;
}

static void train(struct cobra_predictor_cell *cell, uint32_t history, uint8_t next) {
    if (cell->history == history && (cell->next == next || cell->is_confirmed))
        cell->is_confirmed = cell->next == next;
    else
        *cell = (struct cobra_predictor_cell){history, next, false};
}

void cobra_predictor_observe(cobra_predictor *predictor, uint32_t phase) {
    for (int length = 1; length <= COBRA_LONGEST_HISTORY && predictor->history; length++) {
        uint32_t history = last_phases(predictor, length);
        train(&predictor->cells[length - 1][cell_of(history)], history, (uint8_t)phase);
    }
    predictor->history = predictor->history << 8 | (phase + 1);
}
