from pytest_spatial.results.html import Source, cases, write_page
from tests.results.html.firefox import ENTER, ESCAPE, TAB
from tests.results.html.support import results_of


def test_from_the_overview_to_one_problem_side_by_side(firefox, two_models, tmp_path, monkeypatch):
    run, path = two_models[0], tmp_path / "compressed.html"
    monkeypatch.setattr(cases, "_PLAIN_SIZE", 0)
    write_page([Source("", results_of(run))], path)

    def listed(n):
        return firefox.value(f"document.querySelector('#count').innerText == '{n} of 40 cases'")

    firefox.do("browsingContext.navigate", url=path.as_uri(), wait="complete")
    assert listed(40)
    assert firefox.value("[...document.images].every(image => image.naturalWidth)")
    firefox.click("[data-name=weak] .result")
    assert listed(10)
    firefox.click(".aside")
    missed = [case for case in run if case["score"] == 0]
    assert listed(len(missed))

    firefox.press(TAB, ENTER)
    assert firefox.text(".case[open] dd.why") == missed[0]["why"]
    assert missed[0]["answer"] in firefox.text(".case[open] .legend")
    assert firefox.value("document.querySelector('.frame svg .fault')?.getTotalLength()")
    firefox.click(".case[open] button:not(.zoom *)")
    assert firefox.value("document.querySelectorAll('#compare[open] .card').length") == 4
    firefox.press(ESCAPE)
    assert firefox.value("!location.hash.includes('compare')")

    firefox.do("browsingContext.reload", wait="complete")
    assert firefox.text(".case[open] dd.why") == missed[0]["why"]
    firefox.do("browsingContext.traverseHistory", delta=-2)
    assert listed(10)
    assert firefox.messages == []
