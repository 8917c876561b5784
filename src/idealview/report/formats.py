"""How templates print numbers and lists."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from jinja2.runtime import LoopContext

from idealview.plot.labels import percent, scientific
from idealview.prose import listing


def three_digits(value: float) -> str:
    """Plain, or with a power of ten where that is shorter: 0.02 and 3×10⁻⁵."""
    value = float(f"{value:.3g}")
    return f"{value:g}" if value == 0 or 1e-3 <= abs(value) < 1e5 else scientific(value)


def p_value(value: float) -> str:
    return "" if pd.isna(value) else "< 0.001" if value < 0.001 else f"{value:.2g}"


def cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}"
    return str(value)


def comma_or_and(loop: LoopContext) -> str:
    """What follows an item in a loop that writes "a, b and c"."""
    return {0: "", 1: " and"}.get(loop.revindex0, ",")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


FILTERS: dict[str, Callable[..., Any]] = {
    "cell": cell,
    "counted": counted,
    "listing": listing,
    "number": lambda value, spec="g": format(value, spec),
    "p_value": p_value,
    "percent": lambda proportion: "" if pd.isna(proportion) else percent(proportion),
    "three_digits": three_digits,
    "thousands": "{:,.0f}".format,
    "two_digits": "{:.2g}".format,
    "written_by": lambda items, macro: [macro(item) for item in items],
    "words": lambda name: name.replace("_", " "),
}
