import re
import sys
from pathlib import Path

import pytest_spatial
from pytest_spatial.engine.settings.options import OPTIONS

DOCS = Path(__file__).parent.parent / "docs"


def test_the_docs_own_benchmark_works_everywhere(spatial, server, pytester):
    example = re.search(r"```python\n(.*?)```", (DOCS / "own-benchmark.md").read_text(), re.S)[1]
    pytester.makepyfile(test_turns=example)
    assert spatial().counts == {"skipped": 60}

    server.respond = lambda request: "You end up facing **North**."
    options = {"model": "gpt-4", "base_url": server.url}
    ran = spatial(**options)
    assert ran.outcomes == ["correct" if c["expected"] == "north" else "wrong" for c in ran.cases]
    assert len(ran.cases) == 60
    (hunt,) = spatial(**options, hunt=True).results["hunts"]
    assert len(hunt["row"]["turns"]) == 2
    assert spatial(**options, data="hunts/turns").outcomes == ["wrong"]
    generated = pytester.run(
        Path(sys.executable).with_name("pytest-spatial"), "generate", "test_turns:turns"
    )
    assert len(generated.outlines) == 20


def test_every_option_and_public_name_is_documented():
    options, names = ((DOCS / name).read_text() for name in ("options.md", "own-benchmark.md"))
    assert [name for name in OPTIONS if f"`{name}" not in options] == []
    assert [name for name in pytest_spatial.__all__ if f"`{name}`" not in names] == []
    assert all(getattr(pytest_spatial, name) for name in pytest_spatial.__all__)
