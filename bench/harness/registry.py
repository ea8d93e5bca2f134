"""Finds the benchmarks."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from bench import areas
from bench.harness.lab import Lab

Body = Callable[[Lab], None]


@dataclass(frozen=True)
class Benchmark:
    area: str
    name: str
    title: str
    body: Body
    by_default: bool


_registered: list[Benchmark] = []


def benchmark(body: Body, by_default: bool = True) -> Body:
    """Register a function under its own name. Its docstring's first line is the title."""
    area = body.__module__.rpartition(".")[2]
    title = (body.__doc__ or "").partition("\n")[0]
    _registered.append(Benchmark(area, body.__name__.replace("_", "-"), title, body, by_default))
    return body


def on_request(body: Body) -> Body:
    """Register a benchmark so long that it runs only when named."""
    return benchmark(body, by_default=False)


def load_benchmarks() -> list[Benchmark]:
    for module in pkgutil.iter_modules(areas.__path__):
        importlib.import_module(f"{areas.__name__}.{module.name}")
    return _registered
