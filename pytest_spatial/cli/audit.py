"""Solve each problem of a file and compare with its label."""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.items import Item, Status
from pytest_spatial.core.system.files import check_outputs, write_output
from pytest_spatial.core.text import count
from pytest_spatial.core.values import plain
from pytest_spatial.data.problems import audit, read_items, to_row
from pytest_spatial.data.sheets import ENDINGS, write_sheet
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.results.text.layout import one_line

_SOUND = ("agree", "unlabelled")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", help="a name, or module:name")
    parser.add_argument("file", type=Path, help="a file, or a folder of files")
    parser.add_argument("--json", type=Path, metavar="OUT", help="write each item's status")
    parser.add_argument("--keep", type=Path, metavar="OUT", help="write only the items that agree")


def run(options: argparse.Namespace) -> int:
    benchmark = find_benchmark(options.benchmark)
    check_outputs([options.json, options.keep], [options.file])
    items = read_items(benchmark, options.file)
    findings = [audit(benchmark, item) for item in items]
    tally = Counter(finding.status for finding in findings)
    counts = {s: tally[s] for s in get_args(Status) if tally[s] or s != "unlabelled"}
    pairs = list(zip(items, findings, strict=True))
    if options.keep:
        kept = [item for item, finding in pairs if finding.status == "agree"]
        _keep(benchmark, kept, options.keep)
    if options.json:
        rows = [{"where": item.where, "label": item.label, **plain(f)} for item, f in pairs]
        report = {"benchmark": benchmark.name, "counts": counts, "items": plain(rows)}
        write_output(options.json, json.dumps(report, indent=1) + "\n")
    for item, finding in pairs:
        if finding.status not in _SOUND:
            print(one_line(f"{item.where}: {finding.status}: {finding.why}"))
    print(f"{count(len(items), 'item')}: " + ", ".join(f"{n:,} {s}" for s, n in counts.items()))
    return int(any(status not in _SOUND for status in tally))


def _keep(benchmark: Benchmark[Any, Any], items: Sequence[Item[Any]], path: Path) -> None:
    """In the input's own text format, unless the name asks for another."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".jsonl", ".ndjson", *ENDINGS) and all(i.source for i in items):
        write_output(path, "".join(item.source for item in items))
        return
    # A row holds its level, which a text file may have had only in its name.
    rows = [to_row(benchmark, i.problem) if i.source or not i.row else dict(i.row) for i in items]
    if suffix in ENDINGS:
        write_sheet(path, rows)
    elif suffix == ".json":
        write_output(path, json.dumps(rows, indent=1) + "\n")
    else:
        write_output(path, (json.dumps(row) + "\n" for row in rows))
