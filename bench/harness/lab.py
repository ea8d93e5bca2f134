"""One benchmark's workplace: a scratch folder, the processes it started and the rows it made."""

import itertools
import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bench.harness.process import Argument, Client, Failure, Process, Run
from bench.harness.rows import Row, Target

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

Entrants = Mapping[str, Callable[[], Client]]


class Lab:
    def __init__(self, folder: Path, program: Path) -> None:
        self.program = program
        self.rows: list[Row] = []
        # No proxy, configuration or state of the user's may reach what is measured.
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "LC_ALL": "C.UTF-8",
            "NODE_PATH": str(BUILD / "bench/peers/node_modules"),
        }
        self._folder = folder
        self._numbers = itertools.count(1)
        self._processes: list[Process] = []
        self._subject = ""

    def new_folder(self) -> Path:
        folder = self._folder / str(next(self._numbers))
        folder.mkdir()
        return folder

    def write(self, lines: Iterable[str], name: str = "list") -> Path:
        path = self.new_folder() / name
        with path.open("w") as file:
            file.writelines(f"{line}\n" for line in lines)
        return path

    def serve(self, *command: Argument) -> Process:
        """Start a server, which lives until the end of the trial."""
        process = Process(command, self.new_folder(), self.env, None)
        self._processes.append(process)
        return process

    def start(self, *command: Argument, stdin: Path | None = None) -> Client:
        client = Client(command, self.new_folder(), self.env, stdin)
        self._processes.append(client)
        return client

    @contextmanager
    def trial(self, subject: str) -> Iterator[None]:
        """Label the rows made inside, and stop what was started there.

        A failure ends only this trial, and becomes a row.
        """
        outer_subject, outer_processes = self._subject, self._processes
        self._subject, self._processes = subject, []
        try:
            yield
        except Failure as failure:
            self._add(Row(subject, str(failure), verdict="FAILED"))
        finally:
            for process in reversed(self._processes):
                process.kill()
            self._subject, self._processes = outer_subject, outer_processes

    def row(self, measure: str, value: float, unit: str = "", target: Target | None = None) -> None:
        verdict = target.judge(value) if target else None
        self._add(Row(self._subject, measure, value, unit, target, verdict))

    def race(
        self, entrants: Entrants, check: Callable[[Run], object], rounds: int = 5
    ) -> dict[str, float]:
        """Each entrant's median seconds. They take turns, since a machine's speed drifts.

        `check` must fail for a run that left work undone.
        """
        laps: dict[str, list[float]] = {name: [] for name in entrants}
        for _ in range(rounds):
            for name, start in entrants.items():
                run = start().wait()
                check(run)
                laps[name].append(run.seconds)
        medians = {name: statistics.median(seconds) for name, seconds in laps.items()}
        for name, seconds in medians.items():
            self._add(Row(name, "time", seconds, "s"))
        return medians

    def compare(
        self, seconds: Mapping[str, float], subject: str, peer: str, target: Target | None = None
    ) -> None:
        with self.trial(subject):
            self.row(f"time / {peer}", seconds[subject] / seconds[peer], "x", target)

    def _add(self, row: Row) -> None:
        self.rows.append(row)
        print(row, flush=True)
