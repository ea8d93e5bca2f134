"""Processes that a benchmark starts, and what they did."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Argument = str | int | float | Path

TIME_LIMIT_S = 300
PATIENCE_S = 20


class Failure(Exception):
    """A run did not do its work, so its figures would mean nothing."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.02)


class Process:
    """Runs in `folder`, in a process group of its own, with its output in files there."""

    def __init__(
        self, command: Sequence[Argument], folder: Path, env: Mapping[str, str], stdin: Path | None
    ) -> None:
        self.folder = folder
        self.stdout = folder / "stdout"
        self.stderr = folder / "stderr"
        with (
            open(stdin or os.devnull, "rb") as source,
            self.stdout.open("wb") as stdout,
            self.stderr.open("wb") as stderr,
        ):
            self.started = time.monotonic()
            self.child = subprocess.Popen(
                [str(word) for word in command],
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=env,
                start_new_session=True,
            )

    def kill(self) -> None:
        if self.child.returncode is None:
            os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()


@dataclass(frozen=True)
class Run:
    """A client that has ended. `cpu_s` and `wakeups` include its children."""

    name: str
    status: int
    seconds: float
    cpu_s: float
    peak_mb: float
    wakeups: int
    stdout: Path
    stderr: Path

    @property
    def folder(self) -> Path:
        """Where it ran."""
        return self.stdout.parent

    def lines(self) -> list[str]:
        return self.stdout.read_text().splitlines()

    def printed(self, count: int) -> "Run":
        """Check that there is a line of output for each of `count` jobs."""
        found = self.stdout.read_bytes().count(b"\n")
        require(found == count, f"{self.name} printed {found} lines, not {count}")
        return self

    def jobs_ok(self) -> int:
        """From ratelim's stats."""
        last_line = self.stderr.read_text().rstrip().rpartition("\n")[2]
        require(last_line.startswith("{"), f"{self.name} ended without stats: {last_line}")
        return int(json.loads(last_line)["jobs"]["ok"])


class Client(Process):
    """A process that is measured, and that ends by itself or at the time limit."""

    def __init__(
        self, command: Sequence[Argument], folder: Path, env: Mapping[str, str], stdin: Path | None
    ) -> None:
        self.name = Path(str(command[0])).name
        # A child of Python would inherit Python's peak memory; a child of time(1) starts small.
        measure = ["time", "--quiet", "--output=usage", "--format=%U %S %M %w"]
        limit = ["timeout", "--signal=KILL", str(TIME_LIMIT_S)]
        super().__init__([*limit, *measure, *command], folder, env, stdin)

    def wait(self, statuses: Sequence[int] = (0,)) -> Run:
        """Fails unless the exit status is one of `statuses`."""
        status = self.child.wait()
        seconds = time.monotonic() - self.started
        require(status != -signal.SIGKILL, f"{self.name} was killed after {seconds:.0f} s")
        if status not in statuses:
            said = self.stderr.read_text(errors="replace").strip()
            raise Failure(f"{self.name} exited {status}: {said[:400]}")
        user, system, peak_kib, wakeups = (self.folder / "usage").read_text().split()
        cpu_s = float(user) + float(system)
        peak_mb = int(peak_kib) * 1024 / 1e6
        return Run(
            self.name, status, seconds, cpu_s, peak_mb, int(wakeups), self.stdout, self.stderr
        )
