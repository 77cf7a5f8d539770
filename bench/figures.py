"""Figures as Markdown."""

import math
from collections.abc import Sequence
from statistics import geometric_mean

from harness import Ratio


def with_error(ratio: Ratio) -> str:
    return f"{ratio.value:.3f}" + ("" if math.isnan(ratio.error) else f" ±{ratio.error:.3f}")


def mean_of(ratios: Sequence[Ratio]) -> float:
    return geometric_mean(ratio.value for ratio in ratios)


def table(title: str, caption: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A section with one table, aligned to be read in a terminal too. Empty if it has no rows."""
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |"
        for row in [header, ["-" * width for width in widths], *rows]
    ]
    return "\n".join([f"## {title}", "", caption, "", *lines, "", ""])
