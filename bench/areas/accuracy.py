"""A declared limit, against a server that keeps a strict sliding window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench.harness.clients import bottleneck, curl, parallel_curl, ratelim
from bench.harness.lab import Entrants, Lab
from bench.harness.process import Client, require
from bench.harness.registry import benchmark
from bench.harness.rows import at_least, at_most
from bench.harness.servers import Nginx, Referee, numbered, slow_link
from bench.harness.window import judge_peer, judge_ratelim

WINDOWS = 6
PEER_SECONDS = 3


@dataclass(frozen=True)
class Pacer:
    """A peer that keeps a rate. Its rough `top_speed` a second only sizes its list."""

    name: str
    top_speed: int
    start: Callable[[Lab, Sequence[str], int], Client]


CURL = Pacer("curl --rate", 5, lambda lab, urls, rate: curl(lab, urls, "--rate", f"{rate}/s"))
PARALLEL = Pacer(
    "parallel --delay",
    120,
    lambda lab, urls, rate: parallel_curl(lab, urls, "--jobs", 100, "--delay", 1 / rate),
)
MIN_TIME = Pacer(
    "Bottleneck minTime", 350, lambda lab, urls, rate: bottleneck(lab, urls, "minTime", rate)
)
RESERVOIR = Pacer(
    "Bottleneck reservoir", 350, lambda lab, urls, rate: bottleneck(lab, urls, "reservoir", rate)
)


def strict_server(lab: Lab, rate: int, reply_ms: int = 200) -> Referee:
    return Referee(lab, "--limit", rate, "--delay", reply_ms)


def run_peer(lab: Lab, peer: Pacer, referee: Referee, url: str, rate: int) -> float:
    jobs = PEER_SECONDS * min(rate, peer.top_speed)
    peer.start(lab, numbered(url, jobs), rate).wait().printed(jobs)
    return judge_peer(lab, referee, rate, jobs)


def run_ratelim(lab: Lab, referee: Referee, rate: int, in_flight: int, least_used: int) -> float:
    jobs = WINDOWS * rate
    urls = lab.write(numbered(referee.url, jobs))
    ratelim(lab, "--rate", f"{rate}/s", "--jobs", in_flight, urls).wait().printed(jobs)
    return judge_ratelim(lab, referee, rate, jobs, least_used)


@benchmark
def window(lab: Lab) -> None:
    """URLs at 10, 100 and 1000/s, with 200 ms replies"""
    peers = (CURL, PARALLEL, MIN_TIME, RESERVOIR)
    for rate in (10, 100, 1000):
        used: list[float] = []
        for peer in peers:
            with lab.trial(f"{rate}/s, {peer.name}"):
                referee = strict_server(lab, rate)
                used.append(run_peer(lab, peer, referee, referee.url, rate))
        with lab.trial(f"{rate}/s, ratelim"):
            ours = run_ratelim(lab, strict_server(lab, rate), rate, rate, least_used=97)
            if rate == 1000:
                require(len(used) == len(peers), "the best peer is not known")
                lab.row("used / best peer", ours / max(used), "x", at_least(2.5))


@benchmark
def fast_window(lab: Lab) -> None:
    """URLs at 10,000/s"""
    rate = 10_000
    for reply_ms, in_flight in ((20, 500), (200, 2500)):
        with lab.trial(f"{reply_ms} ms replies, -j {in_flight}"):
            run_ratelim(lab, strict_server(lab, rate, reply_ms), rate, in_flight, least_used=95)


def distant_server(lab: Lab, rate: int) -> tuple[Referee, Nginx, str]:
    referee = strict_server(lab, rate)
    nginx = Nginx(lab, referee)
    return referee, nginx, f"https://127.0.0.1:{slow_link(lab, nginx.tls_port, 20, 10)}"


@benchmark
def slow_tls(lab: Lab) -> None:
    """100/s over TLS and a link with 20-30 ms of delay each way"""
    rate = 100
    with lab.trial("ratelim"):
        referee, nginx, url = distant_server(lab, rate)
        jobs = WINDOWS * rate
        options = ("--rate", f"{rate}/s", "--jobs", rate, "--cacert", nginx.certificate)
        ratelim(lab, *options, lab.write(numbered(url, jobs))).wait().printed(jobs)
        judge_ratelim(lab, referee, rate, jobs)
    for peer in (PARALLEL, MIN_TIME):
        with lab.trial(peer.name):
            referee, nginx, url = distant_server(lab, rate)
            lab.env["CURL_CA_BUNDLE"] = lab.env["NODE_EXTRA_CA_CERTS"] = str(nginx.certificate)
            run_peer(lab, peer, referee, url, rate)


@benchmark
def curl_commands(lab: Lab) -> None:
    """Real curl processes as commands, at 40/s"""
    rate = 40
    with lab.trial("ratelim"):
        referee = strict_server(lab, rate)
        jobs = WINDOWS * rate
        # Through env(1), so that it is a process whatever ratelim knows about curl.
        commands = lab.write(f"env curl -sS {url}" for url in numbered(referee.url, jobs))
        ratelim(lab, "--rate", f"{rate}/s", commands).wait().printed(jobs)
        judge_ratelim(lab, referee, rate, jobs, least_used=90)
    with lab.trial(PARALLEL.name):
        referee = strict_server(lab, rate)
        run_peer(lab, PARALLEL, referee, referee.url, rate)


@benchmark
def idle(lab: Lab) -> None:
    """Two URLs, four seconds apart: the cost of the whole run, start-up included"""
    urls = numbered(Referee(lab).url, 2)
    waiters: Entrants = {
        "ratelim": lambda: ratelim(lab, "--rate", "1/4s", lab.write(urls)),
        CURL.name: lambda: curl(lab, urls, "--rate", "15/m"),
        PARALLEL.name: lambda: parallel_curl(lab, urls, "--delay", 4),
    }
    for name, start in waiters.items():
        with lab.trial(name):
            run = start().wait().printed(len(urls))
            require(run.seconds > 3.9, f"it waited only {run.seconds:.1f} s")
            ours = name == "ratelim"
            lab.row("CPU", 100 * run.cpu_s / run.seconds, "%", at_most(1) if ours else None)
            lab.row("wake-ups", run.wakeups / run.seconds, "/s", at_most(10) if ours else None)
