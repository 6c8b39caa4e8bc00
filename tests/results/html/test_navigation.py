"""The ways through the page, by pointer and by keyboard."""

from playwright.sync_api import expect

from pytest_spatial.results.html import Source, write_page
from tests.results.html.support import cells, choose, open_case, results_of, scored

expect.set_options(timeout=30_000)


def listed(page, n, of=40):
    expect(page.locator("#count")).to_have_text(f"{n} of {of} cases")


def tab_to(page, selector, most, key="Tab"):
    for _ in range(most):
        page.keyboard.press(key)
        if page.evaluate("s => document.activeElement.matches(s)", selector):
            return
    raise AssertionError(f"{selector} is more than {most} presses of {key} away")


def test_by_keyboard_from_the_overview_to_one_problem_side_by_side(visit, two_models):
    run, path = two_models
    page = visit(path)
    expect(page.locator(".overview")).to_be_in_viewport(ratio=1)
    tab_to(page, "[data-name=weak] .result", 9)
    page.keyboard.press("Enter")
    listed(page, 10)
    tab_to(page, "[name=outcome]", 5, "Shift+Tab")
    page.keyboard.type("w")
    expect(page.locator(".case .tag.correct")).to_have_count(0)
    tab_to(page, ".case > summary", 5)
    page.keyboard.press("Enter")
    page.locator(".case .frame svg").wait_for()
    id = page.inner_text(".case[open] .id")
    (case,) = [case for case in run if case["id"].endswith(f"[{id}]")]

    tab_to(page, ".body > p > button", 5)
    page.keyboard.press("Enter")
    same = [case, *(c for c in run if c["problem_id"] == case["problem_id"] and c is not case)]
    expect(page.locator("#compare h3")).to_have_text(
        [f"{c['outcome']} {c['model']} · {c['strategy']}" for c in same]
    )
    assert cells(page, "#compare .columns dd.answer") == [c["answer"] for c in same]
    first, second = (page.locator("#compare .card").nth(n).bounding_box() for n in (0, 1))
    assert first["y"] == second["y"]
    page.keyboard.press("Escape")
    expect(page.locator(".body > p > button")).to_be_focused()


def test_a_link_works_each_time_and_takes_the_focus_along(visit, two_models):
    page = visit(two_models[1])
    for _ in range(2):
        page.click(".aside")
        expect(page.locator("#count")).to_be_in_viewport()
        expect(page.locator("header")).to_be_in_viewport()
        tab_to(page, ".case > summary", 1)
    for place in ("overview", "cases"):
        page.click(f"nav [data-place={place}]")
        assert page.url.endswith(f"#{place}?benchmark=stepgame&outcome=missed")
        expect(page.locator(f"#{place} h2")).to_be_in_viewport()


def test_back_undoes_each_step_and_a_reload_keeps_what_is_open(visit, two_models):
    page = visit(two_models[1])
    choose(page, model="weak", strategy="cot")
    page.locator("[name=text]").press_sequentially("k3-t0")
    listed(page, 5)
    page.go_back()
    listed(page, 10)
    assert page.input_value("[name=text]") == ""
    page.go_back()
    listed(page, 20)
    page.click("#clear")
    page.click("#more")
    expect(page.locator(".case > summary").nth(25)).to_be_focused()
    problem = open_case(page, 30).locator("dd.problem").inner_text()
    page.reload()
    expect(page.locator(".case[open] dd.problem")).to_have_text(problem)
    expect(page.locator(".case[open] > summary")).to_be_in_viewport()

    page.get_by_role("button", name="Compare all 4 answers").click()
    page.reload()
    expect(page.locator("#compare dd.problem")).to_have_text(problem)
    page.go_back()
    expect(page.locator("#compare")).to_be_hidden()


def test_back_returns_the_focus_and_a_second_comparison_opens_at_its_top(visit, two_models):
    page = visit(two_models[1], width=390)
    link = page.locator(".aside")
    link.press("Enter")
    expect(page.locator("#count")).to_be_focused()
    page.go_back()
    expect(link).to_be_focused()
    for number in (0, 1):
        open_case(page, number).get_by_role("button", name="Compare all").click()
        expect(page.locator("#compare")).to_be_visible()
        assert page.evaluate("compare.scrollTop") == 0
        assert page.evaluate("compare.scrollTop = 300, compare.scrollTop") == 300
        page.get_by_role("button", name="Close").click()


def test_a_click_takes_the_nearest_mark_of_a_crowded_chart(visit, tmp_path):
    run = [c for m in "abcdef" for k in range(8) for c in scored(m, [1], k, level={"k": k})]
    write_page([Source("", results_of(run))], tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    for model in "ac":
        mark = page.locator(f".plot a[href*='model={model}&strategy=direct&level.k=3']")
        mark.click(force=True)  # at its middle, where a later model's link lies on top
        listed(page, 1, 48)
        assert page.url.count(f"model={model}&strategy=direct&level.k=3") == 1


def test_search_takes_words_in_any_order_and_reads_the_problem(visit, two_models):
    run, path = two_models
    page, sentence = visit(path), run[7]["problem"]["story"][0]
    for text, n in {
        "weak-cot ": 10,
        "K3  weak": 10,
        f'"{sentence}" strong': 2,
        '"k3 weak"': 0,
    }.items():
        page.fill("[name=text]", "")
        listed(page, 40)
        page.fill("[name=text]", text)
        listed(page, n)


def test_each_level_is_picked_alone(visit, tmp_path):
    levels = [{"k": 2}, {"k": 10}, {"k": 10, "noise": "loud"}, {"k": 2, "noise": "loud"}]
    run = [c for n, level in enumerate(levels) for c in scored("a", [1, 0], 2 * n, level=level)]
    write_page([Source("", results_of(run))], tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    assert cells(page, "[name='level.k'] option") == ["all", "2 (4)", "10 (4)"]
    assert choose(page, **{"level.k": "10"}) == "4 of 8 cases"
    assert choose(page, **{"level.noise": "default"}) == "2 of 8 cases"


def test_a_chart_leads_to_the_cases_of_each_mark(visit, two_models):
    run, path = two_models
    page = visit(path)
    page.locator(".plot a[href*='model=weak&strategy=cot&level.k=3']").click()
    listed(page, 5)
    page.locator(".plot a[href*='model=weak&strategy=cot&outcome=wrong']").click()
    listed(page, sum(c["outcome"] == "wrong" for c in run[30:]))
    page.locator(".legend").get_by_role("link", name="strong · base").first.press("Enter")
    listed(page, 10)


def test_where_two_models_differ(visit, two_models):
    run, path = two_models
    pairs = list(zip(run[:20], run[20:], strict=True))
    differing = [weak for strong, weak in pairs if strong["score"] != weak["score"]]
    page = visit(path)
    page.locator(".comparison summary", has_text="strong (before) against weak").click()
    page.get_by_text("The cases where the two differ").first.click()
    listed(page, len(differing))
    assert [f"test_x.py::test[{id}]" for id in cells(page, ".id")] == [c["id"] for c in differing]
    assert cells(page, ".case .who + .tag") == [
        f"strong: {'wrong' if case['score'] else 'correct'}" for case in differing
    ]
