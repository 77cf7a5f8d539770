"""Figures as Markdown, each beside its target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from harness import Ratio


@dataclass(frozen=True)
class Target:
    limit: float
    is_ceiling: bool
    unit: str = ""
    digits: int = 3

    def judge(self, value: float, shown: str = "") -> str:
        """The figure, or `shown` in its place, with the target and whether it is met."""
        met = value <= self.limit if self.is_ceiling else value >= self.limit
        figure = shown or f"{value:.{self.digits}f}{self.unit}"
        sign = "≤" if self.is_ceiling else "≥"
        return f"{figure} ({sign} {self.limit:g}{self.unit}: {'met' if met else 'MISSED'})"

    def judge_ratio(self, ratio: Ratio) -> str:
        return self.judge(ratio.value, with_error(ratio))


def at_most(limit: float, unit: str = "", digits: int = 3) -> Target:
    return Target(limit, True, unit, digits)


def at_least(limit: float, unit: str = "", digits: int = 3) -> Target:
    return Target(limit, False, unit, digits)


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
