"""Each feature of a list at three sizes: neither the time a job nor the memory may grow."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path

from bench.harness import inputs
from bench.harness.clients import UNBINDING, ratelim
from bench.harness.inputs import MB, Record, Source
from bench.harness.lab import Lab
from bench.harness.process import Argument, Run, require
from bench.harness.redis import Redis
from bench.harness.registry import benchmark
from bench.harness.scaling import Attempt, Feature, scale
from bench.harness.servers import Site

REQUESTS = 4000
PROCESSES = 300
PAGES = 5
BODIES = 2

# Fails unless a run has the results of so many jobs.
Check = Callable[[Run, int], None]


def each_once(lines: list[str], count: int, times: int = 1) -> None:
    wanted = sorted([str(number) for number in range(count)] * times)
    require(sorted(lines) == wanted, f"{len(lines)} results are not those of the {count} jobs")


def printed(run: Run, count: int) -> None:
    each_once(run.lines(), count)


def in_order(run: Run, count: int) -> None:
    require(run.lines() == list(map(str, range(count))), "the results are not in order")


def as_json(run: Run, count: int) -> None:
    each_once([json.loads(line)["body"].strip() for line in run.lines()], count)


def in_file(run: Run, count: int) -> None:
    each_once((run.folder / "all").read_text().splitlines(), count)


def saved(run: Run, count: int) -> None:
    each_once([file.read_text().strip() for file in (run.folder / "got").iterdir()], count)


def paged(run: Run, count: int) -> None:
    each_once(run.lines(), count, PAGES)


def listed(
    name: str, source: Source, *options: Argument, size: int = REQUESTS, check: Check = printed
) -> Feature:
    def prepare(lab: Lab, count: int) -> Attempt:
        jobs = source(lab, count)

        def attempt() -> Run:
            run = ratelim(lab, *UNBINDING, jobs, *options).wait()
            check(run, count)
            return run

        return attempt

    return Feature(name, size, prepare)


def templated(site: Site) -> tuple[str, ...]:
    return ("--url", f"{site.url}/n/{{n}}?q={{name}}")


@benchmark
def scale_input(lab: Lab) -> None:
    """Each input format and kind of template"""
    site = Site(lab)
    base, url = f"{site.url}/n", templated(site)

    def job(record: Record) -> Record:
        request = {"url": inputs.url(base, record), "method": "POST", "body": record}
        return {"id": f"job-{record['n']}", "headers": {"X-Tenant": record["tenant"]}, **request}

    numbers = inputs.lines(lambda record: str(record["n"]))
    nul_ended = inputs.lines(lambda record: str(record["n"]), "\0")
    curls = inputs.lines(lambda record: f"curl -s '{inputs.url(base, record)}'")
    echoes = inputs.lines(lambda record: f"/bin/echo {record['n']}")
    scripts = inputs.lines(lambda record: f": {shlex.quote(record['name'])} && echo {record['n']}")
    post = ("-H", "X-Tenant: {tenant}", "--data-json", '{"text": "{name}", "rank": {rank}}')
    utf16 = inputs.table("rows.tsv", "\t", "utf-16")
    features = [
        listed("URL list", inputs.urls(base)),
        listed("lines, --url", numbers, "--url", f"{base}/{{}}"),
        listed("CSV, --url", inputs.table("rows.csv", ",", "utf-8-sig"), *url),
        listed("TSV in UTF-16, --url", utf16, "--encoding", "UTF-16", *url),
        listed("JSONL, -H and --data-json", inputs.json_lines(), *url, *post),
        listed("JSONL jobs", inputs.json_lines(job)),
        listed("curl lines", curls),
        listed("commands", echoes, size=PROCESSES),
        listed("commands that need a shell", scripts, size=PROCESSES // 2),
        listed("-0, -- COMMAND", nul_ended, "-0", "--", "/bin/echo", "{}", size=PROCESSES),
    ]
    scale(lab, features)


@benchmark
def scale_limits(lab: Lab) -> None:
    """Keys, priorities, costs, algorithms and each store; 500 keys, a few of them busy"""
    rows, url = inputs.json_lines(), templated(Site(lab))
    keys = ("--key", "{tenant}")
    costs = ("--rate", "1000000000tokens/m", "--cost", "tokens={tokens}")
    sqlite, redis = ("--id", "bench", "--state-dir", "state"), ("--redis", Redis(lab).url)
    features = [
        listed("--key", rows, *url, *keys),
        listed("--priority", rows, *url, "--priority", "{rank}"),
        listed("--cost, bucket", rows, *url, *costs, "--algorithm", "bucket"),
        listed("--slots, fixed", rows, *url, "--slots", 20, "--algorithm", "fixed"),
        listed("SQLite", rows, *url, *sqlite),
        listed("SQLite, --key", rows, *url, *sqlite, *keys, size=REQUESTS // 2),
        listed("Redis", rows, *url, *redis),
        listed("Redis, --key", rows, *url, *redis, *keys, size=REQUESTS // 2),
    ]
    scale(lab, features)


@benchmark
def scale_output(lab: Lab) -> None:
    """Each form of output"""
    urls = inputs.urls(f"{Site(lab).url}/n")
    features = [
        listed("--json", urls, "--json", check=as_json),
        listed("-k", urls, "-k", check=in_order),
        listed("--journal -o", urls, "--journal", "journal", "-o", "all", check=in_file),
        listed("--save", urls, "--save", "got/{name}", size=REQUESTS // 5, check=saved),
        listed("--events --metrics", urls, "--events", "events", "--metrics", "run.prom"),
    ]
    scale(lab, features)


def cursor_chain(site: Site) -> Feature:
    def prepare(lab: Lab, pages: int) -> Attempt:
        first = lab.write([f"{site.url}/cursor"])
        follow = ("--next-cursor", "after=next", "--max-pages", pages)

        def attempt() -> Run:
            run = ratelim(lab, *UNBINDING, *follow, first).wait().printed(pages)
            chain = [json.loads(line) for line in run.lines()]
            linked = all(page["next"] == after["asked"] for page, after in zip(chain, chain[1:]))
            require(linked, "a page does not follow from the one before")
            return run

        return attempt

    return Feature("--next-cursor, one job", 2000, prepare, "pages")


def large_bodies(
    site: Site, name: str, received: Callable[[Run], bytes], *options: Argument
) -> Feature:
    def prepare(lab: Lab, megabytes: int) -> Attempt:
        body = inputs.text_body(megabytes * MB)
        (site.folder / str(megabytes)).write_bytes(body)
        urls = lab.write(f"{site.url}/files/{megabytes}?{copy}" for copy in range(BODIES))

        def attempt() -> Run:
            run = ratelim(lab, *UNBINDING, *options, urls).wait()
            require(received(run) == body * BODIES, "the bodies differ from the file")
            return run

        return attempt

    return Feature(f"{BODIES} large bodies, {name}", 10, prepare, "MB")


def take(path: Path) -> bytes:
    """Read and delete, so that writing it to disk does not slow the next run."""
    content = path.read_bytes()
    path.unlink()
    return content


def saved_bodies(run: Run) -> bytes:
    return b"".join(map(take, (run.folder / "got").iterdir()))


def json_bodies(run: Run) -> bytes:
    return b"".join(json.loads(line)["body"].encode() for line in take(run.stdout).splitlines())


@benchmark
def scale_http(lab: Lab) -> None:
    """Protocols, pages, and bodies of up to 100 MB"""
    site = Site(lab)
    trust = ("--cacert", site.certificate)
    pages = (inputs.urls(f"{site.url}/pages"), "--paginate", "--max-pages", PAGES)
    features = [
        listed("TLS, HTTP/1.1", inputs.urls(f"{site.tls_url}/n"), *trust),
        listed("TLS, HTTP/2", inputs.urls(f"{site.http2_url}/n"), *trust),
        listed(f"--paginate, {PAGES} pages a job", *pages, size=REQUESTS // PAGES, check=paged),
        cursor_chain(site),
        large_bodies(site, "stdout", lambda run: take(run.stdout)),
        large_bodies(site, "--save", saved_bodies, "--save", "got/{#}"),
        large_bodies(site, "--json", json_bodies, "--json"),
    ]
    scale(lab, features)
