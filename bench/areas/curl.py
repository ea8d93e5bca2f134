"""Scripts and lists that call curl."""

from bench.harness.clients import UNBINDING, ratelim
from bench.harness.lab import Lab
from bench.harness.registry import benchmark
from bench.harness.rows import at_least, at_most
from bench.harness.servers import Nginx, Referee
from bench.harness.window import judge_ratelim


@benchmark
def wrapped_script(lab: Lab) -> None:
    """A script with a serial loop, 70 background calls and a glob, at 20/s"""
    referee = Referee(lab, "--limit", 20)
    script = f"""
        for n in $(seq 40); do curl -s {referee.url}/serial/$n; done
        for n in $(seq 70); do curl -s {referee.url}/background/$n & done
        wait
        curl -s '{referee.url}/glob/[1-30]'
    """
    ratelim(lab, "wrap", "--rate", "20/s", "--", "bash", "-c", script).wait().printed(140)
    judge_ratelim(lab, referee, 20, 140, least_used=85)


@benchmark
def wrapped_call(lab: Lab) -> None:
    """200 calls of curl in a row, under a limit that does not bind"""
    count = 200
    script = lab.write(f"curl -s {url}" for url in Nginx(lab).static_urls(count))
    entrants = {
        "ratelim wrap": lambda: ratelim(lab, "wrap", *UNBINDING, "--", "bash", script),
        "bare curl": lambda: lab.start("bash", script),
    }
    seconds = lab.race(entrants, lambda run: run.printed(count), rounds=3)
    lab.compare(seconds, "ratelim wrap", "bare curl", at_most(1.5))


@benchmark
def curl_lines(lab: Lab) -> None:
    """1,500 plain curl lines against nginx"""
    count = 1500
    urls = Nginx(lab).static_urls(count)
    lines = lab.write(f"curl -s -H 'Accept: application/json' {url}" for url in urls)
    ours = {"ratelim": lambda: ratelim(lab, *UNBINDING, lines)}
    peer = {"xargs": lambda: lab.start("xargs", "-d\n", "-P8", "-n1", "sh", "-c", stdin=lines)}
    seconds = lab.race(ours, lambda run: run.printed(count))
    seconds |= lab.race(peer, lambda run: run.printed(count), rounds=1)
    lab.row("times faster than xargs", seconds["xargs"] / seconds["ratelim"], "x", at_least(50))
