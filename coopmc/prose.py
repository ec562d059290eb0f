"""Figures and lists as people read them."""

from collections.abc import Iterable
from typing import Any


def shown(value: Any) -> str:
    """Four figures, or a whole number if it is large; a dash for None."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def listed(items: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final


def spanned(values: Iterable[float], style: str) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(style.format(end) for end in (ordered[0], ordered[-1])))
