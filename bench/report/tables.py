"""A benchmark's rows as one Markdown table: a line for each subject, a column for each measure."""

from collections.abc import Iterable, Sequence

from bench.harness.rows import Row

SIGNS = {"<": "<", "<=": "≤", "=": "=", ">=": "≥"}


def _number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if value >= 1000 or round(value) == 1000 else f"{value:.{digits}g}"


def _quantity(digits: str, unit: str) -> str:
    return digits + {"": "", "%": "%", "x": "×", "/s": "/s"}.get(unit, f" {unit}")


def _target(row: Row) -> str:
    if not row.target:
        return ""
    return f" ({SIGNS[row.target.relation]} {_quantity(_number(row.target.bound), row.unit)})"


def _cell(row: Row | None, shows_target: bool) -> str:
    if row is None or row.value is None:
        return ""
    missed = row.verdict == "MISSED"
    # With a digit more, a near miss does not round to its target.
    figure = _quantity(_number(row.value, 4 if missed else 3), row.unit)
    return (f"**{figure}**" if missed else figure) + (_target(row) if shows_target else "")


def _outcome(rows: Sequence[Row]) -> str:
    verdicts = {row.verdict for row in rows}
    if "FAILED" in verdicts:
        return "**failed**"
    if "MISSED" in verdicts:
        return "**missed**"
    return "met" if "met" in verdicts else ""


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def table(rows: Sequence[Row]) -> str:
    """A target stands in its column's heading, unless it differs from line to line."""
    targets: dict[str, set[str]] = {}
    subjects: dict[str, list[Row]] = {}
    for row in rows:
        subjects.setdefault(row.subject, []).append(row)
        if row.value is not None:
            targets.setdefault(row.measure, set()).update([_target(row)] if row.target else [])

    headings = [name + "".join(found if len(found) == 1 else ()) for name, found in targets.items()]
    lines = [_line(["", *headings, "result"]), _line(["---", *["--:"] * len(headings), "---"])]
    for subject, own in subjects.items():
        figures = {row.measure: row for row in own}
        cells = [_cell(figures.get(name), len(found) > 1) for name, found in targets.items()]
        lines.append(_line([subject, *cells, _outcome(own)]))
    return "\n".join(lines)
