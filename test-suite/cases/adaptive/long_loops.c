/* Does all of its work within main, in a nest whose inner loop lasts until the next command. */
#include "commands.h"

enum { STEPS = 1000 };

UNCHANGING static uint64_t expected_sum(uint64_t divisor) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < STEPS; i++)
        sum += i * 2654435761u / divisor;
    return sum;
}

int main(int argc, char **argv) {
    uint64_t total = 0, stage = 0, divisor = argument(argc, argv, 1, 7);
    volatile uint64_t laps_seen = 0, total_seen = 0;
    double halves = 0;
    answer("ready");
    for (int command = NO_COMMAND; command != INPUT_CLOSED; stage++) {
        uint64_t expected = expected_sum(divisor), laps = 0, stage_total = 0;
        for (; (command = next_command()) == NO_COMMAND; laps++) {
            calls_from_new_code = 0;
            toll();
            for (uint64_t i = 0; i < STEPS; i++)
                stage_total += i * 2654435761u / divisor;
            halves += 0.5;
            laps_seen++;
        }
        require(stage_total == laps * expected, "a stage's total");
        total += stage_total;
        total_seen += laps * expected;
        if (command == '?')
            answer(calls_from_new_code ? "new" : "old");
    }
    require(total == total_seen && halves * 2 == laps_seen, "the totals");
    printf("%d stages\n", (int)stage);
}
