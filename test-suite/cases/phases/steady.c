/* One behaviour whatever the letter, with what could pass for more: a loop that fills an array at
 * start-up, two kernels in quick turns, and a divisor that is new in each batch. */
#include "kernels.h"

enum { CELLS = 1 << 22 };

static void run_phase(char letter, double ms) {
    static uint64_t *cells, state = 1;
    (void)letter;
    if (!cells) {
        cells = zeroed(CELLS, sizeof *cells);
        for (size_t i = 0; i < CELLS; i++)
            cells[i] = next_random(&state) >> 40 | 1;
    }
    FOR_MS(ms) {
        stir();
        divide(cells[next_random(&state) % CELLS]);
    }
}

int main(int argc, char **argv) {
    return run_schedule(argc, argv, run_phase);
}
