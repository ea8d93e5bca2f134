"""Limits that are not declared, but announced by the server or shown by its refusals."""

import json
import random
from collections.abc import Callable, Sequence

from bench.harness.clients import ANY_OUTCOME, curl, parallel_curl, ratelim, wget2
from bench.harness.lab import Lab
from bench.harness.process import TIME_LIMIT_S, Argument, Run, require, wait_until
from bench.harness.registry import benchmark
from bench.harness.rows import Target, at_least, exactly, under
from bench.harness.servers import Nginx, Referee, Tally, numbered

QUOTA = 120
WINDOW_S = 3
RETRIES = 2
RIVAL = "rival.localhost"

# Each exits with its own status when some URL has failed for good.
RETRIERS: dict[str, Callable[[Lab, Sequence[str]], Run]] = {
    "curl --retry": lambda lab, urls: curl(
        lab, urls, "--fail", "--parallel", "--retry", RETRIES, "--retry-all-errors"
    ).wait([0, 22]),
    "wget2": lambda lab, urls: wget2(lab, urls, "--tries", RETRIES + 1).wait([0, 8]),
    "parallel --retries": lambda lab, urls: parallel_curl(
        lab, urls, "--jobs", 8, "--retries", RETRIES + 1, fail=True
    ).wait(range(102)),
}

# The URLs to fetch from a fresh server, and a way to ask what reached it.
Scene = tuple[list[str], Callable[[], Tally]]


def run_retriers(lab: Lab, scene: Callable[[], Scene]) -> None:
    for name, fetch in RETRIERS.items():
        with lab.trial(name):
            urls, ask = scene()
            fetch(lab, urls)
            tally = ask()
            require(tally.requests >= len(urls), f"only {tally.requests} requests arrived")
            lab.row("jobs that succeeded", 100 * tally.admitted / len(urls), "%")
            lab.row("attempts refused", tally.refused_percent, "%")


def judge(lab: Lab, runs: Sequence[Run], jobs: int, tally: Tally, refusals: Target) -> None:
    succeeded = sum(run.printed(run.jobs_ok()).jobs_ok() for run in runs)
    require(succeeded == tally.admitted, f"{succeeded} succeeded, but {tally.admitted} were served")
    lab.row("jobs that succeeded", 100 * succeeded / jobs, "%", exactly(100))
    lab.row("attempts refused", tally.refused_percent, "%", refusals)


def github(lab: Lab, *options: Argument) -> Referee:
    limit = ("--limit", QUOTA, "--window", 1000 * WINDOW_S)
    return Referee(lab, "--service", "github", *limit, "--delay", 20, *options)


def use_quota(lab: Lab, referee: Referee, processes: int, *options: Argument) -> None:
    """The server rates only windows that have ended, so the work runs into a fourth."""
    jobs = 3 * QUOTA + 40
    urls = lab.write(numbered(referee.url, jobs // processes))
    if processes > 1:
        options += ("--id", "bench", "--state-dir", lab.new_folder())
    clients = [ratelim(lab, *options, urls) for _ in range(processes)]
    runs = [client.wait(ANY_OUTCOME) for client in clients]
    judge(lab, runs, jobs, referee.tally(), exactly(0))
    lab.row("quota used", referee.used_percent(), "%", at_least(95))


@benchmark
def announced(lab: Lab) -> None:
    """120 every 3 s, announced by headers or only by an endpoint"""
    for processes in (1, 8):
        with lab.trial(f"headers, {processes} of ratelim"):
            use_quota(lab, github(lab), processes)
        with lab.trial(f"endpoint, {processes} of ratelim"):
            referee = github(lab, "--silent")
            use_quota(lab, referee, processes, "--quota-url", f"{referee.url}/rate_limit")

    def scene() -> Scene:
        referee = github(lab)
        return numbered(referee.url, 2 * QUOTA), referee.tally

    run_retriers(lab, scene)


def contested_github(lab: Lab) -> Referee:
    referee = github(lab)
    pace = QUOTA // WINDOW_S // 2
    curl(lab, numbered(referee.host_url(RIVAL), TIME_LIMIT_S * pace), "--rate", f"{pace}/s")
    wait_until("the other client", lambda: referee.tally(RIVAL).requests)
    return referee


@benchmark
def rival(lab: Lab) -> None:
    """120 every 3 s, while another client asks for half of it at an even pace"""

    def scene() -> Scene:
        referee = contested_github(lab)
        return numbered(referee.url, QUOTA), lambda: referee.tally(Referee.HOST)

    # At full speed ratelim gets to the quota first; slowed, it runs out with the other client.
    for name, query, jobs in (("ratelim", "", 64), ("ratelim, slowed", "?delay=200", 5)):
        with lab.trial(name):
            referee = contested_github(lab)
            urls = [url + query for url in numbered(referee.url, 3 * QUOTA)]
            run = ratelim(lab, "--jobs", jobs, lab.write(urls)).wait(ANY_OUTCOME)
            judge(lab, [run], len(urls), referee.tally(Referee.HOST), under(2))
            share = referee.tally(RIVAL).admitted / referee.tally().admitted
            lab.row("the other client's share", 100 * share, "%")
    run_retriers(lab, scene)


@benchmark
def unannounced(lab: Lab) -> None:
    """1,200 URLs from nginx at 50r/s, burst=5 nodelay; the peers get 100"""

    def scene(jobs: int = 100) -> Scene:
        nginx = Nginx(lab)
        return numbered(f"{nginx.url}/limited", jobs), nginx.limited_tally

    with lab.trial("ratelim"):
        urls, ask = scene(1200)
        run = ratelim(lab, lab.write(urls)).wait(ANY_OUTCOME)
        judge(lab, [run], len(urls), ask(), under(5))
        lab.row("rate used", 100 * ask().per_second / Nginx.LIMITED_RATE, "%", at_least(85))
    run_retriers(lab, scene)


@benchmark
def tokens(lab: Lab) -> None:
    """100 requests and 20,000 tokens a second, at 100 to 1,000 tokens a job"""
    dice = random.Random(1)
    # The service refills continuously, so a declared window loses up to a period at the end of
    # the list. With some twenty periods of work, that is at most a twentieth.
    costs = [dice.randint(100, 1000) for _ in range(750)]

    def openai() -> tuple[Referee, list[str]]:
        limits = ("--limit", 100, "--tokens", 20_000)
        referee = Referee(lab, "--service", "openai", *limits, "--delay", 50)
        return referee, [f"{referee.url}/{n}?tokens={cost}" for n, cost in enumerate(costs)]

    def scene() -> Scene:
        referee, urls = openai()
        return urls[:100], referee.tally

    declared = ("--rate", "100/s", "--rate", "20000tokens/s")
    for name, rates in (("ratelim, declared", declared), ("ratelim, announced", ())):
        with lab.trial(name):
            referee, urls = openai()
            jobs = (json.dumps({"url": url, "cost": {"tokens": n}}) for url, n in zip(urls, costs))
            client = ratelim(lab, *rates, "--settle", "tokens=usage.total_tokens", lab.write(jobs))
            judge(lab, [client.wait(ANY_OUTCOME)], len(urls), referee.tally(), exactly(0))
            lab.row("binding limit used", referee.used_percent(), "%", at_least(90))
    run_retriers(lab, scene)
