import re
import sys
from pathlib import Path

from markdown_it import MarkdownIt

import pytest_spatial
from pytest_spatial.engine.settings.options import OPTIONS

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def test_the_docs_own_benchmark_works_everywhere(spatial, server, pytester):
    example = re.search(
        r"```python\n(.*?)```", (DOCS / "guide/own-benchmark.md").read_text(), re.S
    )[1]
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
    command = Path(sys.executable).with_name("pytest-spatial")
    assert len(pytester.run(command, "generate", "test_turns:turns").outlines) == 20
    assert pytester.run(command, "check", "test_turns:turns").ret == 0


def test_every_option_and_public_name_is_documented():
    options = (DOCS / "reference/options.md").read_text()
    names = (DOCS / "guide/own-benchmark.md").read_text()
    assert [name for name in OPTIONS if f"`{name}" not in options] == []
    assert [name for name in pytest_spatial.__all__ if f"`{name}`" not in names] == []
    assert all(getattr(pytest_spatial, name) for name in pytest_spatial.__all__)


def test_every_documented_search_of_a_hosted_model_has_a_budget():
    """Without one, its estimate passes the limit above which a run is refused."""
    text = "".join(page.read_text() for page in [ROOT / "README.md", *DOCS.rglob("*.md")])
    commands = re.findall(r"^pytest .*(?:gpt|claude)-.*", text.replace("\\\n", ""), re.M)
    searches = [c for c in commands if re.search("--spatial-(horizon|min-ratio|axis)", c)]
    assert searches
    assert [command for command in searches if "budget" not in command] == []


def anchors_and_links(page):
    """The anchors that GitHub gives a page's headings, and the targets of its links and images."""
    html = MarkdownIt().enable("table").render(page.read_text())
    headings = re.findall(r"<h\d>(.*?)</h\d>", html)
    anchors = {re.sub(r"<.*?>|&\w+;|[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
    return anchors, re.findall(r'<(?:a href|img src)="(.*?)"', html)


def test_every_link_of_the_manual_resolves_and_every_page_is_linked():
    pages = {page: anchors_and_links(page) for page in [ROOT / "README.md", *DOCS.rglob("*.md")]}
    broken, reached = [], set()
    for page, (_, links) in pages.items():
        for link in (link for link in links if "://" not in link):
            path, _, anchor = link.partition("#")
            reached.add(target := (page.parent / path).resolve() if path else page)
            if not target.exists() or (anchor and anchor not in pages[target][0]):
                broken.append(f"{page.name}: {link}")
    assert broken == []
    assert set(pages) - reached <= {ROOT / "README.md"}


def test_every_page_that_the_code_names_exists():
    code = [*(ROOT / "pytest_spatial").rglob("*.py"), *(ROOT / "scripts").glob("*.py")]
    named = {page for file in code for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
