"""Exact counting under threads, beside clang's only exact mode."""

from figures import table, with_error
from harness import Harness
from processes import CORES
from recipes import CLANG_ATOMIC, COBRA_GENERATE, PLAIN
from timing import alternate
from workloads import THREADED


def request(harness: Harness) -> None:
    recipes = [CLANG_ATOMIC, COBRA_GENERATE, *harness.generate_variants]
    for workload in harness.chosen(THREADED):
        harness.want_times(workload, recipes, alternate)


def render(harness: Harness) -> str:
    entrants = [COBRA_GENERATE, *harness.generate_variants]
    header = ["Program", "plain", "A/A", CLANG_ATOMIC.title]
    for entrant in entrants:
        header += [entrant.title, f"{CLANG_ATOMIC.title} / {entrant.title}"]
    rows = []
    for workload in harness.chosen(THREADED):
        times = harness.times(workload, alternate)
        row = [workload.name, f"{times.mean_s(PLAIN):.2f} s", with_error(times.noise())]
        row.append(f"{times.ratio(CLANG_ATOMIC).value:.3f}")
        for entrant in entrants:
            speed_up = times.ratio(CLANG_ATOMIC, entrant)
            row += [f"{times.ratio(entrant).value:.3f}", with_error(speed_up)]
        rows.append(row)
    caption = (
        "Wall time of `-fprofile-generate -fprofile-update=atomic` and `-fcobra-generate`, over\n"
        f"plain `-O2`, on {CORES} cores, with the builds alternating."
    )
    return table("Threads", caption, header, rows)
