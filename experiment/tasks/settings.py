"""What a task reads of a protocol. It is stated here so that tasks need not import protocols."""

import typing


class _Keys(typing.Protocol):
    @property
    def left(self) -> str: ...
    @property
    def right(self) -> str: ...


class _Timing(typing.Protocol):
    @property
    def answer_limit_s(self) -> float: ...


class TaskSettings(typing.Protocol):
    @property
    def keys(self) -> _Keys: ...
    @property
    def timing(self) -> _Timing: ...
    @property
    def rating_points(self) -> int: ...


class Payoffs(typing.Protocol):
    @property
    def hit(self) -> float: ...
    @property
    def miss(self) -> float: ...
    @property
    def false_alarm(self) -> float: ...
    @property
    def correct_rejection(self) -> float: ...
