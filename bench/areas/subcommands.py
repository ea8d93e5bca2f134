"""The commands other than a list, at three sizes."""

import json
import uuid
from dataclasses import replace
from pathlib import Path

from bench.harness import inputs
from bench.harness.clients import UNBINDING, curl, ratelim
from bench.harness.lab import Lab
from bench.harness.process import Run, require, wait_until
from bench.harness.redis import Redis
from bench.harness.registry import benchmark
from bench.harness.scaling import Attempt, Feature, scale
from bench.harness.servers import Site, free_port

# The period outlasts the runs, so that every grant stays in the state.
QUOTA = 1_000_000
LASTING = ("--rate", f"{QUOTA}/hour")


def one_shot(command: str, store_name: str, store: tuple[str, ...], *rest: str) -> Feature:
    def prepare(lab: Lab, calls: int) -> Attempt:
        turns = lab.write(map(str, range(calls)))

        def attempt() -> Run:
            state = (*store, "--id", uuid.uuid4().hex)
            call = (str(lab.program), command, *state, *LASTING, *rest)
            run = lab.start("xargs", "-I", "TURN", *call, stdin=turns).wait()
            status = ratelim(lab, "status", "--json", *state).wait()
            spent = QUOTA - json.loads(status.lines()[0])["remaining"]
            require(spent == calls, f"{calls} calls spent {spent}")
            return run

        return attempt

    return Feature(f"{command}, {store_name}", 10, prepare, "calls")


def wrap(site: Site) -> Feature:
    def prepare(lab: Lab, calls: int) -> Attempt:
        script = lab.write(f"curl -s {site.url}/n/{number}" for number in range(calls))
        return lambda: ratelim(lab, "wrap", *LASTING, "--", "bash", script).wait().printed(calls)

    return Feature("wrap", 20, prepare, "calls")


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def serve(store_name: str, store: tuple[str, ...]) -> Feature:
    def attempt(lab: Lab, checks: int) -> Run:
        """The client's time, and the server's memory."""
        port, state = free_port(), (*store, "--id", uuid.uuid4().hex) if store else ()
        server = lab.serve(lab.program, "serve", "--listen", port, *LASTING, *state)
        wait_until("the server to listen", lambda: "listening" in server.stderr.read_text())
        run = curl(lab, [f"http://127.0.0.1:{port}/check?[1-{checks}]"], "--parallel").wait()
        allowed = run.stdout.read_text().count('"allowed":true')
        require(allowed == checks, f"{allowed} of {checks} checks were allowed")
        run = replace(run, peak_mb=peak_mb(server.child.pid))
        server.kill()
        return run

    name = f"serve, {store_name}"
    return Feature(name, 3000, lambda lab, checks: lambda: attempt(lab, checks), "checks")


def report(site: Site) -> Feature:
    def prepare(lab: Lab, jobs: int) -> Attempt:
        urls = inputs.urls(f"{site.url}/n")(lab, jobs)
        events = ratelim(lab, *UNBINDING, "--events", "events", urls).wait().folder / "events"

        def attempt() -> Run:
            run = ratelim(lab, "report", events).wait()
            counted = f"Succeeded</dt><dd>{jobs}<" in run.stdout.read_text()
            require(counted, f"the page does not count {jobs} jobs")
            return run

        return attempt

    return Feature("report", 5000, prepare)


@benchmark
def scale_commands(lab: Lab) -> None:
    """wait, try, exec, wrap, serve and report"""
    site = Site(lab)
    sqlite, redis = ("--state-dir", str(lab.new_folder())), ("--redis", Redis(lab).url)
    features = [wrap(site), report(site), serve("memory", ())]
    for name, store in (("SQLite", sqlite), ("Redis", redis)):
        features += [
            serve(name, store),
            one_shot("wait", name, store),
            one_shot("try", name, store),
            one_shot("exec", name, store, "--", "/bin/true"),
        ]
    scale(lab, features)
