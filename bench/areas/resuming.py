"""The journal and --save."""

import json
import random
import time
from collections import Counter
from pathlib import Path

from bench.harness.clients import UNBINDING, curl, ratelim
from bench.harness.lab import Lab
from bench.harness.process import Client, Run, require
from bench.harness.registry import benchmark
from bench.harness.rows import at_least, at_most, exactly, under
from bench.harness.servers import Nginx, Referee

JOBS = 8
LISTS = 10
KILLS_A_LIST = 20
MILLION = 1_000_000


def uneven_urls(referee: Referee, dice: random.Random) -> list[str]:
    """Enough to outlast the kills. Replies overtake each other, and a few spool to disk."""
    return [
        f"{referee.url}/{number}?delay={dice.randrange(12)}"
        f"&repeat={60_000 if dice.random() < 0.01 else dice.randrange(1, 99)}"
        for number in range(KILLS_A_LIST * 80)
    ]


def kill_and_resume(lab: Lab, seed: int) -> Counter[str]:
    dice = random.Random(seed)
    referee = Referee(lab)
    urls = uneven_urls(referee, dice)
    listed = lab.write(urls)
    whole = ratelim(lab, *UNBINDING, "-k", listed).wait().stdout.read_bytes()

    keeps_order = seed % 2 == 0
    folder = lab.new_folder()
    output = folder / "all"
    options = ["--journal", str(folder / "journal"), "-o", str(output), "-j", str(JOBS)]
    options += ["-k"] if keeps_order else []
    counts: Counter[str] = Counter()
    for _ in range(KILLS_A_LIST):
        run = lab.serve(lab.program, *UNBINDING, *options, listed)
        time.sleep(dice.uniform(0, 0.06))
        require(run.child.poll() is None, f"seed {seed}: a run ended before its kill")
        run.kill()
        counts["kills"] += 1
    ratelim(lab, *UNBINDING, *options, listed).wait()

    resumed = output.read_bytes()
    wanted, found = Counter(whole.splitlines()), Counter(resumed.splitlines())
    counts["lost"] = sum((wanted - found).values())
    counts["doubled"] = sum((found - wanted).values())
    counts["unlike"] = int(keeps_order and resumed != whole)
    counts["repeats"] = referee.tally().requests - 2 * len(urls)
    return counts


@benchmark
def kills(lab: Lab) -> None:
    """200 SIGKILLs at seeded random moments under --journal -o, half of them with -k"""
    total: Counter[str] = Counter()
    worst = 0.0
    for seed in range(LISTS):
        with lab.trial(f"seed {seed}"):
            counts = kill_and_resume(lab, seed)
            total.update(counts)
            worst = max(worst, counts["repeats"] / counts["kills"])
    lab.row("kills", total["kills"], target=at_least(200))
    lab.row("lines lost", total["lost"], target=exactly(0))
    lab.row("lines doubled", total["doubled"], target=exactly(0))
    lab.row("-k files unlike unbroken", total["unlike"], target=exactly(0))
    lab.row("repeats a kill, worst list", worst, target=at_most(2 * JOBS))


@benchmark
def journal_cost(lab: Lab) -> None:
    """100,000 GETs to a file, with and without --journal"""
    count = 100_000
    options = (*UNBINDING, "-o", "all", lab.write(Nginx(lab).static_urls(count)))

    def check(run: Run) -> None:
        lines = (run.folder / "all").read_bytes().count(b"\n")
        require(lines == count, f"the file has {lines} lines, not {count}")

    entrants = {
        "--journal": lambda: ratelim(lab, "--journal", "journal", *options),
        "no journal": lambda: ratelim(lab, *options),
    }
    lab.compare(lab.race(entrants, check, rounds=3), "--journal", "no journal", at_most(1.5))


def resume_finished(lab: Lab, nginx: Nginx, journal: Path, count: int) -> Run:
    options = (*UNBINDING, "--journal", journal, lab.write(nginx.static_urls(count)))
    ratelim(lab, "-o", "all", *options).wait()
    run = ratelim(lab, *options).wait().printed(0)
    skipped = json.loads(run.stderr.read_text().splitlines()[-1])["jobs"]["skipped"]
    require(skipped == count, f"ratelim skipped {skipped} jobs, not {count}")
    return run


def finished_joblog(lab: Lab, urls: list[str]) -> Path:
    heading = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"
    rows = (f"{seq}\t:\t1.0\t0.0\t0\t0\t0\t0\techo {url}" for seq, url in enumerate(urls, 1))
    return lab.write([heading, *rows], "joblog")


@benchmark
def resume_million(lab: Lab) -> None:
    """Resuming a finished list of a million URLs; GNU parallel skips a tenth as many"""
    nginx = Nginx(lab)
    journal = lab.new_folder() / "journal"
    half = resume_finished(lab, nginx, journal, MILLION // 2)
    whole = resume_finished(lab, nginx, journal, MILLION)
    lab.row("time", whole.seconds, "s")
    lab.row("peak memory", whole.peak_mb, "MB")
    lab.row("memory / half the size", whole.peak_mb / half.peak_mb, "x", at_most(1.1))
    with lab.trial("parallel --resume"):
        urls = nginx.static_urls(MILLION // 10)
        command = ("parallel", "--resume", "--joblog", finished_joblog(lab, urls), "echo")
        peer = lab.start(*command, stdin=lab.write(urls)).wait().printed(0)
        lab.row("time", peer.seconds, "s")
        lab.row("time a job / ratelim", 10 * peer.seconds / whole.seconds, "x", at_least(10))


@benchmark
def save_files(lab: Lab) -> None:
    """10,000 small files, each saved under its own name, 50 at a time"""
    urls = Nginx(lab).static_urls(10_000)
    listed = lab.write(urls)

    def aria2() -> Client:
        return lab.start("aria2c", "--quiet", "-j", 50, "--dir", "got", "--input-file", listed)

    def check(run: Run) -> None:
        files = [file.read_text() for file in (run.folder / "got").iterdir()]
        require(files == ["ok\n"] * len(urls), f"{run.name} did not save every file")

    folder = ("--remote-name-all", "--create-dirs", "--output-dir", "got")
    entrants = {
        "ratelim": lambda: ratelim(lab, *UNBINDING, "-j", 50, "--save", "got/{name}", listed),
        "curl --parallel": lambda: curl(lab, urls, "--fail", "-Z", "--parallel-max", 50, *folder),
    }
    seconds = lab.race(entrants, check) | lab.race({"aria2c": aria2}, check, rounds=1)
    for peer in ("aria2c", "curl --parallel"):
        lab.compare(seconds, "ratelim", peer, under(1))
