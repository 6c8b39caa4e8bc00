"""Write the cases, the tables or the figures of results files, for a spreadsheet or a paper."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_spatial.cli.report import file_names
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import check_outputs, write_output
from pytest_spatial.core.text import count
from pytest_spatial.data.sheets import ENDINGS, write_sheet
from pytest_spatial.results.export.cases import case_rows
from pytest_spatial.results.file.format import Results, read_results
from pytest_spatial.results.text.layout import one_line

_KINDS = ".csv, .tsv or .parquet for the cases, .tex or .md for the tables, a folder for figures"
_COLUMN = 3.3  # inches, as in the two-column styles of ACL, AAAI and ICML


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="as --spatial-json writes it")
    add("--to", required=True, metavar="OUT", help=_KINDS)
    add("--width", type=float, default=_COLUMN, metavar="INCHES", help="of a figure (default 3.3)")


def run(options: argparse.Namespace) -> int:
    out, paths = Path(options.to), list({path.resolve(): path for path in options.files}.values())
    ending = "" if out.is_dir() or options.to.endswith(("/", "\\")) else out.suffix.lower()
    if ending not in ("", ".tex", ".md", *ENDINGS):
        raise BadInput(f"cannot export to a {ending} file; --to takes {_KINDS}")
    if not 2 <= options.width <= 20:
        raise BadInput(f"--width is from 2 to 20 inches, not {options.width:g}")
    check_outputs([out if ending else out / "figure.pdf"], paths)
    files = dict(zip(file_names(paths), map(read_results, paths), strict=True))
    if not any(results["cases"] for results in files.values()):
        raise BadInput(f"there is no case to export in {', '.join(files)}")
    if ending in ENDINGS:
        write_sheet(out, rows := case_rows(files), for_spreadsheet=True)
        lines: Sequence[str] = [f"Wrote {out}: {count(len(rows), 'case')}."]
    else:
        lines = list(_for_a_paper(files, out, ending, options.width))
    unfinished = [
        f"INCOMPLETE: the run of {n} did not finish." for n in files if not files[n]["complete"]
    ]
    print("\n".join(map(one_line, (*lines, *unfinished))))
    return 0


def _for_a_paper(files: dict[str, Results], out: Path, ending: str, width: float) -> Iterator[str]:
    from pytest_spatial.results.export import figures, latex, tables  # slow: matplotlib
    from pytest_spatial.results.html import Source

    sources = [Source(name, results) for name, results in files.items()]
    if ending:
        printed = tables.printed_tables(sources)
        write_output(out, (latex.as_latex if ending == ".tex" else tables.as_markdown)(printed))
        yield f"Wrote {out}: {count(len(printed), 'table')}."
    else:
        yield from (captions := list(figures.write_figures(sources, out, width)))
        yield f"Wrote {count(len(captions), 'figure')} to {out}, each as PDF, SVG and PNG."
