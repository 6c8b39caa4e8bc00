"""A run's results as a Python program has them."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.engine.run.ending import FAILED, Ending
from pytest_spatial.engine.run.output import sections
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.results.file.format import Results, expanded, read_results, write_results

_MAY_BE_ABSENT: dict[str, Any] = {"gate": None} | dict.fromkeys(
    (
        "hunts",
        "comparisons",
        "strategy_comparisons",
        "tables",
        "horizons",
        "horizon_ratios",
        "index",
        "index_ratios",
    ),
    (),
)


class Evaluation:
    """Each field of the results file is an attribute. It prints as the table."""

    def __init__(self, ending: Ending, settings: Settings | None = None, text: str = "") -> None:
        self._ending, self._settings, self._text = ending, settings, text

    def __getattr__(self, name: str) -> Any:
        fields = {} if name.startswith("_") else {**_MAY_BE_ABSENT, **self._ending.results}
        if name not in fields:
            raise AttributeError(f"results have no field {name!r}")
        return list(fields[name]) if isinstance(fields[name], tuple) else fields[name]

    def __repr__(self) -> str:
        parts = ("\n".join(lines) for _, lines in sections(self._ending, self._settings))
        return self._text or "\n\n".join(parts)

    @cached_property
    def cases(self) -> list[Record]:
        """With their transcripts as plain text."""
        return list(map(expanded, self._ending.results["cases"]))

    @property
    def exit_code(self) -> int:
        """What pytest would exit with."""
        return self._ending.exit_code

    def save(self, path: str | PathLike[str]) -> None:
        write_results(self._ending.results, Path(path).expanduser())


def results_of(evaluation: Evaluation) -> Results:
    return evaluation._ending.results


def load(path: str | PathLike[str]) -> Evaluation:
    """A results file, as `evaluate` gives it."""
    results = read_results(Path(path).expanduser())
    gate = results.get("gate", {}).get("exit_code", 0)
    return Evaluation(Ending(results, gate if results["complete"] else FAILED))
