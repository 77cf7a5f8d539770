"""What -fcobra-adaptive costs a program that is never re-linked."""

from figures import table, with_error
from harness import Harness
from kit import Workload
from recipes import COBRA_ADAPTIVE, PLAIN
from workloads import REAL_PROGRAMS


def request(harness: Harness) -> None:
    for workload in harness.chosen(REAL_PROGRAMS):
        harness.want_times(workload, [COBRA_ADAPTIVE])


def _row(harness: Harness, workload: Workload) -> list[str]:
    times = harness.times(workload)
    plain, adaptive = (harness.builder.build(workload, each) for each in (PLAIN, COBRA_ADAPTIVE))
    plain_text, text = (harness.toolchain.text_size(each.sample()) for each in (plain, adaptive))
    return [
        workload.name,
        with_error(times.noise()),
        with_error(times.ratio(COBRA_ADAPTIVE)),
        f"{text / plain_text:.2f}",
        f"{adaptive.compile_s() / plain.compile_s():.2f}",
    ]


def render(harness: Harness) -> str:
    return table(
        "Adaptive but idle",
        "Built with `-fcobra-adaptive`, over `-O2`.",
        ["Program", "A/A", "CPU time", "Text", "Compile time"],
        [_row(harness, workload) for workload in harness.chosen(REAL_PROGRAMS)],
    )
