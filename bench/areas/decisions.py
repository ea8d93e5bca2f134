"""Single decisions from a shared store: how exact they are, and how quick."""

from functools import partial

from bench.harness.clients import UNBINDING, WORK_LEFT, node, ratelim
from bench.harness.lab import BUILD, Lab
from bench.harness.process import Argument, Client, require
from bench.harness.redis import Redis
from bench.harness.registry import benchmark
from bench.harness.rows import at_least, at_most, exactly

SECONDS = 2


def stores(lab: Lab) -> dict[str, tuple[str, ...]]:
    """A subject for the rows, and the options that choose its store."""
    return {
        "ratelim, SQLite": ("--id", "bench"),
        "ratelim, Redis": ("--id", "bench", "--redis", Redis(lab).url),
    }


@benchmark
def try_at_once(lab: Lab) -> None:
    """60 concurrent "try" at 20/hour"""
    for subject, store in stores(lab).items():
        with lab.trial(subject):
            clients = [ratelim(lab, "try", *store, "--rate", "20/hour") for _ in range(60)]
            statuses = [client.wait([0, WORK_LEFT]).printed(1).status for client in clients]
            lab.row("granted", statuses.count(0), target=exactly(20))


@benchmark
def try_time(lab: Lab) -> None:
    """Ten "try" in a row, each a process"""
    calls = 10
    turns = lab.write(map(str, range(calls)))

    def repeat(*command: Argument) -> Client:
        return lab.start("xargs", "-I", "TURN", *command, stdin=turns)

    ours = {
        subject: partial(repeat, lab.program, "try", *store, *UNBINDING)
        for subject, store in stores(lab).items()
    }
    sem = partial(repeat, "sem", "--id", "bench", "--fg", "echo", "TURN")
    seconds = lab.race({**ours, "sem": sem}, lambda run: run.printed(calls), rounds=3)
    for subject in ours:
        lab.compare(seconds, subject, "sem", at_most(0.1))


def grants_per_second(lab: Lab, driver: Client) -> float:
    rate = float(driver.wait().printed(1).lines()[0])
    require(rate > 0, "nothing was granted")
    lab.row("grants", rate, "/s")
    return rate


def peer_grants(lab: Lab, library: str, concurrency: int) -> float:
    """0 if the peer failed."""
    rate = 0.0
    with lab.trial(f"{library}, {concurrency} at once"):
        driver = node(lab, "grants.js", library, Redis(lab).url, concurrency, SECONDS)
        rate = grants_per_second(lab, driver)
    return rate


@benchmark
def grants(lab: Lab) -> None:
    """Grants a second through Redis"""
    flexible = [peer_grants(lab, "rate-limiter-flexible", at_once) for at_once in (1, 50, 500)]
    for at_once in (1, 50):
        peer_grants(lab, "bottleneck", at_once)
    program = BUILD / "bench/grants"
    with lab.trial("ratelim, unbatched"):
        grants_per_second(lab, lab.start(program, Redis(lab).url, 1, SECONDS))
    with lab.trial("ratelim, batches of 100"):
        rate = grants_per_second(lab, lab.start(program, Redis(lab).url, 100, SECONDS))
        require(all(flexible), "rate-limiter-flexible's best is not known")
        lab.row("/ best rate-limiter-flexible", rate / max(flexible), "x", at_least(5))
