"""What a stock clang gains from `cobra-opt export --format llvm-sample`."""

from figures import table, with_error
from harness import Harness
from recipes import CLANG_USE, COBRA_GENERATE, Recipe
from workloads import REAL_PROGRAMS

EXPORTED = Recipe("exported", ("-O2", "-gline-tables-only", "-fprofile-sample-use={samples}"),
                  trainer=COBRA_GENERATE)
RECIPES = [EXPORTED, CLANG_USE]


def request(harness: Harness) -> None:
    for workload in harness.chosen(REAL_PROGRAMS):
        harness.want_times(workload, RECIPES)


def render(harness: Harness) -> str:
    rows = []
    for workload in harness.chosen(REAL_PROGRAMS):
        times = harness.times(workload)
        ratios = [*map(times.ratio, RECIPES), times.noise()]
        rows.append([workload.name, *map(with_error, ratios)])
    return table(
        "Exported samples",
        "CPU time of builds by a stock clang, over plain `-O2`.",
        ["Program", "From `llvm-sample`", "From clang's own profile", "A/A"],
        rows,
    )
