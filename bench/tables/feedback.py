"""What a profile gains, beside clang's PGO."""

from contest import Contest
from figures import at_least
from harness import Harness
from recipes import CLANG_USE, COBRA_USE
from workloads import FEEDBACK_PROGRAMS


def _contest(harness: Harness) -> Contest:
    return Contest(
        "Feedback",
        "CPU time of `-fprofile-use` and `-fcobra-use`, over plain `-O2`. In clang / COBRA, more\n"
        "than 1 means that COBRA's build is the faster.",
        CLANG_USE,
        [COBRA_USE, *harness.use_variants],
        each=at_least(0.99),
        mean=at_least(1.05),
        workloads=FEEDBACK_PROGRAMS,
    )


def request(harness: Harness) -> None:
    _contest(harness).request(harness)


def render(harness: Harness) -> str:
    return _contest(harness).render(harness)
