"""A baseline that other rules scored: what they changed is no change in the model."""

import shlex
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.text import count
from pytest_spatial.results.file.format import Results, transcript
from pytest_spatial.results.gate.baseline import matches
from pytest_spatial.results.stats.pairing import pair
from pytest_spatial.results.text.commands import for_pasting


def by_todays_rules(baseline: Results, candidate: Results) -> tuple[Results, list[str]]:
    """The baseline with the candidate's score where the replies are the same, and a note."""
    then, now = (results["run"].get("scoring", 1) for results in (baseline, candidate))
    if then == now:
        return baseline, []
    rescored = {
        id(before): {**before, "score": after["score"], "outcome": after["outcome"]}
        for match in matches(baseline["cases"], candidate["cases"])
        for before, after in pair(match.before, match.after)
        if before["score"] != after["score"] and _same_replies(before, after)
    }
    older = baseline if then < now else candidate
    arguments = [a for a in older["run"].get("arguments", []) if "--spatial-record" not in a]
    output = f"--spatial-json={older.get('name', 'results.json')}"
    command = shlex.join(["pytest", *for_pasting(arguments), "--spatial-record=none", output])
    moved = f" {count(len(rescored), 'score')} moved with no change in the reply." * bool(rescored)
    note = (
        f"The baseline was scored by version {then} of the scoring rules and this run by version "
        f"{now}, so a difference may not be the model's.{moved} To refresh the "
        f"{'baseline' if then < now else 'candidate'} from its cassettes, at no cost, replay its "
        f"tests: {command}"
    )
    return {**baseline, "cases": [rescored.get(id(c), c) for c in baseline["cases"]]}, [note]


def _same_replies(*cases: Record) -> bool:
    before, after = ([c for c in transcript(case) if not c.get("metric")] for case in cases)
    return bool(before) and len(before) == len(after) and all(map(_same_reply, before, after))


def _same_reply(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Newer rules may split off thinking that older ones left in the reply."""
    if after.get("thinking") and not before.get("thinking"):
        return after["thinking"] in before["reply"] and after["reply"] in before["reply"]
    return all(before.get(name) == after.get(name) for name in ("reply", "finish_reason"))
