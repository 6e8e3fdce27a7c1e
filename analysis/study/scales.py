"""The rule that levels on different scales are never compared or averaged.

It covers absolute levels: thresholds, criterion levels and fixed signal levels. A difference in dB
on one scale is true whatever the scale, and so are d', c and the AUC.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from analysis.stats.result import OK
from analysis.study.trials import Trials

_MAX_NAMED = 3


@dataclass(frozen=True)
class LevelScale:
    """The scales that some levels lie on. There are none where the data do not say."""

    names: frozenset[str] = frozenset()

    @classmethod
    def of(cls, names: Iterable[str]) -> "LevelScale":
        return cls(frozenset(names))

    @property
    def is_common(self) -> bool:
        """Whether the levels may be compared and averaged."""
        return len(self.names) < 2

    @property
    def name(self) -> str | None:
        return next(iter(self.names), None) if self.is_common else None

    @property
    def status(self) -> str:
        """The status of any estimate that would compare or average the levels."""
        if self.is_common:
            return OK
        named = f" ({'; '.join(sorted(self.names))})" if len(self.names) <= _MAX_NAMED else ""
        return (
            f"The levels are on {len(self.names)} different scales{named}, so they are not "
            "compared or averaged."
        )


def scale_of_trials(trials: Trials) -> LevelScale:
    """Return the scale, or the mixture of scales, that these trials' levels lie on."""
    return LevelScale.of(set(trials.level_scale.tolist()) - {None})
