"""What it costs to watch a run."""

from bench.harness.clients import UNBINDING, ratelim
from bench.harness.lab import Lab
from bench.harness.process import require
from bench.harness.registry import benchmark
from bench.harness.rows import at_most
from bench.harness.servers import Nginx

URLS = 100_000
EVENTS_PER_URL = 3


@benchmark
def watched_run(lab: Lab) -> None:
    """100,000 URLs from nginx with events, metrics and progress on"""
    plain = (*UNBINDING, "--jobs", 50, lab.write(Nginx(lab).static_urls(URLS)))
    events, metrics = lab.write([], "events.jsonl"), lab.write([], "run.prom")
    views = ("--events", events, "--metrics", metrics, "--progress", "always")
    entrants = {
        "watched": lambda: ratelim(lab, *views, *plain),
        "plain": lambda: ratelim(lab, *plain),
    }
    seconds = lab.race(entrants, lambda run: run.printed(URLS), rounds=3)
    told = events.read_text().count('{"event":"request:')
    require(told == EVENTS_PER_URL * URLS, f"{told} events of jobs were written")
    require(f'{{status="ok"}} {URLS}\n' in metrics.read_text(), "the metrics miss some jobs")
    lab.compare(seconds, "watched", "plain", at_most(1.3))
