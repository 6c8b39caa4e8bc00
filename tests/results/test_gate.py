import numpy
import pytest
from scipy import stats

from pytest_spatial.core.statistics import tango_bound
from pytest_spatial.results.file.format import write_results
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.stats.pairing import compare, holm, pair
from tests.results.runs import cases, results


def sides(n, lost, gained, **fields):
    rest = [1] * (n - lost - gained)
    return cases([1] * lost + [0] * gained + rest, **fields), cases(
        [0] * lost + [1] * gained + rest, **fields
    )


def gate(before, after, **rules):
    return judge(results(before), results(after), Rules(**rules))


@pytest.mark.parametrize(
    ("n", "lost", "gained", "verdict", "reason"),
    [
        (20, 3, 2, "inconclusive", "would settle it"),
        (20, 0, 0, "inconclusive", "About 7"),
        (100, 0, 0, "held", "within the margin"),
        (100, 12, 1, "regressed", "fell by 0.110"),
        (100, 0, 30, "held", "at most 0.000"),
        (2000, 30, 2, "held", "real, but within the margin"),
    ],
)
def test_verdicts(n, lost, gained, verdict, reason):
    judged = gate(*sides(n, lost, gained))
    assert (judged["verdict"], len(judged["lost"]), len(judged["gained"])) == (
        verdict,
        lost,
        gained,
    )
    assert reason in " ".join(judged["reasons"])


def test_one_problem_under_many_strategies_is_one_piece_of_evidence():
    many = [sides(20, 3, 0, strategy=f"s{n}") for n in range(10)]
    judged = gate(
        *([case for side in column for case in side] for column in zip(*many, strict=True))
    )
    assert judged["verdict"] == "inconclusive"
    assert (judged["tests"][0]["n"], judged["tests"][0]["p_drop"]) == (20, 0.125)


def test_a_regression_in_one_group_is_not_hidden_by_the_rest():
    (a, b), (c, d) = sides(60, 15, 0), sides(2000, 0, 15, benchmark="other")
    assert gate(a + c, b + d)["reasons"] == [
        "m, b cot fell by 0.250 (from 1.000 to 0.750), with a 95% interval of 0.151 to 0.381, "
        "which may be more than the margin of 0.05."
    ]


def test_each_group_that_fell_is_named_with_the_options_that_it_pools():
    runs = [sides(60, 30 - n, 0, strategy=f"s{n}") for n in range(3)]
    before, after = ([case for run in runs for case in run[side]] for side in (0, 1))
    for side in (before, after):
        side += [
            {**c, "options": {"shots": 5}, "key": f"{c['key']}+", "score": 0} for c in side[:60]
        ]
    judged = gate(before, after)
    said = " ".join(judged["reasons"])
    assert "s0 (mean over shots) (0.500 to 0.250)" in said
    assert "b s1 fell" in said
    assert "b s2 (1.000 to 0.533)" in said
    assert [judged["levels"][0][side] for side in ("before", "after")] == [1, 0.5]


def test_solvers_do_not_dilute_the_overall_figure():
    before, after = sides(20, 3, 2)
    solver = cases([1] * 2000, strategy="asp", model="none")
    assert gate(before + solver, after + solver)["verdict"] == "inconclusive"
    assert judge(None, results(after + solver), Rules(min_accuracy=0.9))["exit_code"] == 10
    assert gate(solver, solver)["verdict"] == "held"


def test_a_part_of_the_baseline_is_inconclusive_unless_asked_for():
    before, after = sides(200, 0, 0)
    overflowed = [*after[:-1], {**after[-1], "outcome": "overflow", "score": None}]
    for part in (after[:150], overflowed):
        assert gate(before, part)["exit_code"] == 11
        assert gate(before, part, common=True)["verdict"] == "held"
    assert gate(before[:150], after)["verdict"] == "held"


def test_an_empty_or_incomplete_run_never_passes():
    before, after = sides(200, 0, 0)
    lenient = Rules(common=True, allow_inconclusive=True, min_accuracy=0)
    for candidate in (
        results([]),
        results(after, complete=False),
        results(cases([1] * 199 + [None])),
    ):
        assert judge(results(before), candidate, lenient)["exit_code"] == 11
        assert judge(None, candidate, lenient)["exit_code"] == 11


def test_fractions_get_the_permutation_test():
    before, after = [1, 1, 0.5, 1, 0.75, 1, 0.25, 1], [0.5, 0, 0.25, 1, 1, 0.5, 0, 0.25]
    changes = numpy.subtract(after, before)
    exact = stats.permutation_test(
        [changes], numpy.mean, permutation_type="samples", alternative="less"
    )
    assert compare(pair(cases(before), cases(after))).p_drop == pytest.approx(
        exact.pvalue, abs=0.004
    )


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("n", [30, 60, 70, 100, 200])
@pytest.mark.parametrize("gained", [0, 0.02, 0.1])
def test_a_drop_as_large_as_the_margin_is_seldom_within_the_bound(n, gained):
    shares = [gained + 0.05, gained, 0.95 - 2 * gained]
    passing = [
        (a, b, n - a - b)
        for a in range(n // 3)
        for b in range(n // 3)
        if tango_bound(a, b, n) <= 0.05
    ]
    assert stats.multinomial.pmf(passing, n, shares).sum() <= 0.05


def test_two_models_of_one_run_are_compared():
    before, _ = sides(50, 10, 1, model="a")
    _, after = sides(50, 10, 1, model="b")
    (row,) = results(before + after)["comparisons"]
    assert (row["lost"], row["gained"], row["p_adjusted"]) == (10, 1, pytest.approx(24 / 2**11))


def test_compare_on_the_command_line(cli, tmp_path, monkeypatch):
    def compare(before, after, *options):
        for name, run in (("old", before), ("new", after)):
            write_results(run, tmp_path / name)
        return cli("compare", tmp_path / "old", tmp_path / "new", *options)

    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    before, after = map(results, sides(100, 12, 1))
    regressed = compare(before, after)
    assert regressed.ret == 10
    lines = regressed.out.splitlines()
    assert (lines[0].startswith("Gate: regressed."), len(lines) <= 30) == (True, True)
    assert lines[-1].startswith("  pytest test.py -k ")
    assert lines[-1].count("test[m-cot-") == 12
    assert "## pytest-spatial: regressed" in (tmp_path / "summary.md").read_text()
    assert compare(before, after, "--margin", 0.3).ret == 0
    assert compare(before, after, "--margin", 5).ret == 4
    assert compare({**before, "complete": False}, after).ret == 4
    few = [results(side) for side in sides(20, 3, 2)]
    assert (compare(*few).ret, compare(*few, "--allow-inconclusive").ret) == (11, 0)
    other = compare(before, results(cases([1] * 100, strategy="base")))
    assert other.ret == 4
    assert "it has strategies cot where this run has base" in other.out
    (tmp_path / "new").write_text('{"format": 1}')
    assert cli("compare", tmp_path / "old", tmp_path / "new").ret == 4


def test_a_fall_that_too_few_problems_cannot_prove_is_still_called_a_fall():
    judged = gate(cases([1] * 3), cases([0] * 3))
    assert judged["verdict"] == "inconclusive"
    assert "fell by 1.000 (from 1.000 to 0.000), but 3 problems cannot" in judged["reasons"][0]
