"""The rows of each benchmark's last run, in build/bench/results."""

import json
import os
import platform
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench.harness.lab import BUILD
from bench.harness.registry import Benchmark
from bench.harness.rows import Row, Target

FOLDER = BUILD / "bench/results"


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    date: str
    machine: str
    rows: list[Row]


def _machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    model = cpu.strip("\t :") or platform.machine()
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    kernel = ".".join(platform.release().split(".")[:2])
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model}, {memory_gib:.0f} GiB, {system}, Linux {kernel}"


def save(benchmark: Benchmark, rows: list[Row]) -> None:
    today = time.strftime("%Y-%m-%d", time.gmtime())
    result = Result(benchmark.name, benchmark.title, today, _machine(), rows)
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{benchmark.name}.json").write_text(json.dumps(asdict(result), indent=1) + "\n")


def _row(fields: dict[str, Any]) -> Row:
    fields["target"] = fields["target"] and Target(**fields["target"])
    return Row(**fields)


def load(benchmark: Benchmark) -> Result | None:
    """None if it has not been run."""
    path = FOLDER / f"{benchmark.name}.json"
    if not path.exists():
        return None
    fields = json.loads(path.read_text())
    return Result(**fields | {"rows": [_row(row) for row in fields["rows"]]})
