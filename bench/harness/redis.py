"""Private Redis servers, on free loopback ports."""

import subprocess
import time

from bench.harness.lab import Lab
from bench.harness.process import Argument, wait_until
from bench.harness.servers import free_port


def redis_url(port: int) -> str:
    return f"redis://127.0.0.1:{port}"


class Redis:
    def __init__(self, lab: Lab, *options: Argument) -> None:
        self._lab = lab
        self._options = options
        self.port = free_port()
        self.url = redis_url(self.port)
        self._start()
        # ratelim pauses at a server that has only just started, which would shorten a trial.
        time.sleep(2)

    def _start(self) -> None:
        self._process = self._lab.serve(
            "redis-server", *self._options, "--bind", "127.0.0.1", "--port", self.port
        )
        self.wait_for("PONG", "ping")

    def kill(self) -> None:
        self._process.kill()

    def restart_empty(self) -> None:
        self.kill()
        self._start()

    def flush(self) -> None:
        self.wait_for("OK", "flushall")

    def wait_for(self, answer: str, *command: str) -> None:
        ask = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *command]
        wait_until(
            f"Redis to say {answer!r}",
            lambda: answer in subprocess.run(ask, capture_output=True, text=True).stdout,
        )


class Sentinel:
    """A master and its replica, watched by one Sentinel."""

    def __init__(self, lab: Lab) -> None:
        self.master = Redis(lab, "--repl-diskless-sync-delay", 0)
        replica = Redis(lab, "--replicaof", "127.0.0.1", self.master.port)
        replica.wait_for("master_link_status:up", "info", "replication")
        settings = [
            f"sentinel monitor main 127.0.0.1 {self.master.port} 1",
            "sentinel down-after-milliseconds main 500",
            "sentinel failover-timeout main 2000",
        ]
        sentinel = Redis(lab, lab.write(settings), "--sentinel")
        sentinel.wait_for("master-link-status\nok", "sentinel", "replicas", "main")
        self.url = f"redis+sentinel://127.0.0.1:{sentinel.port}/main"
