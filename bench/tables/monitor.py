"""What the monitor and the probes for data values add to exact counting."""

from statistics import geometric_mean

from figures import table, with_error
from harness import Harness
from recipes import COBRA_COUNTS_ALONE, COBRA_GENERATE
from workloads import REAL_PROGRAMS


def request(harness: Harness) -> None:
    for workload in harness.chosen(REAL_PROGRAMS):
        harness.want_times(workload, [COBRA_GENERATE, COBRA_COUNTS_ALONE])


def render(harness: Harness) -> str:
    rows, costs = [], []
    for workload in harness.chosen(REAL_PROGRAMS):
        times = harness.times(workload)
        cost = times.ratio(COBRA_GENERATE, COBRA_COUNTS_ALONE)
        share = harness.solo_run(workload, COBRA_GENERATE).monitor_share
        costs.append(cost.value)
        rows.append([workload.name, with_error(times.noise()), with_error(cost), f"{share:.1%}"])
    if rows:
        rows.append(["geometric mean", "", f"{geometric_mean(costs):.3f}", ""])
    return table(
        "Monitor",
        "CPU time of `-fcobra-generate`, the monitor's included, over that with\n"
        "`-fcobra-counts-only -fcobra-no-values`.",
        ["Program", "A/A", "with / without", "the monitor's own part"],
        rows,
    )
