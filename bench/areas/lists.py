"""Long lists, tables and many keys."""

import json
import random
import time

from bench.harness.clients import UNBINDING, WORK_LEFT, curl, ratelim
from bench.harness.lab import Lab
from bench.harness.process import Run, require
from bench.harness.registry import benchmark
from bench.harness.rows import at_most, under
from bench.harness.servers import Nginx, Referee, numbered

MILLION = 1_000_000


@benchmark
def busy_host(lab: Lab) -> None:
    """--per-host at 5/s: 100,000 URLs of one host, then five each of three others"""
    referee = Referee(lab)
    busy, *others = (f"{name}.localhost" for name in ("busy", "a", "b", "c"))
    urls = numbered(referee.host_url(busy), 100_000)
    for host in others:
        urls += numbered(referee.host_url(host), 5)
    listed = lab.write(urls)
    started = time.time()
    run = ratelim(lab, "--per-host", "--rate", "5/s", "--run-for", "4s", listed).wait([WORK_LEFT])
    run.printed(referee.tally().requests)
    tallies = [referee.tally(host) for host in others]
    require(all(tally.requests == 5 for tally in tallies), "the three were not done after 4 s")
    done = max(tally.last_ms for tally in tallies) / 1000
    lab.row("the three are done after", done - started, "s", at_most(3))
    fullest = max(referee.fullest(host) for host in (busy, *others))
    lab.row("fullest window of a host", fullest, target=at_most(5))


@benchmark
def million_urls(lab: Lab) -> None:
    """A million URLs from nginx, as a plain list and as a CSV table with --url"""
    nginx = Nginx(lab)
    options = (*UNBINDING, "--jobs", 50)
    urls = nginx.static_urls(MILLION)
    plain = ratelim(lab, *options, lab.write(urls)).wait().printed(MILLION)
    lab.row("peak memory", plain.peak_mb, "MB", at_most(20))
    lab.row("time", plain.seconds, "s")
    with lab.trial("ratelim, CSV"):
        rows = (f'{number},"Doe, Jo",jo{number}@example.com' for number in range(MILLION))
        table = lab.write(["number,name,email", *rows], "people.csv")
        run = ratelim(lab, *options, "--url", f"{nginx.url}/static/{{number}}", table).wait()
        run.printed(MILLION)
        lab.row("peak memory", run.peak_mb, "MB")
        lab.row("time", run.seconds, "s")
        lab.row("time / plain list", run.seconds / plain.seconds, "x", at_most(1.3))
    with lab.trial("curl --parallel, a fifth of the list"):
        fifth = urls[: MILLION // 5]
        run = curl(lab, fifth, "--fail", "-Z", "--parallel-max", 50).wait().printed(len(fifth))
        lab.row("peak memory", run.peak_mb, "MB")
        lab.row("time", run.seconds, "s")


def run_tenants(lab: Lab, nginx: Nginx, jobs: int) -> Run:
    """Ten jobs for each key, spread through the list, with random priorities."""
    dice = random.Random(1)
    records = (
        json.dumps({"n": n, "tenant": f"t{n % (jobs // 10)}", "rank": dice.randrange(100)})
        for n in range(jobs)
    )
    keys = ("--key", "{tenant}", "--priority", "{rank}", "--rate", "100/s")
    url = f"{nginx.url}/static/{{n}}"
    work = lab.write(records, "work.jsonl")
    return ratelim(lab, *keys, "--jobs", 50, "--url", url, work).wait().printed(jobs)


@benchmark
def million_keyed(lab: Lab) -> None:
    """A million jobs over 100,000 keys, with priorities"""
    nginx = Nginx(lab)
    before, whole, after = (run_tenants(lab, nginx, MILLION // part) for part in (10, 1, 10))
    tenth_s = (before.seconds + after.seconds) / 2
    lab.row("time", whole.seconds, "s")
    lab.row("peak memory", whole.peak_mb, "MB", under(100))
    lab.row("time a job / tenth the size", whole.seconds / tenth_s / 10, "x", at_most(1.3))
