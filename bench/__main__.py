"""Run the chosen benchmarks, print their rows and save them."""

import argparse
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.harness.lab import BUILD, Lab
from bench.harness.registry import Benchmark, load_benchmarks
from bench.harness.rows import Row
from bench.report import page, results


def parse_arguments(benchmarks: list[Benchmark]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measure ratelim against its targets, beside its peers.",
        epilog="Rows are saved in build/bench/results/NAME.json. "
        "The exit status is 1 if a target is missed or a run fails.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a benchmark or an area")
    parser.add_argument("--list", action="store_true", help="show the areas and benchmarks")
    parser.add_argument(
        "--publish",
        action="store_true",
        help="run nothing: write the saved rows into docs/performance.md and docs/quota.svg",
    )
    parser.add_argument(
        "--ratelim", type=Path, default=BUILD / "ratelim", metavar="PATH", help="another build"
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if not any(name in (each.area, each.name) for each in benchmarks):
            parser.error(f"no benchmark is called {name}; --list shows the names")
    return arguments


def measure(benchmark: Benchmark, program: Path) -> list[Row]:
    print(f"\n{benchmark.name}: {benchmark.title}", flush=True)
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="ratelim-bench-") as folder:
        lab = Lab(Path(folder), program)
        with lab.trial("ratelim"):
            benchmark.body(lab)
    print(f"  ({time.monotonic() - started:.0f} s)")
    return lab.rows


def main() -> int:
    benchmarks = load_benchmarks()
    arguments = parse_arguments(benchmarks)
    names = set(arguments.names)
    if names:
        chosen = [each for each in benchmarks if names & {each.area, each.name}]
    else:
        chosen = [each for each in benchmarks if each.by_default or arguments.list]
    if arguments.list:
        for each in chosen:
            print(f"{each.area:<10} {each.name:<18} {each.title}")
        return 0
    if arguments.publish:
        page.publish(benchmarks)
        return 0

    # Unwind as for Ctrl-C, so that the servers are stopped.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    started = time.monotonic()
    verdicts: Counter[str | None] = Counter()
    for each in chosen:
        rows = measure(each, arguments.ratelim.resolve())
        results.save(each, rows)
        verdicts.update(row.verdict for row in rows)
    met, missed, failed = verdicts["met"], verdicts["MISSED"], verdicts["FAILED"]
    print(f"\n{met} met, {missed} missed, {failed} failed, in {time.monotonic() - started:.0f} s")
    return 1 if missed or failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
