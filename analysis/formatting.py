"""Numbers and names as a reader sees them, in the report and on the terminal."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis import stats

MISSING = "–"
Ends = Sequence[float | None] | None
"""An interval, where there is one."""

# What XML 1.0 or HTML forbids: control characters but tab and line breaks, halves of surrogate
# pairs (which stand for a file name's undecodable bytes), and two non-characters.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""Spell out forbidden characters, as in \x01, so that names that differ in one stay apart."""
    return _FORBIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)


def fixed(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}".replace("-", "−")


def digits_for(level: float | None) -> int:
    """Decimals for three significant figures, since a table's levels may be in any unit."""
    return min(6, max(0, 2 - math.floor(math.log10(abs(level))))) if level else 1


def compact(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.6g}".replace("-", "−")


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{fixed(100 * share, 0)}%"


def span(interval: Ends, digits: int = 2) -> str:
    if interval is None:
        return MISSING
    return " to ".join("∞" if end is None else fixed(end, digits) for end in interval)


def bracketed(value: float | None, interval: Ends, digits: int = 2) -> str:
    return fixed(value, digits) + (f" ({span(interval, digits)})" if interval else "")


def stated(value: float | None, interval: Ends, digits: int = 2, unit: str = "") -> str:
    """For a sentence, which must say what the interval is."""
    return fixed(value, digits) + unit + (f" (95% CI {span(interval, digits)})" if interval else "")


def mean_text(mean: "stats.GroupMean | None", digits: int = 2) -> str:
    return MISSING if mean is None else bracketed(mean.mean, mean.mean_ci, digits)


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else fixed(p, 3)


def p_text(p: float | None) -> str:
    return f"p {p_value(p)}" if p_value(p).startswith("<") else f"p = {p_value(p)}"


def f_text(
    f: float | None, df1: float | None, df2: float | None, epsilon: float | None, p: float | None
) -> str:
    df = (fixed((epsilon or 1) * (each or 0), 1).removesuffix(".0") for each in (df1, df2))
    return f"F({', '.join(df)}) = {fixed(f)}, {p_text(p)}"


def anova_text(anova: "stats.RepeatedAnova") -> str:
    return f_text(anova.f, anova.df_effect, anova.df_error, anova.epsilon, anova.p)
