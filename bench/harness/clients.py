"""How to start ratelim and each of its peers."""

from collections.abc import Sequence

from bench.harness.lab import ROOT, Lab
from bench.harness.process import Argument, Client

# A limit too high to bind, so that the limiter runs and holds nothing back.
UNBINDING = ("--rate", "10000000/s")

# ratelim's exit statuses: refused or out of time; and all with which it reports its jobs.
WORK_LEFT = 75
ANY_OUTCOME = (0, 1, WORK_LEFT)


def ratelim(lab: Lab, *arguments: Argument) -> Client:
    return lab.start(lab.program, *arguments)


def curl(lab: Lab, urls: Sequence[str], *options: Argument) -> Client:
    config = lab.write(f"url = {url}" for url in urls)
    return lab.start("curl", "--no-progress-meter", *options, "--config", config)


def wget2(lab: Lab, urls: Sequence[str], *options: Argument) -> Client:
    return lab.start("wget2", "--quiet", "-O", "-", *options, "--input-file", lab.write(urls))


def parallel_curl(lab: Lab, urls: Sequence[str], *options: Argument, fail: bool = False) -> Client:
    """GNU parallel, with a curl process for each URL."""
    command = ["curl", "-sSf" if fail else "-sS"]
    return lab.start("parallel", *options, *command, stdin=lab.write(urls))


def bottleneck(lab: Lab, urls: Sequence[str], mode: str, rate: int, redis_url: str = "") -> Client:
    """`mode` is minTime or reservoir."""
    return node(lab, "bottleneck_fetch.js", lab.write(urls), mode, rate, redis_url)


def node(lab: Lab, script: str, *arguments: Argument) -> Client:
    return lab.start("node", ROOT / "bench/peers" / script, *arguments)
