"""Tables as LaTeX that needs only booktabs, and that pdflatex takes whatever a cell holds."""

import re
from collections.abc import Iterator, Sequence

from pytest_spatial.results.export.tables import Printed
from pytest_spatial.results.html.charts.drawing import told_apart
from pytest_spatial.results.text.layout import one_line

# Only a class defines \section, so the file can tell whether it is inside a document.
_OPENING = r"""% Compile this file, or \input it in a document that uses booktabs.
\ifdefined\section\else
  \documentclass{article}\usepackage{booktabs}\usepackage[margin=2cm]{geometry}
  \begin{document}\def\spatialflush{\clearpage}\def\spatialend{\end{document}}
\fi
"""
_WIDTH, _PADDING = 126, 2  # characters that fit both columns of a page in \footnotesize
_ROWS = 48  # that fit its height
_FLOATS = 15  # LaTeX holds back only so many
_LONGEST_CELL = 70
_SYMBOLS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*-"},  # these would join \\, a rule or each other
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "±": r"$\pm$",
    "·": r"$\cdot$",
    "\xd7": r"$\times$",
    "\u2013": "--",
}
# pdflatex stops at a character that its fonts lack, so those are given by their number.
_SPECIAL = re.compile(
    r"""[&%$#_{}\[\]*\\~^`"<>|]|-(?=-)"""
    r"""|[^ -~\xc0-\xcf\xd1-\xd6\xd8-\xdd\xdf-\xef\xf1-\xf6\xf8-\xfd]"""
)


def as_latex(tables: Sequence[Printed]) -> str:
    parts = [_OPENING]
    for at, text in enumerate((text for table in tables for text in _floats(table)), 1):
        parts.append(text + ("" if at % _FLOATS else "\\csname spatialflush\\endcsname\n"))
    return "\n".join([*parts, "\\csname spatialend\\endcsname\n"])


def escape(text: str) -> str:
    def spelt(found: re.Match[str]) -> str:
        return _SYMBOLS.get(found[0]) or f"{{[}}U+{ord(found[0]):04X}{{]}}"

    return _SPECIAL.sub(spelt, one_line(text))


def _floats(table: Printed) -> Iterator[str]:
    """Columns that do not fit continue in a block below, and rows in another table."""
    width = len(table.header)
    cells = ((*row, *[""] * width)[:width] for row in (table.header, *table.rows))
    columns = (told_apart(column, _LONGEST_CELL) for column in zip(*cells, strict=True))
    header, *rows = zip(*columns, strict=True)
    blocks = list(_column_blocks([header, *rows], table.labels))
    pieces = [(at, block) for at in range(0, len(rows), _ROWS) for block in blocks]
    together = max(1, _ROWS // (min(len(rows), _ROWS) + 3))
    for first in range(0, len(pieces), together):
        caption = f"{table.title} (continued)." if first else f"{table.title}. {table.note}"
        tabulars = (
            _tabular(
                [[row[c] for c in block] for row in (header, *rows[at : at + _ROWS])], table.labels
            )
            for at, block in pieces[first : first + together]
        )
        yield (
            "\\begin{table*}[tp]\n\\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}\n"
            f"\\caption{{{escape(caption.strip())}}}\n\\medskip\n"
            + "\\par\\medskip\n".join(tabulars)
            + "\\end{table*}\n"
        )


def _column_blocks(rows: Sequence[Sequence[str]], labels: int) -> Iterator[list[int]]:
    widths = [
        max(len(text.replace(" ± ", "±")) for text in column) + _PADDING
        for column in zip(*rows, strict=True)
    ]
    block = list(range(labels))
    for at in range(labels, len(widths)):
        if len(block) > labels and sum(widths[c] for c in (*block, at)) > _WIDTH:
            yield block
            block = list(range(labels))
        block.append(at)
    yield block


def _tabular(rows: Sequence[Sequence[str]], labels: int) -> str:
    header, *body = (" & ".join(map(_cell, row)) + " \\\\" for row in rows)
    columns = "l" * labels + "r" * (len(rows[0]) - labels)
    lines = [f"\\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _cell(text: str) -> str:
    """In figures, a hyphen is a minus before a number, and else a dash for a range or a gap."""
    if re.fullmatch(r"([-+\d. ]| to )+", text):
        return re.sub(r"(?<!\d)-(?=\d)", "$m$", text).replace("-", "--").replace("$m$", "$-$")
    return escape(text).replace(r" $\pm$ ", r"$\pm$")
