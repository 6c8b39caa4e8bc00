"""Write the report of one or more results files: one self-contained page."""

import argparse
import gc
import os
from collections.abc import Sequence
from pathlib import Path

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import check_outputs
from pytest_spatial.core.text import count
from pytest_spatial.results.file.format import read_results
from pytest_spatial.results.gate.baseline import check_comparable, read_baseline
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.text.layout import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="as --spatial-json writes it")
    add("--html", type=Path, required=True, metavar="OUT", help="the page to write")
    add("--baseline", type=Path, metavar="FILE", help="show the gate's verdict against this run")
    add("--margin", type=float, default=Rules.margin, metavar="D", help="drop that is tolerated")
    add("--common", action="store_true", help="compare just the cases that both runs have")


def run(options: argparse.Namespace) -> int:
    gc.disable()  # it would scan a large file's millions of objects again and again, and free none
    try:
        return _write(options)
    finally:
        gc.enable()


def _write(options: argparse.Namespace) -> int:
    from pytest_spatial.results.html import Source, write_page  # slow: it imports matplotlib

    paths = list({path.resolve(): path for path in options.files}.values())
    check_outputs([options.html], filter(None, [*paths, options.baseline]))
    rules = Rules(options.margin, common=options.common)
    baseline = read_baseline(options.baseline) if options.baseline else None
    sources = []
    for name, path in zip(file_names(paths), paths, strict=True):
        results = read_results(path)
        # The baseline may be one of the files, to be seen beside the others.
        if baseline and (len(paths) == 1 or not path.samefile(options.baseline)):
            try:
                check_comparable(baseline, results["cases"], results["run"], rules.common)
            except BadInput as error:
                raise BadInput(f"{path}: {error}") from None
            results["gate"] = judge(baseline, results, rules)
        sources.append(Source(name, results))
    left_out = write_page(sources, options.html)
    cases = sum(len(source.results["cases"]) for source in sources)
    for line in (f"Wrote {options.html}: {count(cases, 'case')}.", *left_out):
        print(one_line(line))
    return 0


def file_names(paths: Sequence[Path]) -> list[str]:
    """The files' names, with as much of their folders as tells them apart."""
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    whole = [path.resolve() for path in paths]
    return [path.relative_to(os.path.commonpath(whole)).as_posix() for path in whole]
