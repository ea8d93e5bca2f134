"""Rewrites the figures in docs/performance.md, and the chart beside it."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from bench.harness.lab import ROOT
from bench.harness.registry import Benchmark
from bench.report import chart, results
from bench.report.results import Result
from bench.report.tables import table

PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/quota.svg"
CHARTED = "window"
BEGIN = "<!-- begin figures: ./dev bench --publish rewrites this part -->"
END = "<!-- end figures -->"


def _summary(found: Sequence[Result], absent: Sequence[str]) -> Iterator[str]:
    dates = sorted(result.date for result in found)
    when = f"on {dates[0]}" if dates[0] == dates[-1] else f"from {dates[0]} to {dates[-1]}"
    machines = "; and ".join(dict.fromkeys(result.machine for result in found))
    verdicts = Counter(row.verdict for result in found for row in result.rows)
    yield f"Measured {when}. Machine: {machines}."
    yield f"Targets met: {verdicts['met']} of {verdicts['met'] + verdicts['MISSED']}."
    for label, verdict in (("Missed in", "MISSED"), ("A run failed in", "FAILED")):
        names = [each.name for each in found if any(row.verdict == verdict for row in each.rows)]
        if names:
            yield f"{label}: {', '.join(f'[{name}](#{name})' for name in names)}."
    if absent:
        yield f"Not measured: {', '.join(absent)}."


def publish(benchmarks: Sequence[Benchmark]) -> None:
    saved = {each.name: results.load(each) for each in benchmarks}
    charted = saved[CHARTED]
    if not charted:
        sys.exit(f"bench: the chart needs a saved result: run ./dev bench {CHARTED}")
    before, begin, rest = PAGE.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        sys.exit(f"bench: {PAGE} must have the lines {BEGIN} and {END}")

    found = [result for result in saved.values() if result]
    absent = [name for name, result in saved.items() if not result]
    parts = [
        "\n".join(_summary(found, absent)),
        f"![Quota used and requests refused at 10, 100 and 1000/s]({CHART.name})",
        *(f"### {each.name}\n\n{each.title}.\n\n{table(each.rows)}" for each in found),
    ]
    CHART.write_text(chart.draw(charted.rows))
    PAGE.write_text("\n\n".join([before + BEGIN, *parts, END + after]))
    print(f"wrote {PAGE.relative_to(ROOT)} and {CHART.relative_to(ROOT)}")
