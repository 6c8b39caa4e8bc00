"""Finds a benchmark by its entry point or as `module:name`."""

import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import entry_points
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, Record
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.figures import Table
from pytest_spatial.core.system.loading import load_object
from pytest_spatial.results.file.format import tables_of


def installed() -> dict[str, str]:
    return {e.name: e.value for e in entry_points(group="pytest_spatial.benchmarks")}


def find_benchmark(name: str) -> Benchmark[Any, Any]:
    known = installed()
    reference = name if ":" in name else known.get(name.lower())
    if reference is None:
        choices = ", ".join(sorted(known))
        raise BadInput(f"unknown benchmark {name!r}; choose from {choices}, or give module:name")
    found: Benchmark[Any, Any] = load_object(reference, _is_benchmark, "a Benchmark")
    return found


def _is_benchmark(value: object) -> bool:
    return isinstance(value, Benchmark)


def whereabouts(benchmark: Benchmark[Any, Any]) -> list[str]:
    """Enough for a process that collects nothing to find the benchmark's `tables`."""
    function: Any = getattr(benchmark.tables, "func", benchmark.tables)
    file = getattr(inspect.getmodule(function), "__file__", None) or ""
    return [
        benchmark.name,
        function.__module__,
        getattr(benchmark.tables, "__qualname__", ""),
        file,
    ]


def tables_at(where: Sequence[str], cases: Sequence[Record], preset: str) -> Iterable[Table]:
    benchmark, module, name, file = where
    if module not in sys.modules and not module.startswith("pytest_spatial."):
        spec = importlib.util.spec_from_file_location(module, file)  # a test module
        assert spec
        assert spec.loader
        sys.modules[module] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[module])
    names = vars(importlib.import_module(module))
    # A lambda has no name of its own, but the benchmark that holds it has.
    holders = [b for b in names.values() if isinstance(b, Benchmark) and b.name == benchmark]
    tables = names.get(name) or (holders and holders[-1].tables)
    return tables_of(tables or pkgutil.resolve_name(f"{module}:{name}"), cases, preset)
