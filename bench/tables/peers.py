"""COBRA with ThinLTO, beside the most that clang and BOLT make of a profile."""

from dataclasses import replace

from figures import mean_of, table, with_error
from harness import Harness, Times
from kit import Workload
from recipes import CLANG_BOLT, CLANG_CS_USE, CLANG_LTO, CLANG_USE, COBRA_LTO, PLAIN, THIN_LTO
from recipes import Recipe
from workloads import FEEDBACK_PROGRAMS

PEERS = [replace(CLANG_USE, title="PGO"), CLANG_CS_USE, CLANG_LTO, CLANG_BOLT]


def _entrants(harness: Harness) -> list[Recipe]:
    return [COBRA_LTO, *(each.adding(each.title, *THIN_LTO) for each in harness.use_variants)]


def request(harness: Harness) -> None:
    for workload in harness.chosen(FEEDBACK_PROGRAMS):
        harness.want_times(workload, [*PEERS, *_entrants(harness)])


def render(harness: Harness) -> str:
    entrants = _entrants(harness)
    workloads = harness.chosen(FEEDBACK_PROGRAMS)
    rows = [_row(harness, workload) for workload in workloads]
    if len(rows) > 1:
        rows.append(_mean_row([harness.times(workload) for workload in workloads], entrants))
    header = ["Program", "plain", "A/A", *(peer.title for peer in PEERS)]
    for entrant in entrants:
        header += [entrant.title, f"BOLT / {entrant.title}"]
    return table(
        "Stronger peers",
        "CPU time over plain `-O2`. The BOLT column is PGO with ThinLTO and then BOLT, or without\n"
        "BOLT where that cannot instrument the program. lld and BOLT order hot code by the\n"
        "profile, so link order varies these builds little, and errors leave out layout's luck.",
        header,
        rows,
    )


def _row(harness: Harness, workload: Workload) -> list[str]:
    times = harness.times(workload)
    row = [workload.name, f"{times.mean_s(PLAIN):.2f} s", with_error(times.noise())]
    row += [f"{times.ratio(peer).value:.3f}" for peer in PEERS]
    if not harness.builder.build(workload, CLANG_BOLT).rewritten:
        row[-1] += " (cannot instrument)"
    for entrant in _entrants(harness):
        row += [f"{times.ratio(entrant).value:.3f}", with_error(times.ratio(CLANG_BOLT, entrant))]
    return row


def _mean_row(results: list[Times], entrants: list[Recipe]) -> list[str]:
    def mean(above: Recipe, below: Recipe = PLAIN) -> float:
        return mean_of([times.ratio(above, below) for times in results])

    row = ["geometric mean", "", f"{mean_of([times.noise() for times in results]):.3f}"]
    row += [f"{mean(peer):.3f}" for peer in PEERS]
    for entrant in entrants:
        row += [f"{mean(entrant):.3f}", f"{mean(CLANG_BOLT, entrant):.3f}"]
    return row
