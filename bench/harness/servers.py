"""The HTTP servers of tests/server, on free loopback ports."""

import http.client
import json
import subprocess
from dataclasses import dataclass, fields
from typing import Any

from bench.harness.lab import BUILD, ROOT, Lab
from bench.harness.process import TIME_LIMIT_S, Argument, wait_until

PROGRAMS = BUILD / "tests/server"


def free_port() -> int:
    return int(subprocess.check_output([PROGRAMS / "free-port"]))


def _listen(lab: Lab, program: str, *options: Argument) -> int:
    process = lab.serve(PROGRAMS / program, "--lifetime", TIME_LIMIT_S, *options)
    wait_until(f"the port of {program}", process.stdout.read_text)
    return int(process.stdout.read_text())


def slow_link(lab: Lab, port: int, delay_ms: int, jitter_ms: int = 0) -> int:
    """A port that leads to `port`, with this delay each way."""
    return _listen(lab, "relay", "--to", port, "--delay", delay_ms, "--jitter", jitter_ms)


def numbered(base: str, count: int) -> list[str]:
    return [f"{base}/{number}" for number in range(count)]


@dataclass(frozen=True)
class Tally:
    """What reached a server. Times are Unix milliseconds."""

    requests: int
    refused: int
    first_ms: float
    last_ms: float

    @property
    def admitted(self) -> int:
        return self.requests - self.refused

    @property
    def refused_percent(self) -> float:
        return 100 * self.refused / max(self.requests, 1)

    @property
    def per_second(self) -> float:
        """The mean pace of the requests that were admitted."""
        return 1000 * (self.admitted - 1) / max(self.last_ms - self.first_ms, 1)


class Referee:
    """The test server; tests/server/server.c has its options. Each host name is counted apart."""

    HOST = "127.0.0.1"

    def __init__(self, lab: Lab, *options: Argument) -> None:
        self._log = lab.new_folder() / "requests.log"
        self.port = _listen(lab, "server", "--log", self._log, *options)
        self.url = self.host_url(self.HOST)

    def host_url(self, host: str) -> str:
        """libcurl takes any NAME.localhost for loopback; other clients may not."""
        return f"http://{host}:{self.port}"

    def tally(self, host: str | None = None) -> Tally:
        figures = self._report(host)
        return Tally(*(figures.get(field.name, 0) for field in fields(Tally)))

    def fullest(self, host: str | None = None) -> int:
        """The most arrivals in any one window."""
        return int(self._report(host).get("fullest", 0))

    def used_percent(self) -> float:
        return 100 * float(self._report()["used"])

    def arrivals(self) -> list[tuple[float, str]]:
        """Each request's Unix milliseconds and path."""
        requests = map(json.loads, self._log.read_text().splitlines())
        return [(request["ms"], request["path"]) for request in requests]

    def _report(self, host: str | None = None) -> dict[str, Any]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", "/_report")
        report: dict[str, Any] = json.load(connection.getresponse())
        connection.close()
        return dict(report["hosts"].get(host, {})) if host else report


class Nginx:
    """tests/server/run-nginx, which lists its paths."""

    LIMITED_RATE = 50

    def __init__(self, lab: Lab, upstream: Referee | None = None, more: str = "") -> None:
        """`more` is configuration for further servers."""
        upstream = upstream or Referee(lab)
        port, self.tls_port = free_port(), free_port()
        script = ROOT / "tests/server/run-nginx"
        self._folder = lab.write([more], "more.server").parent
        lab.serve(script, self._folder, port, self.tls_port, upstream.port)
        wait_until("nginx", (self._folder / "nginx.pid").exists)
        self.url = f"http://127.0.0.1:{port}"
        self.certificate = self._folder / "cert.pem"

    def static_urls(self, count: int) -> list[str]:
        return numbered(f"{self.url}/static", count)

    def limited_tally(self) -> Tally:
        """What reached /limited."""
        log = [line.split() for line in (self._folder / "limited.log").read_text().splitlines()]
        times = [1000 * float(seconds) for seconds, _ in log]
        refused = sum(status != "200" for _, status in log)
        return Tally(len(log), refused, min(times, default=0), max(times, default=0))


class Site:
    """An nginx whose replies show which job asked, over each protocol.

    /n/N...    the number N
    /pages/N   the same, and a link to another page, without end
    /cursor    JSON with a new cursor at "next"
    /files/    the files of `folder`
    """

    def __init__(self, lab: Lab) -> None:
        plain, tls, http2 = free_port(), free_port(), free_port()
        self.folder = lab.new_folder()
        server = f"""server {{
            listen 127.0.0.1:{plain} backlog=4096;
            listen 127.0.0.1:{tls} ssl;
            listen 127.0.0.1:{http2} ssl http2;
            ssl_certificate cert.pem;
            ssl_certificate_key key.pem;
            location ~ ^/n/([0-9]+) {{ return 200 "$1\\n"; }}
            location ~ ^/pages/([0-9]+) {{
                add_header Link '</pages/$1?after=$request_id>; rel="next"';
                return 200 "$1\\n";
            }}
            location /cursor {{
                default_type application/json;
                return 200 '{{"asked":"$arg_after","next":"$request_id"}}\\n';
            }}
            location /files/ {{ alias {self.folder}/; sendfile on; }}
        }}"""
        self.certificate = Nginx(lab, more=server).certificate
        self.url = f"http://127.0.0.1:{plain}"
        self.tls_url = f"https://127.0.0.1:{tls}"
        self.http2_url = f"https://127.0.0.1:{http2}"
