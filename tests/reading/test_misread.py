"""Replies after those that were once misread, each a kind of its own."""

import json

import pytest


@pytest.mark.parametrize(("name", "least"), [("replies", 30), ("paths", 7)])
def test_each_reply_has_what_it_wants(cli, reference, tmp_path, name, least):
    rows = list(map(json.loads, (reference / f"faults/{name}.jsonl").read_text().splitlines()))
    missed = []
    for row in rows:
        (tmp_path / "row.jsonl").write_text(json.dumps(row))
        [case] = cli("score", row["benchmark"], tmp_path / "row.jsonl", json=True).cases
        if _part(case, row["want"]) != row["want"]:
            missed.append((row["kind"], _part(case, row["want"])))
    assert len(rows) >= least
    assert not missed


def _part(found, wanted):
    if not isinstance(wanted, dict):
        return found
    return {key: _part(found.get(key), value) for key, value in wanted.items()}
