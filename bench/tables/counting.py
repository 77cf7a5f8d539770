"""What counting every path costs, beside clang's counting of edges."""

from contest import Contest
from harness import Harness
from recipes import CLANG_GENERATE, COBRA_GENERATE


def _contest(harness: Harness) -> Contest:
    return Contest(
        "Counting",
        "CPU time of `-fprofile-generate` and `-fcobra-generate`, over plain `-O2`.",
        CLANG_GENERATE,
        [COBRA_GENERATE, *harness.generate_variants],
    )


def request(harness: Harness) -> None:
    _contest(harness).request(harness)


def render(harness: Harness) -> str:
    return _contest(harness).render(harness)
