"""The `--spatial-*` options and their ini twins. PYTEST_DONT_REWRITE"""

from typing import Any

import pytest

# Name: (kind, metavar, help). A list may be repeated; a path in an ini file is relative to it.
OPTIONS = {
    "model": ("list", "NAME", "model under test, such as gpt-4 or ollama/llama3; repeatable"),
    "base-url": ("text", "URL", "endpoint of a compatible server"),
    "role": ("list", "ROLE=NAME", "another model for a role: linker, judge, critic or rival"),
    "param": ("list", "KEY=VALUE", "request parameter, such as max_tokens=512; repeatable"),
    "preset": ("text", "NAME", "demo, quick (the default with a model) or paper"),
    "strategy": ("list", "A,B", "strategies to run"),
    "set": ("list", "KEY=V1,V2", "values of a level or an option; repeatable"),
    "metric": ("list", "A,B", "also compute these metrics, which cost calls or a download"),
    "items": ("int", "N", "problems per level and trial"),
    "trials": ("int", "T", "trials (default 3)"),
    "seed": ("text", "S", "seed of the problems (default 0), or fresh"),
    "data": ("path", "PATH", "take the problems from a file or folder"),
    "cassettes": ("path", "DIR", "folder of recordings (default cassettes)"),
    "record": ("text", "MODE", "new (default), none (offline), all (afresh) or off"),
    "concurrency": ("int", "N", "calls in flight over the whole run (default 16)"),
    "timeout": ("float", "SECONDS", "wait for one reply before trying again (default 600)"),
    "plan": ("flag", "", "make no call; print the cases, calls, tokens and cost"),
    "budget": ("list", "UNIT=N", "cap the run: calls=500, tokens=2M or dollars=20"),
    "shard": ("text", "I/N", "run the I-th of N parts, counted from 1"),
    "stale": ("text", "ACTION", "list or prune the recordings that this run does not use"),
    "json": ("path", "PATH", "write the results file"),
    "html": ("path", "PATH", "write the report, one self-contained page"),
    "strict": ("flag", "", "a wrong answer fails its case"),
    "hunt": ("flag", "", "search for the smallest problem that the model fails"),
    "hunt-calls": ("int", "N", "calls that one hunt may make (default 150)"),
    "hunt-dir": ("path", "DIR", "where the hunt saves what it finds (default hunts)"),
    "baseline": ("path", "PATH", "gate the run against this results file"),
    "margin": ("float", "D", "drop in accuracy that the gate tolerates (default 0.05)"),
    "min-accuracy": ("float", "A", "fail the gate under this accuracy"),
    "common": ("flag", "", "gate on just the cases that the baseline has too"),
    "allow-inconclusive": ("flag", "", "let an inconclusive verdict pass"),
}
_INI_TYPES: dict[str, Any] = {"list": "linelist", "flag": "bool", "int": "int", "float": "float"}


def _dest(name: str) -> str:
    return "spatial_" + name.replace("-", "_")


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("spatial", "measuring language models (pytest-spatial)")
    for name, (kind, metavar, text) in OPTIONS.items():
        how: dict[str, Any] = {
            "metavar": metavar,
            "type": {"int": int, "float": float}.get(kind, str),
        }
        if kind == "flag":
            how = {"action": "store_true"}
        elif kind == "list":
            how["action"] = "append"
        group.addoption(f"--spatial-{name}", dest=_dest(name), default=None, help=text, **how)
        parser.addini(_dest(name), text, type=_INI_TYPES.get(kind, "string"), default=None)


def given(config: pytest.Config) -> dict[str, Any]:
    """The options that are set, by name. The command line wins over the ini file."""
    values = {}
    for name, (kind, _, _) in OPTIONS.items():
        value, base = config.getoption(_dest(name)), config.invocation_params.dir
        if value is None:
            try:
                value = config.getini(_dest(name))
            except (TypeError, ValueError) as error:
                raise pytest.UsageError(f"{_dest(name)}: {error}") from None
            base = config.inipath.parent if config.inipath else base
            if value == "":
                continue
        if value is not None and value != [] and value is not False:
            values[name] = base / value if kind == "path" else value
    return values
