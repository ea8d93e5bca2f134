"""Ten minutes of everything going wrong at once. It runs only when named."""

import json
import random
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench.harness.clients import UNBINDING, ratelim
from bench.harness.lab import Lab
from bench.harness.process import Argument, Process, require, wait_until
from bench.harness.redis import Redis
from bench.harness.registry import on_request
from bench.harness.rows import at_most, exactly
from bench.harness.servers import Referee

SECONDS = 600
RATE = 30
# More than a fair share of four, so that every worker is busy to the end.
JOBS_EACH = RATE * SECONDS // 3
KILL_EVERY_S = 7
LOSS_EVERY_S = 22
SERVER_HABITS = {
    "": 900,
    "delay=700": 30,
    "repeat=20000": 5,
    "status=502&then": 20,
    "drop&then": 20,
    "half&then": 20,
    "status=429&header=Retry-After:1&then": 0.3,
}


class Worker:
    """One list, with its journal and its file of results."""

    def __init__(
        self, lab: Lab, urls: list[str], limit: Sequence[Argument], command: Sequence[str] = ()
    ) -> None:
        folder = lab.new_folder()
        self._lab = lab
        self._limit = limit
        self._results = folder / "results"
        kept: list[Argument] = ["--journal", folder / "journal", "--json", "-o", self._results]
        self._arguments = [*kept, lab.write(urls), *command]
        self._process = self._start(limit)
        self.memory_kib: list[int] = []
        self.descriptors: list[int] = []

    def _start(self, limit: Sequence[Argument]) -> Process:
        return self._lab.serve(self._lab.program, *limit, *self._arguments)

    def _require_running(self) -> None:
        status = self._process.child.poll()
        require(status is None, f"a run exited {status}: {self._process.stderr.read_text()[-400:]}")

    def sample(self) -> None:
        self._require_running()
        proc = Path(f"/proc/{self._process.child.pid}")
        self.memory_kib.append(int((proc / "status").read_text().split("RssAnon:")[1].split()[0]))
        self.descriptors.append(len(list((proc / "fd").iterdir())))

    def kill_and_resume(self) -> None:
        self._require_running()
        self._process.kill()
        self._process = self._start(self._limit)

    def stop(self) -> None:
        self._require_running()
        self._process.child.terminate()
        wait_until("a run to stop", lambda: self._process.child.poll() is not None)

    def finish(self) -> Counter[int]:
        """Run what is left at full speed, and count each job's results."""
        ratelim(self._lab, *UNBINDING, *self._arguments).wait()
        records = map(json.loads, self._results.read_text().splitlines())
        return Counter(each["seq"] for each in records)


class Crew:
    """Four workers share one limit at one server. Two are watched, and two are killed."""

    def __init__(self, lab: Lab, dice: random.Random, *store: Argument) -> None:
        self._lab = lab
        self.referee = Referee(lab, "--lifetime", 2 * SECONDS)
        limit = ("--id", "soak", "--rate", f"{RATE}/s", *store)
        lists = [self._flaky_urls(dice, name) for name in ("steady", "a", "b")]
        sound = [f"{self.referee.url}/curl/{number}" for number in range(JOBS_EACH)]
        curl = ("--idempotent", "--no-builtin-curl", "--", "curl", "-fsS")
        self.watched = [Worker(lab, lists[0], limit), Worker(lab, sound, limit, curl)]
        self.victims = [Worker(lab, urls, limit) for urls in lists[1:]]

    def _flaky_urls(self, dice: random.Random, name: str) -> list[str]:
        habits = dice.choices(list(SERVER_HABITS), list(SERVER_HABITS.values()), k=JOBS_EACH)
        return [f"{self.referee.url}/{name}/{n}?{habit}" for n, habit in enumerate(habits)]

    def stop(self) -> None:
        for worker in self.watched + self.victims:
            worker.stop()

    def judge(self) -> None:
        lab = self._lab
        lab.row("requests", self.referee.tally().requests)
        lab.row("fullest window", self.referee.fullest(), target=at_most(RATE))
        memory = max(growth(worker.memory_kib) for worker in self.watched)
        lab.row("memory growth", memory / 1024, "MiB", at_most(2))
        descriptors = max(growth(worker.descriptors) for worker in self.watched)
        lab.row("descriptor growth", descriptors, target=at_most(RATE))
        counts = [worker.finish() for worker in self.watched + self.victims]
        lost = sum(seq not in each for each in counts for seq in range(1, JOBS_EACH + 1))
        lab.row("jobs with no result", lost, target=exactly(0))
        doubled = sum(count > 1 for each in counts for count in each.values())
        lab.row("jobs with several", doubled, target=exactly(0))


def growth(samples: list[int]) -> int:
    """From the peak of the second fifth, when all is warm, to the peak of the last."""
    fifth = len(samples) // 5
    return max(samples[-fifth:]) - max(samples[fifth : 2 * fifth])


@on_request
def soak(lab: Lab) -> None:
    """Eight processes, a flaky server, Redis restarts, flushes and kills, for ten minutes"""
    dice = random.Random(1)
    redis = Redis(lab)
    crews = {
        "Redis": Crew(lab, dice, "--redis", redis.url),
        "SQLite": Crew(lab, dice, "--state-dir", lab.new_folder()),
    }
    for second in range(1, SECONDS):
        time.sleep(dice.uniform(0.5, 1.5))
        for crew in crews.values():
            for worker in crew.watched:
                worker.sample()
            # A process that starts as Redis loses its state has seen none of it.
            if second % KILL_EVERY_S == 0 or second % LOSS_EVERY_S == 0:
                dice.choice(crew.victims).kill_and_resume()
        if second % LOSS_EVERY_S == 0:
            dice.choice([redis.restart_empty, redis.flush])()
    for crew in crews.values():
        crew.stop()
    for store, crew in crews.items():
        with lab.trial(f"ratelim, {store}"):
            crew.judge()
