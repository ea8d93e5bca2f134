"""How fast jobs are started when no limit holds them back."""

from bench.harness.clients import UNBINDING, curl, ratelim, wget2
from bench.harness.lab import BUILD, Lab
from bench.harness.process import Run, require
from bench.harness.registry import benchmark
from bench.harness.rows import at_most
from bench.harness.servers import Nginx

FLOOR = BUILD / "bench/floor"
NUMBERS = [str(number) for number in range(2000)]
ECHO_LINES = [f"/bin/echo {number}" for number in NUMBERS]


@benchmark
def urls(lab: Lab) -> None:
    """30,000 URLs from nginx, 50 in flight"""
    count = 30_000
    targets = Nginx(lab).static_urls(count)
    listed = lab.write(targets)
    entrants = {
        "ratelim": lambda: ratelim(lab, *UNBINDING, "--jobs", 50, listed),
        "ratelim, no --rate": lambda: ratelim(lab, "--jobs", 50, listed),
        "curl --parallel": lambda: curl(lab, targets, "--fail", "-Z", "--parallel-max", 50),
        "wget2": lambda: wget2(lab, targets, "--max-threads", 50),
    }
    seconds = lab.race(entrants, lambda run: run.printed(count))
    lab.compare(seconds, "ratelim", "curl --parallel", at_most(0.8))
    lab.compare(seconds, "ratelim", "wget2")
    # Without --rate it has to find out that the server has no limit.
    lab.compare(seconds, "ratelim, no --rate", "ratelim", at_most(1.05))


def echoed_all(run: Run) -> None:
    require(sorted(run.lines()) == sorted(NUMBERS), f"{run.name} did not echo each number once")


@benchmark
def echo_lines(lab: Lab) -> None:
    """2,000 lines "/bin/echo N", two at a time"""
    lines = lab.write(ECHO_LINES)
    entrants = {
        "ratelim": lambda: ratelim(lab, *UNBINDING, "-j2", lines),
        "xargs sh -c": lambda: lab.start("xargs", "-d\n", "-P2", "-n1", "sh", "-c", stdin=lines),
        "vfork loop": lambda: lab.start(FLOOR, 2, stdin=lines),
    }
    seconds = lab.race(entrants, echoed_all)
    slow = {"parallel": lambda: lab.start("parallel", "-j2", stdin=lines)}
    seconds |= lab.race(slow, echoed_all, rounds=1)
    lab.compare(seconds, "ratelim", "xargs sh -c", at_most(0.6))
    lab.compare(seconds, "ratelim", "vfork loop", at_most(1.1))
    lab.compare(seconds, "ratelim", "parallel")


@benchmark
def echo_template(lab: Lab) -> None:
    """2,000 values for "-- /bin/echo {}", two at a time"""
    values, lines = lab.write(NUMBERS), lab.write(ECHO_LINES)
    entrants = {
        "ratelim": lambda: ratelim(lab, *UNBINDING, "-j2", values, "--", "/bin/echo", "{}"),
        "xargs -n1": lambda: lab.start("xargs", "-P2", "-n1", "/bin/echo", stdin=values),
        "vfork loop": lambda: lab.start(FLOOR, 2, stdin=lines),
    }
    seconds = lab.race(entrants, echoed_all)
    lab.compare(seconds, "ratelim", "xargs -n1", at_most(1))
    lab.compare(seconds, "ratelim", "vfork loop", at_most(1.1))
