"""The gate's verdict. docs/reference/gate.md gives the rules and how often they err."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Any

from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.statistics import tango_bound
from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.file.format import Results, transcript
from pytest_spatial.results.file.identity import model_changes, other_weights
from pytest_spatial.results.gate.baseline import is_whole, matches
from pytest_spatial.results.gate.ratio import ratios, unmatched
from pytest_spatial.results.gate.rescoring import by_todays_rules
from pytest_spatial.results.stats.pairing import (
    Pair,
    Paired,
    by_model,
    by_strategy,
    compare,
    group_name,
    holm,
    pair,
    pooled_options,
)
from pytest_spatial.results.text.explain import clip

ALPHA = 0.05
REGRESSED, INCONCLUSIVE = 10, 11
_LONGEST_REPLY = 4000  # characters
_FALLS = 2  # told with their intervals
_NOT_WHOLE = "The run is empty or incomplete, and such a run never passes."
_RESCORED = "Scores fell where the replies are the same, so the drop is not the model's."


@dataclass(frozen=True)
class Rules:
    margin: float = 0.05
    min_accuracy: float | None = None
    common: bool = False  # compare the cases that both runs have, whatever else the baseline has
    allow_inconclusive: bool = False
    min_ratio: float | None = None  # judge the horizons, and not the cases

    def __post_init__(self) -> None:
        if not 0 <= self.margin < 1:
            raise BadInput(f"the margin is a share from 0 to 1, such as 0.05, not {self.margin:g}")
        if not 0 <= (self.min_accuracy or 0) <= 1:
            raise BadInput(f"the least accuracy is from 0 to 1, not {self.min_accuracy:g}")
        if self.min_ratio is not None and not 0 < self.min_ratio < math.inf:
            raise BadInput(f"the least ratio is above 0, such as 0.7, not {self.min_ratio:g}")


@dataclass(frozen=True)
class _Test:
    model: str
    group: str
    is_overall: bool
    result: Paired
    pooled: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        group = group_name(self.group, self.pooled)
        return group if self.model == NO_MODEL else f"{self.model}, {group}"


def judge(baseline: Results | None, candidate: Results, rules: Rules) -> dict[str, Any]:
    """What the results file holds under `gate`."""
    if baseline and rules.min_ratio:
        return _judge_horizons(baseline, candidate, rules, rules.min_ratio)
    fair, notes = by_todays_rules(baseline, candidate) if baseline else (None, [])
    # A change in the user's own code also moves the scores of unchanged replies.
    doubted = notes and _judge(baseline, candidate, rules)["verdict"] == "regressed"
    gate = _judge(fair, candidate, rules, [_RESCORED] if doubted else [])
    horizons = [row["reason"] for row in ratios(baseline, candidate, 1)] if baseline else []
    return {**gate, "reasons": [*gate["reasons"], *horizons, *notes]}


def _judge(
    baseline: Results | None, candidate: Results, rules: Rules, known_doubts: Sequence[str] = ()
) -> dict[str, Any]:
    tests, pairs, missing = _compare(baseline, candidate)
    adjusted = _adjusted(tests)
    drops = [test for test in tests if adjusted[test] <= ALPHA]
    outdated = other_weights(candidate["run"].get("models", {}))
    regressions = [] if outdated else [t for t in drops if t.result.drop_bound > rules.margin]
    whole = not outdated and _can_pass(baseline, candidate, tests)
    if whole:
        below = list(_under_floor(candidate, rules.min_accuracy))
        doubts = _unscored(missing, rules)
        if not regressions:
            unsure = [t for t in tests if t.is_overall and t.result.drop_bound > rules.margin]
            doubts += [*known_doubts, *(_unsettled(test, rules.margin) for test in unsure)]
    else:
        below, doubts = [], outdated or [_NOT_WHOLE]

    verdict, code = "held", 0
    if regressions or below:
        verdict, code = "regressed" if regressions else "under the floor", REGRESSED
    elif doubts:
        verdict, code = "inconclusive", 0 if whole and rules.allow_inconclusive else INCONCLUSIVE
    reasons = [
        *_falls(regressions, f", which may be more than the margin of {rules.margin:g}"),
        *below,
        *doubts,
        *model_changes(baseline, candidate),
        *(_held(tests, rules) if verdict == "held" else ()),
        *_falls([t for t in drops if t not in regressions], ": real, but within the margin"),
        *_all_replayed(candidate),
    ]
    return {
        "verdict": verdict,
        "exit_code": code,
        "reasons": reasons,
        **vars(rules),
        "tests": [
            {"model": t.model, "group": t.group, "pooled": list(t.pooled)}
            | {**vars(t.result), "p_adjusted": adjusted[t]}
            for t in tests
        ],
        "baseline": baseline.get("name") if baseline else None,
        **_changes(pairs),
    }


def _judge_horizons(
    baseline: Results, candidate: Results, rules: Rules, least: float
) -> dict[str, Any]:
    rows, outdated = (
        ratios(baseline, candidate, least),
        other_weights(candidate["run"].get("models", {})),
    )
    whole = bool(rows) and is_whole(candidate) and not outdated
    lacking = [] if rules.common and rows else list(unmatched(baseline, candidate))
    verdicts = {row["verdict"] for row in rows} if whole else set()
    verdict, code = "inconclusive", 0 if whole and rules.allow_inconclusive else INCONCLUSIVE
    if "regressed" in verdicts:
        verdict, code = "regressed", REGRESSED
    elif verdicts == {"held"} and not lacking:
        verdict, code = "held", 0
    rule = f"A horizon holds when its ratio is at least {least:g} (one-sided 95%)."
    more = " More --spatial-horizon-cases, in the baseline too, would narrow it."
    reasons = [
        *(row["reason"] for row in sorted(rows, key=lambda row: row["interval"])),
        rule + more * ("inconclusive" in verdicts),
        *lacking,
        *([] if is_whole(candidate) and not outdated else outdated or [_NOT_WHOLE]),
        *model_changes(baseline, candidate),
        *_all_replayed(candidate),
    ]
    facts = {"tests": [], "ratios": rows, "baseline": baseline.get("name"), **_changes([])}
    return {"verdict": verdict, "exit_code": code, "reasons": reasons, **vars(rules), **facts}


def _adjusted(tests: Sequence[_Test]) -> dict[_Test, float]:
    """A test with no differing problem cannot reject, so it takes no share of the level."""
    live = [test for test in tests if test.result.lost or test.result.gained]
    p_values = holm([test.result.p_drop for test in live])
    return dict.fromkeys(tests, 1.0) | dict(zip(live, p_values, strict=True))


def _can_pass(baseline: Results | None, candidate: Results, tests: Sequence[_Test]) -> bool:
    if not is_whole(candidate) or all(case["score"] is None for case in candidate["cases"]):
        return False
    # Solvers that pair up say nothing of a model that does not.
    compared = {test.model for test in tests}
    return not baseline or (bool(compared) and by_model(candidate["cases"]).keys() <= compared)


def _unscored(missing: int, rules: Rules) -> list[str]:
    if not missing or rules.common:
        return []
    return [
        f"{count(missing, 'case')} that the gate needs went unscored. To judge by the rest, "
        "add --spatial-common (--common)."
    ]


def _all_replayed(candidate: Results) -> Iterator[str]:
    if candidate["run"].get("replayed_calls") and not candidate["run"].get("live_calls"):
        yield "Every call was replayed, so this cannot show drift in a hosted model."


def _changes(pairs: Sequence[Pair]) -> dict[str, Any]:
    lost = [(before, after) for before, after in pairs if score_of(after) < score_of(before)]
    return {
        "levels": _by_level(pairs),
        "before": {after["id"]: _as_it_was(before) for before, after in lost},
        "lost": [after["id"] for _, after in lost],
        "gained": [after["id"] for before, after in pairs if score_of(after) > score_of(before)],
    }


def problems_needed(lost: float, gained: float, margin: float, start: float = 10) -> int | None:
    """About how many problems give a verdict, at these shares lost and gained."""
    z = NormalDist().inv_cdf(1 - ALPHA)
    n = float(start)
    while n < 10**7:
        n *= 1.05
        significant = (lost - gained) * n - 1 > z * math.sqrt((lost + gained) * n)
        if significant or tango_bound(lost * n, gained * n, math.ceil(n)) <= margin:
            step = 10 ** max(0, int(math.log10(n)) - 1)
            return int(math.ceil(n / step) * step)
    return None


def _compare(baseline: Results | None, candidate: Results) -> tuple[list[_Test], list[Pair], int]:
    """The tests, all pairs, and how many cases that should have a score have none."""
    if not baseline:
        return [], [], sum(case["score"] is None for case in candidate["cases"])
    tests: list[_Test] = []
    everything: list[Pair] = []
    missing = 0
    for match in matches(baseline["cases"], candidate["cases"]):
        pairs = pair(match.before, match.after)
        missing += sum(case["score"] is not None for case in match.before) - len(pairs)
        groups = by_strategy(pairs)
        # Solvers would dilute the overall figure, so they make it only where there is no other.
        calling = {name for name, group in groups.items() if any(b["calls"] for _, b in group)}
        counted = calling or (set() if match.model == NO_MODEL and tests else set(groups))
        if len(counted) > 1:
            overall = [p for name, group in groups.items() if name in counted for p in group]
            tests.append(_Test(match.model, "overall", True, compare(overall)))
        tests += [
            _Test(match.model, name, counted == {name}, compare(g), tuple(pooled_options(g)))
            for name, g in groups.items()
        ]
        everything += pairs
    return tests, everything, missing


def _as_it_was(case: Record) -> dict[str, Any]:
    """Enough of a baseline's case to see what changed, without the baseline's file."""
    replies = [call["reply"] for call in transcript(case) if not call.get("metric")]
    kept = {name: case[name] for name in ("model", "outcome", "score", "answer")}
    return {**kept, "reply": clip(replies[-1], _LONGEST_REPLY) if replies else None}


def _under_floor(candidate: Results, floor: float | None) -> Iterator[str]:
    scored = [case for case in candidate["cases"] if case["score"] is not None]
    for model, cases in (by_model(scored) or {"The run": scored}).items():
        accuracy = fmean(map(score_of, cases))
        if floor is not None and accuracy < floor - 1e-12:
            yield f"{model} scored {accuracy:.3f}, under the floor of {floor:g}."


def _by_level(pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """Where cases were lost, the largest drop first."""
    levels = defaultdict(list)
    for before, after in pairs:
        chosen = show_settings({**after["level"], **after["options"]})
        group = f"{after['benchmark']} {after['strategy']}"
        levels[after["model"], group, chosen].append((score_of(before), score_of(after)))
    rows = [
        dict(zip(("model", "group", "level"), names, strict=True))
        | {"n": len(scores), "before": fmean(a for a, _ in scores)}
        | {"after": fmean(b for _, b in scores), "lost": sum(b < a for a, b in scores)}
        for names, scores in levels.items()
        if any(b < a for a, b in scores)
    ]
    return sorted(rows, key=lambda row: (row["after"] - row["before"]) * row["n"])


def _falls(tests: Sequence[_Test], meaning: str) -> list[str]:
    worst = sorted(tests, key=lambda test: (not test.is_overall, test.result.difference))
    told = []
    for test in worst[:_FALLS]:
        most, least = (-change for change in test.result.interval)
        told.append(f"{_fell(test)}, with a 95% interval of {least:.3f} to {most:.3f}{meaning}.")
    if others := worst[_FALLS:]:
        spans = (f"{t.name} ({t.result.before:.3f} to {t.result.after:.3f})" for t in others)
        told.append(f"So did {'; '.join(spans)}.")
    return told


def _fell(test: _Test) -> str:
    before, after = test.result.before, test.result.after
    return f"{test.name} fell by {before - after:.3f} (from {before:.3f} to {after:.3f})"


def _unsettled(test: _Test, margin: float) -> str:
    result = test.result
    needed = problems_needed(result.lost_share, result.gained_share, margin, result.effective_n)
    advice = f"About {needed:,} would settle it" if needed else "No number would settle it"
    sample = count(result.n, "problem")
    if result.effective_n < 0.8 * result.n:
        sample += f", which share prompts and so count as {result.effective_n:.0f},"
    opening = f"{_fell(test)}, but" if result.difference < 0 else f"{test.name}:"
    return (
        f"{opening} {sample} cannot show whether it got worse. The drop may be up to "
        f"{result.drop_bound:.3f}, over the margin of {margin:g}. {advice} at these rates."
    )


def _held(tests: Sequence[_Test], rules: Rules) -> Iterator[str]:
    for test in tests:
        if test.is_overall:
            yield (
                f"{test.name}: any drop is at most {max(0, test.result.drop_bound):.3f} "
                f"(one-sided 95%), within the margin of {rules.margin:g}."
            )
    if rules.min_accuracy is not None:
        yield f"The accuracy is at least {rules.min_accuracy:g}."
