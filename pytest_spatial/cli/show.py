"""Print a problem, with the first prompt that a strategy would send and the right answer."""

import argparse
from dataclasses import replace
from pathlib import Path

from pytest_spatial.core import selection
from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import Content, images_in
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.strategies import call_range
from pytest_spatial.core.text import count, printable, show_settings
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.preview import first_cases, first_prompt, problem_of, right_reply
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.results.text.explain import as_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("benchmark", help="a name, or module:name")
    add("--strategy", metavar="S", help="default: the preset's first")
    add("--set", action="append", default=[], metavar="KEY=V", help="a level or an option")
    add("--preset", type=str.lower, default="quick", metavar="NAME", help="default quick")
    add("--index", type=int, default=0, metavar="N", help="which problem of the first trial")
    add("--seed", default="0", help="default 0")
    add("--images", type=Path, metavar="DIR", help="write the prompt's pictures there")


def run(options: argparse.Namespace) -> int:
    benchmark = find_benchmark(options.benchmark)
    if options.index < 0:
        raise BadInput(f"--index counts from 0, so it cannot be {options.index}")
    strategies = [options.strategy] if options.strategy else []
    settings = selection.parse_settings(options.set)
    chosen = selection.Selection(options.preset, strategies, settings, seed=options.seed)
    cases = first_cases(benchmark, chosen)
    fitting = (case for case in cases if settings.keys() <= {*case.level, *case.options})
    if not (first := next(fitting, None)):
        raise BadInput(f"no strategy of the preset takes {', '.join(settings)}; give --strategy")
    case = replace(first, index=options.index)
    problem = problem_of(case)
    least, most = call_range(benchmark.strategies[case.strategy], problem, case.options)
    calls = count(most, "call") if least == most else f"{least:,} to {most:,} calls"
    names = [benchmark.name, case.strategy, show_settings({**case.level, **case.options})]
    parts = {"problem": as_text(plain(problem))}
    messages = first_prompt(case, problem)
    if options.images and not images_in(messages):
        raise BadInput(NO_PICTURE)
    for number, message in enumerate(messages, 1):
        parts[f"message {number}: {message['role']}"] = _said(message["content"], options.images)
    parts["answer"] = right_reply(case, problem) or "(the oracle names none)"
    print(printable(f"{' '.join(names).strip()}: {calls}"))
    for title, text in parts.items():
        print(printable(f"\n--- {title} ---\n{text}"))
    return 0


def _said(content: Content, folder: Path | None) -> str:
    def named(image: Image) -> str:
        where = f": {write_picture(image, folder)}" if folder else "; --images DIR writes it"
        return f"[a picture of {image.width} by {image.height} pixels{where}]"

    parts = [content] if isinstance(content, str) else content
    return "\n\n".join(part if isinstance(part, str) else named(part) for part in parts)


NO_PICTURE = "--images: the prompt holds no picture. For a maze, add --set format=image"


def write_picture(image: Image, folder: Path) -> str:
    """The file's path. It is named by its pixels, so examples that repeat are written once."""
    path = folder / f"{image.digest}.png"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(image.png)
    except OSError as error:
        raise BadInput(f"--images: cannot write {path}: {error.strerror}") from None
    return path.as_posix()
