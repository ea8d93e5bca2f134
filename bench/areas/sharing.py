"""One quota for many processes, in SQLite and in Redis."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from bench.harness.clients import ANY_OUTCOME, WORK_LEFT, bottleneck, ratelim
from bench.harness.lab import Lab
from bench.harness.process import Argument, require, wait_until
from bench.harness.redis import Redis, Sentinel, redis_url
from bench.harness.registry import benchmark
from bench.harness.rows import at_least, exactly
from bench.harness.servers import Referee, numbered, slow_link
from bench.harness.window import judge_peer, judge_ratelim

RATE = 200
SECONDS = 6
CROWDS = (2, 16, 64)
SHARED = ("--id", "bench", "--rate", f"{RATE}/s")


def strict_server(lab: Lab) -> Referee:
    return Referee(lab, "--limit", RATE, "--delay", 20)


def least_share_percent(referee: Referee, processes: int, start: float, end: float) -> float:
    """What the worst-served process got between two Unix times, against an equal share."""
    counts = Counter(
        int(path.split("/")[1]) for ms, path in referee.arrivals() if start <= ms / 1000 < end
    )
    require(counts.total() >= RATE, "too little was sent while all were running to judge shares")
    return 100 * min(counts[each] for each in range(processes)) * processes / counts.total()


def contend(lab: Lab, stores: Sequence[Sequence[Argument]], used: int, fair: bool) -> None:
    """Each process has more work than the whole quota, so that all want it until time is up."""
    processes = len(stores)
    referee = strict_server(lab)
    lists = [
        lab.write(numbered(f"{referee.url}/{each}", 2 * SECONDS * RATE))
        for each in range(processes)
    ]
    first_started = time.time()
    clients = [
        ratelim(lab, *SHARED, *store, "--run-for", SECONDS, urls)
        for store, urls in zip(stores, lists)
    ]
    last_started = time.time()
    jobs = sum(len(client.wait([WORK_LEFT]).lines()) for client in clients)
    judge_ratelim(lab, referee, RATE, jobs, least_used=used)
    # The first window goes to whoever is up first.
    share = least_share_percent(referee, processes, last_started + 0.5, first_started + SECONDS)
    lab.row("least share / equal share", share, "%", at_least(50) if fair else None)


def contend_bottleneck(lab: Lab, processes: int, url: str, jobs_each: int) -> None:
    referee = strict_server(lab)
    urls = numbered(referee.url, jobs_each)
    for client in [bottleneck(lab, urls, "minTime", RATE, url) for _ in range(processes)]:
        client.wait().printed(jobs_each)
    judge_peer(lab, referee, RATE, processes * jobs_each)


@benchmark
def share_sqlite(lab: Lab) -> None:
    """2, 16 and 64 processes share 200/s through SQLite"""
    for processes in CROWDS:
        with lab.trial(f"{processes} of ratelim"):
            contend(lab, [("--state-dir", lab.new_folder())] * processes, used=95, fair=True)


@benchmark
def share_redis(lab: Lab) -> None:
    """2, 16 and 64 processes share 200/s through Redis"""
    for processes in CROWDS:
        with lab.trial(f"{processes} of ratelim"):
            contend(lab, [("--redis", Redis(lab).url)] * processes, used=95, fair=True)
    with lab.trial("2 of Bottleneck"):
        contend_bottleneck(lab, 2, Redis(lab).url, jobs_each=300)


def distant_redis(lab: Lab) -> str:
    return redis_url(slow_link(lab, Redis(lab).port, 10))


@benchmark
def share_far_redis(lab: Lab) -> None:
    """2, 16 and 64 processes share 200/s through Redis, with a 20 ms round trip"""
    for processes in CROWDS:
        with lab.trial(f"{processes} of ratelim"):
            contend(lab, [("--redis", distant_redis(lab))] * processes, used=90, fair=False)
    with lab.trial("2 of Bottleneck"):
        contend_bottleneck(lab, 2, distant_redis(lab), jobs_each=50)


@benchmark
def share_near_and_far(lab: Lab) -> None:
    """Four processes beside Redis share 200/s with one that has a 20 ms round trip"""
    for pacing, burst in (("in bursts", RATE), ("evenly", 1)):
        with lab.trial(f"ratelim, {pacing}"):
            redis = Redis(lab)
            urls = [redis.url] * 4 + [redis_url(slow_link(lab, redis.port, 10))]
            contend(lab, [("--redis", url, "--burst", burst) for url in urls], used=90, fair=True)


def survive(lab: Lab, url: str, fault: Callable[[], None]) -> None:
    """Four processes have five windows of work, and `fault` strikes in the second window."""
    referee = strict_server(lab)
    jobs = 5 * RATE
    urls = lab.write(numbered(referee.url, jobs // 4))
    clients = [ratelim(lab, *SHARED, "--redis", url, urls) for _ in range(4)]
    wait_until("the second window", lambda: referee.tally().requests > RATE)
    fault()
    require(referee.tally().requests < jobs, "the run was over before the fault")
    succeeded = sum(client.wait(ANY_OUTCOME).jobs_ok() for client in clients)
    lab.row("jobs that succeeded", succeeded, target=exactly(jobs))
    judge_ratelim(lab, referee, RATE, succeeded)


@benchmark
def redis_faults(lab: Lab) -> None:
    """Redis is killed in mid-run, and restarted empty or replaced by its replica"""
    with lab.trial("ratelim, restart"):
        redis = Redis(lab)
        survive(lab, redis.url, redis.restart_empty)
    with lab.trial("ratelim, Sentinel failover"):
        sentinel = Sentinel(lab)
        survive(lab, sentinel.url, sentinel.master.kill)
