"""`cobra-opt explain` on real runs. These need a machine with two cores and little else to do."""

import json
import os

import pytest
from perf_data import need_perf_events
from workspace import CASES

MODES = [[], ["-fcobra-memory"]]

BRANCH = r"""
#include <stdlib.h>
char coins[1 << 20];
__attribute__((weak)) long tally(void) {
    long sum = 0;
    for (long i = 0; i < 1 << 20; i++)
        if (coins[i]) {
            __asm__ volatile("");
            sum += i;
        }
    return sum;
}
int main(int argc, char **argv) {
    for (long i = 0; i < 1 << 20; i++)
        coins[i] = (argc > 1 ? i : random()) & 1;
    for (int left = argc > 1 ? 600 : 150; left; left--)
        tally();
}
"""

TWO_CALLERS = r"""
long large[1 << 24], small[1 << 9];
__attribute__((weak)) long gather(long *table, long mask, long n) {
    long sum = 0;
    for (unsigned long i = 0; i < n; i++)
        sum += table[i * 0x9e3779b97f4a7c15 >> 24 & mask];
    return sum;
}
__attribute__((weak)) long far(void) { return 1 + gather(large, (1 << 24) - 1, 60000000); }
__attribute__((weak)) long near(void) { return 1 + gather(small, (1 << 9) - 1, 900000000); }
int main(void) {
    for (long i = 0; i < 1 << 24; i += 512)
        large[i] = 1;
    return !(far() + near());
}
"""


def judged(ws, source, flags, name, *arguments):
    need_perf_events()
    ws.run("cobra-cc", "-O2", "-fcobra-generate", *flags, "-pthread", source, "-o", "a")
    ws.run("./a", *arguments)
    answer = ws.run("cobra-opt", "explain", "--json", "--function", name, "cobra-profile")
    return json.loads(answer.stdout)["functions"][0]


@pytest.mark.parametrize("flags", MODES)
@pytest.mark.parametrize("slots, rounds", [(23, 8), (10, 16)])
def test_only_a_large_table_waits_for_memory(ws, flags, slots, rounds):
    found = judged(ws, CASES / "hash_probe.c", flags, "probe", 1, slots, rounds)
    assert (found["bottleneck"] == "memory-latency") == (slots == 23) and found["samples"] >= 25


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("layout", ["packed", "padded"])
def test_only_packed_counters_are_falsely_shared(ws, layout):
    found = judged(ws, CASES / "sharing.c", ["-fcobra-memory"], "count_up", layout)
    assert found["bottleneck"] == ("false-sharing" if layout == "packed" else "instruction-latency")


@pytest.mark.parametrize("flags", MODES)
def test_a_coin_toss_is_mispredicted(ws, flags):
    found = judged(ws, ws.write("a.c", BRANCH), flags, "tally")
    assert found["bottleneck"] == "branch-misprediction" and found["site"]["line"] == 6


@pytest.mark.parametrize("flags", MODES)
def test_an_alternating_branch_is_not(ws, flags):
    assert judged(ws, ws.write("a.c", BRANCH), flags, "tally", "alternate")["bottleneck"] == "none"


def test_one_loop_gets_a_verdict_for_each_caller(ws):
    found = judged(ws, ws.write("a.c", TWO_CALLERS), ["-fcobra-contexts"], "gather")
    by_caller = {part["callers"][-1]: part["bottleneck"] for part in found["contexts"]}
    assert (by_caller["far"], by_caller["near"]) == ("memory-latency", "none")
