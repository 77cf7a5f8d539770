import pytest
from independent_count import COUNTING_FLAGS, LEVELS, compare_entries

PROGRAM = """
    #include <setjmp.h>
    #include <stdlib.h>

    static jmp_buf escape;
    static volatile int sink;

    static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static int collatz(int n) {
        int steps = 0;
        for (; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
        return steps;
    }

    static int ascending(const void *a, const void *b) { return *(int *)a - *(int *)b; }

    static void descend(int depth) {
        if (depth == 0)
            longjmp(escape, 1);
        descend(depth - 1);
        sink++;
    }

    static void leave(void) { exit(0); }

    int main(void) {
        static int steps[300];
        for (int i = 0; i < 300; i++)
            steps[i] = collatz(i + 1);
        qsort(steps, 300, sizeof *steps, ascending);
        sink = fibonacci(15);
        for (volatile int depth = 0; depth < 10; depth++)
            if (!setjmp(escape))
                descend(depth);
        leave();
    }
"""


@pytest.mark.parametrize("level", LEVELS)
def test_entries_agree_with_the_front_end_through_callbacks_longjmp_and_exit(ws, level):
    ws.write("program.c", PROGRAM)
    ws.run("cobra-cc", level, *COUNTING_FLAGS, "program.c", "-o", "program")
    ws.run("./program")
    entries = compare_entries(ws)
    assert entries.keys() == {"main", "fibonacci", "collatz", "ascending", "descend", "leave"}
    assert (entries["fibonacci"], entries["collatz"], entries["descend"]) == (1973, 300, 55)
