"""COBRA with ThinLTO, beside the most that clang and BOLT make of a profile."""

from dataclasses import replace

from contest import Contest
from harness import Harness
from recipes import CLANG_BOLT, CLANG_CS_USE, CLANG_LTO, CLANG_USE, COBRA_LTO, THIN_LTO
from workloads import FEEDBACK_PROGRAMS


def _contest(harness: Harness) -> Contest:
    return Contest(
        "Stronger peers",
        "CPU time over plain `-O2`. The BOLT column is PGO with ThinLTO and then BOLT. lld and\n"
        "BOLT order hot code by the profile, so link order changes these builds little, and the\n"
        "errors leave out the effect of layout.",
        CLANG_BOLT,
        [COBRA_LTO, *(each.adding(each.title, *THIN_LTO) for each in harness.use_variants)],
        shows_speed_up=True,
        workloads=FEEDBACK_PROGRAMS,
        others=[replace(CLANG_USE, title="PGO"), CLANG_CS_USE, CLANG_LTO],
    )


def request(harness: Harness) -> None:
    _contest(harness).request(harness)


def render(harness: Harness) -> str:
    return _contest(harness).render(harness) + "".join(
        f"BOLT cannot instrument {workload.name}, so that program is measured without it.\n\n"
        for workload in harness.chosen(FEEDBACK_PROGRAMS)
        if not harness.builder.build(workload, CLANG_BOLT).rewritten
    )
