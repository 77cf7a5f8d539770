#include "cobra-opt/top/decisions.h"

#include <string.h>

#include "cobra-opt/report/output/print.h"
#include "support/clock.h"
#include "support/saturate.h"

enum { HEADING_ROWS = 3 };

static bool runs_new_code(const cobra_version_list *ledger) {
    for (int i = 0; i < COBRA_MOST_IMAGES; i++)
        if (ledger->images[i].token && ledger->images[i].settled != COBRA_BASE_CODE)
            return true;
    return false;
}

void cobra_print_decisions(FILE *out, const cobra_target *target, int rows) {
    const cobra_board *board = target->host.board;
    fprintf(out, "Process %d (", target->pid);
    cobra_print_text(out, target->command);
    fprintf(out, ") is adaptive, and runs %s after %.1f s.\n\n",
            runs_new_code(&board->ledger) ? "re-linked code" : "its own code",
            (double)(cobra_clock_ns(CLOCK_MONOTONIC) - board->start_ns) / COBRA_NS_PER_SECOND);
    unsigned count = atomic_load(&board->decision_count);
    unsigned most = cobra_clamp(rows > HEADING_ROWS ? rows - HEADING_ROWS : 0, 1, COBRA_DECISIONS);
    if (!count)
        fprintf(out, "No decision yet; 'cobra-opt relink %d' makes one.\n", target->pid);
    for (unsigned next = count > most ? count - most : 0; next < count; next++) {
        char line[COBRA_DECISION_SIZE] = "";
        memcpy(line, board->decisions[next % COBRA_DECISIONS], sizeof line - 1);
        cobra_print_text(out, line);
        fputc('\n', out);
    }
}
