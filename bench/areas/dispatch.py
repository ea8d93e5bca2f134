"""How fast jobs are started when no limit holds them back."""

from collections.abc import Callable

from bench.harness.clients import UNBINDING, curl, ratelim, wget2
from bench.harness.inputs import MB, text_body
from bench.harness.lab import BUILD, Lab
from bench.harness.process import Run, require
from bench.harness.redis import Redis
from bench.harness.registry import benchmark
from bench.harness.rows import at_most
from bench.harness.servers import Nginx, Site, numbered

FLOOR = BUILD / "bench/floor"
# These targets are close to the floor, so the medians need more runs.
ROUNDS = 7
NUMBERS = [str(number) for number in range(2000)]
ECHO_LINES = [f"/bin/echo {number}" for number in NUMBERS]


@benchmark
def urls(lab: Lab) -> None:
    """30,000 URLs from nginx, 50 in flight"""
    count = 30_000
    targets = Nginx(lab).static_urls(count)
    listed = lab.write(targets)
    plain = (*UNBINDING, "--jobs", 50, listed)
    redis = Redis(lab)
    entrants = {
        "ratelim --json -k": lambda: ratelim(lab, "--json", "-k", *plain),
        "ratelim --redis": lambda: ratelim(lab, "--redis", redis.url, *plain),
        "ratelim, no --rate": lambda: ratelim(lab, "--jobs", 50, listed),
        "ratelim": lambda: ratelim(lab, *plain),
        "curl --parallel": lambda: curl(lab, targets, "--fail", "-Z", "--parallel-max", 50),
        "wget2": lambda: wget2(lab, targets, "--max-threads", 50),
    }
    seconds = lab.race(entrants, lambda run: run.printed(count), ROUNDS)
    lab.compare(seconds, "ratelim", "curl --parallel", at_most(0.7))
    lab.compare(seconds, "ratelim", "wget2")
    lab.compare(seconds, "ratelim --json -k", "ratelim", at_most(1.5))
    lab.compare(seconds, "ratelim --redis", "ratelim", at_most(1.25))
    # Without --rate it has to find out that the server has no limit.
    lab.compare(seconds, "ratelim, no --rate", "ratelim", at_most(1.05))


def race_fetchers(lab: Lab, site: Site, targets: list[str], check: Callable[[Run], object]) -> None:
    trust = ("--cacert", site.certificate)
    listed = lab.write(targets)
    entrants = {
        "ratelim": lambda: ratelim(lab, *UNBINDING, *trust, "--jobs", 50, listed),
        "curl --parallel": lambda: curl(lab, targets, *trust, "--fail", "-Z", "--parallel-max", 50),
    }
    lab.compare(lab.race(entrants, check), "ratelim", "curl --parallel")


@benchmark
def urls_tls(lab: Lab) -> None:
    """10,000 URLs over TLS and HTTP/1.1, 50 in flight"""
    site = Site(lab)
    race_fetchers(lab, site, numbered(f"{site.tls_url}/n", 10_000), lambda run: run.printed(10_000))


@benchmark
def urls_http2(lab: Lab) -> None:
    """10,000 URLs over TLS and HTTP/2, 50 in flight"""
    site = Site(lab)
    targets = numbered(f"{site.http2_url}/n", 10_000)
    race_fetchers(lab, site, targets, lambda run: run.printed(10_000))


@benchmark
def large_body(lab: Lab) -> None:
    """One body of 100 MB, to a file on stdout"""
    site = Site(lab)
    body = text_body(100 * MB)
    (site.folder / "body").write_bytes(body)

    def check(run: Run) -> None:
        require(run.stdout.read_bytes() == body, f"{run.name} did not print the body")
        run.stdout.unlink()

    race_fetchers(lab, site, [f"{site.url}/files/body"], check)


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
    seconds = lab.race(entrants, echoed_all, ROUNDS)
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
    seconds = lab.race(entrants, echoed_all, ROUNDS)
    lab.compare(seconds, "ratelim", "xargs -n1", at_most(1))
    lab.compare(seconds, "ratelim", "vfork loop", at_most(1.1))
