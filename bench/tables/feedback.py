"""What a profile gains, beside clang's PGO, and what that costs in code and in compiling."""

from contest import Contest
from figures import at_least, at_most, table
from harness import Harness
from kit import Workload
from recipes import CLANG_USE, COBRA_USE, Recipe
from workloads import FEEDBACK_PROGRAMS

TEXT_SIZE = at_most(1.2, digits=2)
COMPILE_TIME = at_most(1.5, digits=2)


def _entrants(harness: Harness) -> list[Recipe]:
    return [COBRA_USE, *harness.use_variants]


def _contest(harness: Harness) -> Contest:
    return Contest(
        "Feedback",
        "CPU time of `-fprofile-use` and `-fcobra-use`, over plain `-O2`. In clang / COBRA, more\n"
        "than 1 means that COBRA's build is the faster.",
        CLANG_USE,
        _entrants(harness),
        each=at_least(0.99),
        mean=at_least(1.05),
        workloads=FEEDBACK_PROGRAMS,
    )


def request(harness: Harness) -> None:
    _contest(harness).request(harness)


def render(harness: Harness) -> str:
    titles = [f"{entrant.title} / clang" for entrant in _entrants(harness)]
    return _contest(harness).render(harness) + table(
        "Feedback's costs",
        "The linked program's machine code, and the CPU time of compiling every file. That time\n"
        "was recorded when each build was made, so the machine's drift is in it.",
        ["Program", "clang's text", *titles, "clang's compiling", *titles],
        [_costs_row(harness, workload) for workload in harness.chosen(FEEDBACK_PROGRAMS)],
    )


def _costs_row(harness: Harness, workload: Workload) -> list[str]:
    builds = [harness.builder.build(workload, each) for each in [CLANG_USE, *_entrants(harness)]]
    peer_size, *sizes = (harness.toolchain.text_size(build.sample()) for build in builds)
    peer_s, *seconds = (build.compile_s() for build in builds)
    return [
        workload.name,
        f"{peer_size / 1000:.0f} kB",
        *(TEXT_SIZE.judge(size / peer_size) for size in sizes),
        f"{peer_s:.1f} s",
        *(COMPILE_TIME.judge(each / peer_s) for each in seconds),
    ]
