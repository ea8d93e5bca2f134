"""Judges a client by what reached a referee that keeps a strict window of one second."""

from bench.harness.lab import Lab
from bench.harness.process import require
from bench.harness.rows import at_least, at_most
from bench.harness.servers import Referee


def judge_ratelim(lab: Lab, referee: Referee, rate: int, jobs: int, least_used: int = 0) -> None:
    """`least_used` is the target for the quota used, in percent, if there is one."""
    admitted = referee.tally().admitted
    require(admitted == jobs, f"the server answered {admitted} jobs, not {jobs}")
    lab.row("fullest window", referee.fullest(), target=at_most(rate))
    lab.row("quota used", referee.used_percent(), "%", at_least(least_used) if least_used else None)


def judge_peer(lab: Lab, referee: Referee, rate: int, jobs: int) -> None:
    tally = referee.tally()
    require(tally.requests == jobs, f"{tally.requests} requests arrived, not {jobs}")
    lab.row("refused", tally.refused_percent, "%")
    # A slow peer does not send one window's quota in the time that it is given.
    used = referee.used_percent() if tally.admitted > rate else 100 * tally.per_second / rate
    lab.row("quota used", used, "%")
