"""Decisions over HTTP: exact across instances, and quicker than middleware in Node."""

import statistics
from dataclasses import dataclass

from bench.harness.lab import ROOT, Lab
from bench.harness.process import Argument, Process, require, wait_until
from bench.harness.redis import Redis
from bench.harness.registry import benchmark
from bench.harness.rows import at_least, at_most, exactly
from bench.harness.servers import free_port

PEERS = ROOT / "bench/peers"
UNBINDING_QUOTA = 1_000_000_000
CONNECTIONS = 50
SECONDS = 1
ROUNDS = 5


@dataclass(frozen=True)
class Load:
    per_second: float
    p99_ms: float


def check_url(server: Process, port: int) -> str:
    wait_until("the server to listen", lambda: "listening" in server.stderr.read_text())
    return f"http://127.0.0.1:{port}/check"


def start_ratelim(lab: Lab, *options: Argument) -> str:
    port = free_port()
    return check_url(lab.serve(lab.program, "serve", "--listen", port, *options), port)


def start_express(lab: Lab, *redis_url: str) -> str:
    port = free_port()
    script = PEERS / "express_check.js"
    node = ("env", "NODE_ENV=production", "node")
    return check_url(lab.serve(*node, script, port, UNBINDING_QUOTA, *redis_url), port)


@benchmark
def serve_exact(lab: Lab) -> None:
    """Two instances on one Redis, 500 concurrent checks at 100/hour"""
    with lab.trial("ratelim"):
        options = ("--redis", Redis(lab).url, "--rate", "100/hour")
        urls = [start_ratelim(lab, *options) for _ in range(2)]
        at_once = ("--parallel", "--parallel-immediate", "--parallel-max", 250)
        quietly = ("--silent", "--output", "/dev/null", "--write-out", "%{http_code}\n")
        clients = [lab.start("curl", *at_once, *quietly, f"{url}?[1-250]") for url in urls]
        statuses = [line for client in clients for line in client.wait().printed(250).lines()]
        require(set(statuses) <= {"200", "429"}, f"the statuses were {sorted(set(statuses))}")
        lab.row("admitted", statuses.count("200"), target=exactly(100))


def load(lab: Lab, url: str, keys: int) -> Load:
    shape = ("--threads", 1, "--connections", CONNECTIONS, "--duration", SECONDS)
    run = lab.start("wrk", *shape, "--script", PEERS / "keys.lua", url, "--", keys).wait()
    per_second, p99_ms, failures = map(float, run.lines()[-1].split())
    require(per_second > 0 and failures == 0, f"{failures:.0f} checks failed, or none was made")
    return Load(per_second, p99_ms)


def race(lab: Lab, urls: list[str], keys: int) -> list[Load]:
    """Each server's medians. They take turns, after one round to warm up."""
    rounds = [[load(lab, url, keys) for url in urls] for _ in range(1 + ROUNDS)][1:]
    return [
        Load(
            statistics.median(lap.per_second for lap in laps),
            statistics.median(lap.p99_ms for lap in laps),
        )
        for laps in zip(*rounds)
    ]


def compare(lab: Lab, keys: int, shared: bool) -> None:
    options = ["--rate", f"{UNBINDING_QUOTA}/m", "--key-header", "X-Api-Key"]
    if shared:
        urls = [
            start_ratelim(lab, *options, "--redis", Redis(lab).url),
            start_express(lab, Redis(lab).url),
        ]
    else:
        urls = [start_ratelim(lab, *options), start_express(lab)]
    ours, peer = race(lab, urls, keys)
    for name, result in (("ratelim", ours), ("Express", peer)):
        lab.row(f"{name} decisions", result.per_second, "/s")
        lab.row(f"{name} p99", result.p99_ms, "ms")
    lab.row("decisions / Express", ours.per_second / peer.per_second, "x", at_least(2))
    lab.row("p99 / Express", ours.p99_ms / peer.p99_ms, "x", at_most(1))


@benchmark
def serve_speed(lab: Lab) -> None:
    """Decisions a second under wrk, against Express with rate-limiter-flexible"""
    for store in ("memory", "Redis"):
        for keys, label in ((1, "one key"), (10_000, "10,000 keys")):
            with lab.trial(f"{store}, {label}"):
                compare(lab, keys, shared=store == "Redis")
