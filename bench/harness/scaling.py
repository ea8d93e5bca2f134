"""Runs a feature at a tenth of its usual size, at that size and at ten times it."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bench.harness.lab import Lab
from bench.harness.process import Run
from bench.harness.rows import at_most

ROUNDS = 3
MOST_GROWTH = 1.3

# Does the work once, and fails unless all of it was done.
Attempt = Callable[[], Run]


@dataclass(frozen=True)
class Feature:
    """`prepare` makes the input for a size, which is not timed."""

    name: str
    usual: int
    prepare: Callable[[Lab, int], Attempt]
    unit: str = "jobs"


def _measure(lab: Lab, feature: Feature) -> None:
    sizes = (feature.usual // 10, feature.usual, feature.usual * 10)
    small, usual, tenfold = (feature.prepare(lab, size) for size in sizes)
    # A short run is the noisier, so there is one on each side of every long one.
    runs: dict[Attempt, list[Run]] = {small: [], usual: [], tenfold: []}
    for attempt in [usual, *[small, tenfold, usual] * ROUNDS]:
        runs[attempt].append(attempt())
    seconds = {size: statistics.median(run.seconds for run in runs[size]) for size in runs}
    peak_mb = {size: statistics.median(run.peak_mb for run in runs[size]) for size in runs}

    lab.row("usual size", feature.usual, feature.unit)
    for measure, size in (("a tenth", small), ("usual", usual), ("tenfold", tenfold)):
        lab.row(measure, 1000 * seconds[size], "ms")
    lab.row("tenfold memory", peak_mb[tenfold], "MB")
    growth = at_most(MOST_GROWTH)
    lab.row("time a job / usual", seconds[tenfold] / seconds[usual] / 10, "x", growth)
    lab.row("memory / usual", peak_mb[tenfold] / peak_mb[usual], "x", growth)


def scale(lab: Lab, features: Iterable[Feature]) -> None:
    for feature in features:
        with lab.trial(feature.name):
            _measure(lab, feature)
