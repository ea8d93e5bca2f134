"""Figures, and the targets that they are held to."""

import operator
from dataclasses import dataclass
from typing import Literal

Relation = Literal["<", "<=", "=", ">="]
Verdict = Literal["met", "MISSED", "FAILED"]

_COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge}


@dataclass(frozen=True)
class Target:
    relation: Relation
    bound: float

    def judge(self, value: float) -> Verdict:
        return "met" if _COMPARISONS[self.relation](value, self.bound) else "MISSED"


def under(bound: float) -> Target:
    return Target("<", bound)


def at_most(bound: float) -> Target:
    return Target("<=", bound)


def exactly(bound: float) -> Target:
    return Target("=", bound)


def at_least(bound: float) -> Target:
    return Target(">=", bound)


def _quantity(value: float, unit: str) -> str:
    digits = f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return f"{digits} {unit}".rstrip()


@dataclass(frozen=True)
class Row:
    """A peer's row has no target and no verdict. A FAILED row's `measure` gives the cause."""

    subject: str
    measure: str
    value: float | None = None
    unit: str = ""
    target: Target | None = None
    verdict: Verdict | None = None

    def __str__(self) -> str:
        if self.value is None:
            return f"  {self.subject:<38} {self.verdict}: {self.measure}"
        line = f"  {self.subject:<38} {self.measure:<28} {_quantity(self.value, self.unit):>12}"
        if self.target:
            target = f"{self.target.relation} {_quantity(self.target.bound, self.unit)}"
            line += f"  {target:<10} {self.verdict}"
        return line
