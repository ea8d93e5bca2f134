"""Seeded inputs of any length, as untidy as real ones. Job N of each has the number N."""

import csv
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bench.harness.lab import Lab

MB = 1_000_000
KEYS = 500
WORDS = ("report", "Zoë", "東京", "a,b", 'say "hi"', "100%", "x&y=z", "it's", "€5", "#1", "{}")

Record = dict[str, Any]
# Writes an input of so many jobs.
Source = Callable[[Lab, int], Path]


def records(count: int) -> Iterator[Record]:
    """A few names are long, and a few tenants have most of the jobs."""
    dice = random.Random(count)
    for number in range(count):
        words = min(int(dice.paretovariate(1.2)), 60)
        yield {
            "n": number,
            "name": " ".join(dice.choices(WORDS, k=words)),
            "tenant": f"t{int(KEYS ** dice.random())}",
            "rank": dice.randrange(-1000, 1000),
            "tokens": dice.randrange(1, 50),
        }


def url(base: str, record: Record) -> str:
    return f"{base}/{record['n']}?q={quote(record['name'])}"


def lines(line: Callable[[Record], str], end: str = "\n") -> Source:
    def write(lab: Lab, count: int) -> Path:
        path = lab.new_folder() / "list"
        path.write_text("".join(line(record) + end for record in records(count)))
        return path

    return write


def urls(base: str) -> Source:
    return lines(lambda record: url(base, record))


def json_lines(shape: Callable[[Record], Record] = dict) -> Source:
    return lines(lambda record: json.dumps(shape(record), ensure_ascii=False))


def table(name: str, delimiter: str, encoding: str) -> Source:
    """As a spreadsheet saves it: with CRLF, and quotes where they are needed."""

    def write(lab: Lab, count: int) -> Path:
        path = lab.new_folder() / name
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=delimiter)
            writer.writerow(next(records(1)))
            writer.writerows(record.values() for record in records(count))
        return path

    return write


def text_body(size: int) -> bytes:
    """`size` bytes of UTF-8 lines."""
    block = "".join(f"{record['name']}\n" for record in records(5000)).encode()
    whole, rest = divmod(size - 1, len(block))
    return block * whole + b"." * rest + b"\n"
