"""How the cost of compiling grows with the size of a function."""

from functools import cache

from figures import table
from harness import Harness
from kit import Workload
from recipes import CLANG_GENERATE, CLANG_USE, COBRA_GENERATE, COBRA_USE, PLAIN

SIZES = SMALL, LARGE = 10_000, 100_000  # in blocks
RECIPES = [PLAIN, CLANG_GENERATE, CLANG_USE, COBRA_GENERATE, COBRA_USE]
# Enough for paths to explode in each case. LLVM itself is far from linear in much longer chains.
TESTS_A_CASE = 100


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


def request(harness: Harness) -> None:
    for blocks in SIZES:
        harness.want_builds(_huge_function(blocks), RECIPES)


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
        rows.append([*row, f"{growth:.1f}x"])
    return rows


def render(harness: Harness) -> str:
    return table(
        "A huge function",
        f"CPU time of compiling a generated switch whose cases are chains of {TESTS_A_CASE} tests.",
        ["Build", f"{SMALL:,} blocks", "over plain", f"{LARGE:,} blocks", "over plain", "Growth"],
        _compile_rows(harness),
    )
