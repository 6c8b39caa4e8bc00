"""One case for a person to read: what went wrong, and the command that runs it again."""

import shlex
import textwrap
from collections.abc import Sequence

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.plain import printable, shorten

_BUNDLED = "pytest_spatial.suites."


def rerun_command(case: Record, arguments: Sequence[str]) -> str:
    """`arguments` are the `arguments` of the run that the case came from."""
    package = ["--pyargs"] if case["id"].startswith(_BUNDLED) else []
    return shlex.join(["pytest", *package, case["id"], *arguments])


def reason(case: Record) -> str:
    return printable(shorten(f"{case['outcome']}: {case['why']}", 300))


def explain(case: Record, arguments: Sequence[str]) -> str:
    """For a case with whole texts."""
    lines = [printable(f"{case['outcome']}: {case['why']}")]
    if case["score"] is not None:
        lines += [f"expected: {case['expected']}", f"answer:   {case['answer']}"]
        if case["transcript"]:
            lines += ["reply:", textwrap.indent(case["transcript"][-1]["reply"], "  | ")]
        lines.append(f"rerun: {rerun_command(case, arguments)}")
    return printable("\n".join(lines))
