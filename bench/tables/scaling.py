"""How the costs grow: compiling a huge function, and merging many profiles."""

import os
import tempfile
from functools import cache
from pathlib import Path

from figures import at_most, table
from harness import Harness
from kit import Workload
from processes import call
from recipes import CLANG_GENERATE, CLANG_USE, COBRA_GENERATE, COBRA_USE, PLAIN
from workloads import MB, REAL_PROGRAMS

SIZES = SMALL, LARGE = 10_000, 100_000  # in blocks
RECIPES = [PLAIN, CLANG_GENERATE, CLANG_USE, COBRA_GENERATE, COBRA_USE]
# Enough for paths to explode in each case. LLVM itself is far from linear in much longer chains.
TESTS_A_CASE = 100
# Linear growth is 10 times and quadratic 100; caches and logarithms may double the first.
GROWTH = at_most(20, "x", 1)

MANY_PROFILES = 1000
MERGE_MEMORY = at_most(2, "x", 2)  # the result, and one input on its way in


@cache
def _huge_function(blocks: int) -> Workload:
    """A switch whose cases are chains of tests, two blocks each. Training runs every block."""
    cases = blocks // (2 * TESTS_A_CASE)
    lines = ["volatile unsigned in, out;", "__attribute__((noinline)) void huge(int which) {"]
    lines.append("switch (which) {")
    for case in range(cases):
        lines.append(f"case {case}:")
        for test in range(TESTS_A_CASE):
            lines.append(f"if (in & {1 << test % 8}) out = {case * TESTS_A_CASE + test};")
        lines.append("break;")
    lines += ["}", "}", "int main(void) {"]
    lines += [f"for (in = 0; in < 256; in++) for (int i = 0; i < {cases}; i++) huge(i);", "}"]
    return Workload(f"blocks-{blocks}", ["{work}/huge.c"], files={"huge.c": "\n".join(lines)})


def _merged_programs(harness: Harness) -> list[Workload]:
    return harness.chosen(REAL_PROGRAMS)[:1]


def request(harness: Harness) -> None:
    for blocks in SIZES:
        harness.want_builds(_huge_function(blocks), RECIPES)
    for workload in _merged_programs(harness):
        harness.want_builds(workload, [COBRA_GENERATE])


def _compile_rows(harness: Harness) -> list[list[str]]:
    seconds = {
        recipe: [harness.builder.build(_huge_function(size), recipe).compile_s() for size in SIZES]
        for recipe in RECIPES
    }
    rows = []
    for recipe, (small, large) in seconds.items():
        row = [f"`{recipe.flags[-1].partition('=')[0]}`"]
        for own, plain in zip(seconds[recipe], seconds[PLAIN]):
            row += [f"{own:.2f} s", "" if recipe == PLAIN else f"{own - plain:+.2f} s"]
        growth = large / small
        rows.append([*row, GROWTH.judge(growth) if recipe.cobra else f"{growth:.1f}x"])
    return rows


def _merge(harness: Harness, profile: Path, count: int) -> tuple[float, float]:
    """The seconds and peak megabytes of merging `count` copies of a profile."""
    with tempfile.TemporaryDirectory(dir=profile.parent) as scratch:
        names = [str(index) for index in range(count)]
        for name in names:
            os.link(profile, Path(scratch, name))
        # GNU time, because the peak of a child of ours starts from Python's own size.
        timed = ["time", "-f", "%M", "-o", "peak", str(harness.toolchain.cobra_opt)]
        done = call([*timed, "merge", "-o", "sum", *names], Path(scratch))
        return done.wall_s, int(Path(scratch, "peak").read_text()) * 1024 / MB


def _merge_row(harness: Harness, workload: Workload) -> list[str]:
    profile = harness.builder.profile(workload, COBRA_GENERATE).merged
    one_s, one_mb = _merge(harness, profile, 1)
    many_s, many_mb = _merge(harness, profile, MANY_PROFILES)
    return [
        workload.name,
        f"{one_s:.3f} s, {one_mb:.1f} MB",
        f"{many_s:.3f} s, {many_mb:.1f} MB",
        MERGE_MEMORY.judge(many_mb / one_mb),
    ]


def render(harness: Harness) -> str:
    compiling = table(
        "A huge function",
        f"CPU time of compiling a generated switch whose cases are chains of {TESTS_A_CASE} tests.",
        ["Build", f"{SMALL:,} blocks", "over plain", f"{LARGE:,} blocks", "over plain", "Growth"],
        _compile_rows(harness),
    )
    merging = table(
        "Merging",
        "Wall time and peak memory of `cobra-opt merge`, on copies of the training run's profile.",
        ["Program", "1 profile", f"{MANY_PROFILES:,} profiles", "Growth in memory"],
        [_merge_row(harness, workload) for workload in _merged_programs(harness)],
    )
    return compiling + merging
