import json

import pytest

HEAVY = [
    "openai",
    "anthropic",
    "google.genai",
    "clingo",
    "numpy",
    "vcr",
    "pytest_spatial.core.case",
]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_project_that_does_not_use_us_does_not_notice(spatial, pytester, workers):
    pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--model')")
    pytester.makepyfile(f"""
        import sys, pytest
        @pytest.fixture
        def answer(): return 42
        def test_plain(answer):
            assert answer == 42
            assert not set({HEAVY}) & set(sys.modules)
    """)
    before = set(pytester.path.iterdir())
    ran = spatial(f"-n{workers}", "--model=x", json=None, cold=True)
    assert (ran.ret, ran.counts) == (0, {"passed": 1})
    assert "spatial" not in ran.out
    written = {path.name for path in set(pytester.path.iterdir()) - before}
    assert written <= {
        "__pycache__",
        ".pytest_cache",
        "stdout",
        "stderr",
        "runpytest-0",
        "runpytest-current",
        ".hypothesis",
    }


def test_options_have_ini_twins(spatial, pytester):
    pytester.makeini("""
        [pytest]
        spatial_strategy = map-asp
        spatial_set =
            k=2,3
            noise=all
        spatial_items = 7
        spatial_trials = 1
    """)
    ran = spatial(suite="stepgame", items=2)
    assert [case["level"] for case in ran.cases] == [{"k": k, "noise": "all"} for k in (2, 2, 3, 3)]


@pytest.mark.parametrize(("items", "changed"), [(499, False), (500, True)])
def test_only_a_large_run_collects_garbage_less_often(spatial, pytester, items, changed):
    pytester.makeconftest("""
        import gc
        seen = [gc.get_threshold()]
        def pytest_runtest_call(): seen[1:] = [gc.get_threshold()]
        def pytest_unconfigure():
            print("changed", seen[0] != seen[1], "restored", seen[0] == gc.get_threshold())
    """)
    ran = spatial(suite="stepgame", strategy="map-asp", set="k=1", items=items, trials=1)
    assert ran.counts == {"passed": items}
    assert f"changed {changed} restored True" in ran.out


def test_a_configured_gate_is_for_whole_runs_of_our_cases(spatial, pytester):
    pytester.makeini("""
        [pytest]
        spatial_baseline = base.json
        spatial_json = out.json
        spatial_model = python/tests.support.stepgame:right_answer
        spatial_strategy = base
        spatial_set = k=1
    """)
    pytester.makepyfile(test_unit="def test_unit(): pass")
    base, out = pytester.path / "base.json", pytester.path / "out.json"
    first = spatial(suite="stepgame", json=None)
    assert (first.ret, "add --spatial-accept" in first.text) == (4, True)
    assert (spatial("-k", "test_unit", json=None).ret, out.exists()) == (0, False)

    assert spatial(suite="stepgame", json=None, accept=True).ret == 0
    before = base.read_text(), out.read_text()
    case = json.loads(before[0])["cases"][0]["id"]
    for arguments in (["test_unit.py"], [case]):
        ran = spatial(*arguments, json=None)
        assert (ran.ret, ran.counts, "Gate" in ran.out) == (0, {"passed": 1}, False)
    assert (base.read_text(), out.read_text()) == before
    assert spatial("test_unit.py", json=None, baseline="base.json").ret == 11
