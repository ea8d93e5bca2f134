"""Judges a client by what reached a referee that keeps a strict window of one second."""

from bench.harness.lab import Lab
from bench.harness.process import require
from bench.harness.rows import at_least, at_most
from bench.harness.servers import Referee


def judge_ratelim(lab: Lab, referee: Referee, rate: int, jobs: int, least_used: int = 0) -> float:
    """Returns the quota used, in percent. `least_used` is its target, if there is one."""
    tally, used = referee.tally(), referee.used_percent()
    require(tally.admitted == jobs, f"the server answered {tally.admitted} jobs, not {jobs}")
    lab.row("fullest window", referee.fullest(), target=at_most(rate))
    lab.row("refused", tally.refused_percent, "%")
    lab.row("quota used", used, "%", at_least(least_used) if least_used else None)
    return used


def judge_peer(lab: Lab, referee: Referee, rate: int, jobs: int) -> float:
    """Returns the quota used, in percent."""
    tally = referee.tally()
    require(tally.requests == jobs, f"{tally.requests} requests arrived, not {jobs}")
    lab.row("refused", tally.refused_percent, "%")
    # A slow peer does not send one window's quota in the time that it is given.
    used = referee.used_percent() if tally.admitted > rate else 100 * tally.per_second / rate
    lab.row("quota used", used, "%")
    return used
