"""The results file. docs/reference/results.md gives its format."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.conversation.prefixes import map_turns
from pytest_spatial.core.errors import BadInput, describe
from pytest_spatial.core.figures import Table
from pytest_spatial.core.parameters import keywords
from pytest_spatial.core.system.files import write_output
from pytest_spatial.core.values import plain
from pytest_spatial.results.file import episodes
from pytest_spatial.results.file.evidence import prompt_id
from pytest_spatial.results.file.portable import allowed, portable
from pytest_spatial.results.stats.pairing import (
    model_comparisons,
    strategy_comparisons,
    with_identity,
)
from pytest_spatial.results.stats.slips import slip_tables
from pytest_spatial.results.stats.summary import summarise

FORMAT = 1
SCORING = 3  # raise it whenever a reply may score otherwise; a file without one is at 1
Results = dict[str, Any]
Part = Any  # a paragraph, or a picture: {"image": its digest, "png": its file in base64}
Tables = Callable[[Sequence[Record]], Iterable[Table]]
_PARAGRAPH = "\n\n"


def compact(case: Record) -> Record:
    """Holds each text as its paragraphs, interned, so that shared examples are in memory once."""
    return _with_texts(case, _paragraphs)


def expanded(case: Record) -> Record:
    """A compact case with whole texts again."""
    return _with_texts(case, _whole)


def transcript(case: Record) -> list[dict[str, Any]]:
    return expanded(case)["transcript"]


def _paragraphs(content: str | list[Part]) -> list[Part]:
    if isinstance(content, str):
        return [sys.intern(part) for part in content.split(_PARAGRAPH)]
    parts: list[Part] = []
    for part in content:
        is_text = isinstance(part, str)
        parts += _paragraphs(part) if is_text else [{k: sys.intern(v) for k, v in part.items()}]
    return parts


def _whole(parts: list[Part]) -> str | list[Part]:
    if all(isinstance(part, str) for part in parts):
        return _PARAGRAPH.join(parts)
    runs = groupby(parts, key=lambda part: isinstance(part, str))
    return [part for text, run in runs for part in ([_PARAGRAPH.join(run)] if text else run)]


def assemble(
    cases: Sequence[Record], run: Mapping[str, Any], complete: bool, tables: Mapping[str, Tables]
) -> Results:
    """Results from compact cases. `tables` has each benchmark's function of that name."""
    notes, built = list(run.get("notes", [])), []
    for name, function in sorted(tables.items()):
        scored = [c for c in cases if c["benchmark"] == name and c["score"] is not None]
        try:
            made = tables_of(function, scored, run.get("preset", "")) if scored else []
            built += [{"benchmark": name, **plain(table)} for table in made]
        except Exception as error:  # the scores were paid for, so they are still written
            notes.append(f"The tables of {name} failed: {describe(error)}")
    return {
        "format": FORMAT,
        "complete": complete,
        "run": {**run, "notes": notes},
        "summary": summarise(cases),
        "comparisons": plain(model_comparisons(cases)),
        "strategy_comparisons": plain(strategy_comparisons(cases)),
        "tables": [*built, *slip_tables(cases)],
        "cases": cases,
    }


def tables_of(function: Callable[..., Any], cases: Sequence[Record], preset: str) -> list[Table]:
    return list(
        function(cases, preset=preset) if "preset" in keywords(function) else function(cases)
    )


def write_results(results: Results, path: Path) -> None:
    if arguments := results["run"].get("arguments"):
        results = {**results, "run": {**results["run"], "arguments": portable(arguments)}}
    with tempfile.SpooledTemporaryFile(2**24, "w+") as texts:
        write_output(path, _lines(results, texts))


def read_results(path: Path) -> Results:
    """With compact cases."""
    from pytest_spatial.results.file.validation import validated

    try:
        results = json.loads(path.read_bytes())
        if isinstance(results, dict) and isinstance(n := results.get("format"), int) and n > FORMAT:
            raise BadInput(f"{path} is from a newer pytest-spatial (format {n})")
        results = validated(results)
        results.pop("name", None)  # which is for the reader to give
        if "arguments" in results["run"]:
            results["run"]["arguments"] = allowed(results["run"]["arguments"])
        texts, images = results.pop("texts", []), results.pop("images", {})

        def part(held: Any) -> Part:
            return {**held, "png": images[held["image"]]} if isinstance(held, dict) else texts[held]

        def case_at(at: int, held: Record) -> Record:
            case = _with_texts(with_identity(held, at), lambda parts: list(map(part, parts)))
            return _with_prompt({**case, "transcript": episodes.restored(case["transcript"])})

        results["cases"] = [case_at(*each) for each in enumerate(results["cases"])]
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, RecursionError) as error:
        why = "a transcript names a text that it lacks" if isinstance(error, LookupError) else error
        raise BadInput(f"{path} is not a results file as --spatial-json writes it: {why}") from None
    return dict(results)


def _with_prompt(case: Record) -> Record:
    """Older files do not say which cases got the same prompt."""
    found = "prompt_id" not in case and prompt_id(transcript(case))
    return {**case, "prompt_id": found} if found else case


def _lines(results: Results, texts: IO[str]) -> Iterator[str]:
    """One case a line, which keeps a diff of two files readable. `texts` is scratch space."""
    numbers: dict[bytes, int] = {}
    images: dict[str, str] = {}

    def number(part: Part) -> Any:
        if isinstance(part, str):
            key = hashlib.blake2b(part.encode(errors="surrogatepass"), digest_size=16).digest()
            if key not in numbers:
                texts.write(f"{',' if numbers else ''}\n{json.dumps(part)}")
            return numbers.setdefault(key, len(numbers))
        images.setdefault(part["image"], part["png"])
        return {"image": part["image"]}

    def numbered(case: Record) -> Record:
        calls = list(episodes.shortened(case.get("transcript", [])))
        return _with_texts({**case, "transcript": calls}, lambda parts: list(map(number, parts)))

    cases = map(numbered, results["cases"])
    fields = {name: value for name, value in results.items() if name != "cases"}
    for at, (name, value) in enumerate({**fields, "cases": cases}.items()):
        yield f'{"," if at else "{"}\n"{name}": '
        if name in ("summary", "tables", "cases"):
            yield "["
            yield from (f"{',' if n else ''}\n{json.dumps(row)}" for n, row in enumerate(value))
            yield "\n]"
        else:
            yield json.dumps(value)
    texts.seek(0)
    yield ',\n"texts": ['
    yield from texts
    yield "\n]"
    if images:
        yield f',\n"images": {json.dumps(images, indent=0)}'
    yield "\n}\n"


def _with_texts(case: Record, change: Callable[[Any], Any]) -> Record:
    before = case.get("transcript", [])
    prompts = map_turns(
        lambda m: {**m, "content": change(m["content"])}, (c["messages"] for c in before)
    )
    calls = [
        {
            **call,
            "messages": messages,
            **{name: change(call[name]) for name in ("reply", "thinking") if name in call},
        }
        for call, messages in zip(before, prompts, strict=True)
    ]
    return {**case, "transcript": calls}
