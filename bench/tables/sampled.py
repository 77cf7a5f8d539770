"""What -fcobra-sampled costs, and how good its profile is."""

import re
from statistics import geometric_mean

from figures import table, with_error
from harness import Harness
from kit import Workload
from processes import call
from recipes import COBRA_GENERATE, COBRA_SAMPLED, COBRA_SAMPLED_USE, COBRA_USE
from workloads import REAL_PROGRAMS


def request(harness: Harness) -> None:
    for workload in harness.chosen(REAL_PROGRAMS):
        harness.want_times(workload, [COBRA_GENERATE, COBRA_SAMPLED, COBRA_USE, COBRA_SAMPLED_USE])


def _overlap(harness: Harness, workload: Workload) -> float:
    """In percent, between the exact and the sampled profile of one `ref` run."""
    folders = [harness.solo_run(workload, each).profile for each in (COBRA_GENERATE, COBRA_SAMPLED)]
    printed = call([harness.toolchain.cobra_opt, "diff", *folders]).stdout.decode()
    return float(re.findall(r"overlap\D*([\d.]+)%", printed, re.IGNORECASE)[0])


def render(harness: Harness) -> str:
    rows, costs, exact_builds, sampled_builds = [], [], [], []
    for workload in harness.chosen(REAL_PROGRAMS):
        times = harness.times(workload)
        costs.append(times.ratio(COBRA_SAMPLED).value)
        exact_builds.append(times.ratio(COBRA_USE).value)
        sampled_builds.append(times.ratio(COBRA_SAMPLED_USE).value)
        rows.append([
            workload.name,
            with_error(times.noise()),
            with_error(times.ratio(COBRA_SAMPLED)),
            f"{_overlap(harness, workload):.1f}%",
            with_error(times.ratio(COBRA_USE)),
            with_error(times.ratio(COBRA_SAMPLED_USE)),
            "",
        ])
    if rows:
        exact, sampled = geometric_mean(exact_builds), geometric_mean(sampled_builds)
        kept = f"{100 * (1 - sampled) / (1 - exact):.0f}%" if exact < 1 else "no gain"
        cost = f"{geometric_mean(costs):.3f}"
        rows.append(["geometric mean", "", cost, "", f"{exact:.3f}", f"{sampled:.3f}", kept])
    return table(
        "Sampled mode",
        "CPU time over plain `-O2`, the monitor's included: of `-fcobra-sampled`, and of the\n"
        "feedback builds from an exact and from a sampled profile.",
        ["Program", "A/A", "sampled", "overlap", "from exact", "from sampled", "gain kept"],
        rows,
    )
