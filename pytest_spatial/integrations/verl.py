"""Rows and a reward in the forms that verl takes. Neither needs verl itself."""

from collections.abc import Mapping
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.engine.training.rewards import reward


def as_verl(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row of `tasks` or `generate --strategy`, for verl's Parquet files."""
    if "images" in row:
        raise BadInput("as_verl takes rows of text, and this one is from a stream with pictures")
    return {
        "data_source": row["benchmark"],
        "prompt": row["prompt"],
        "reward_model": {"style": "rule", "ground_truth": row["problem"]},
        "extra_info": {name: row[name] for name in ("strategy", "size", "level")},
    }


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    closed_thinking: bool = False,
    **others: Any,
) -> float:
    """`reward` for one row of `as_verl`."""
    strategy = (extra_info or {}).get("strategy", "")
    (score,) = reward(
        [solution_str], data_source, strategy, ground_truth, closed_thinking=closed_thinking
    )
    if score is None:  # which verl cannot take, and 0 would hide the mistake
        raise BadInput(f"this row of {data_source} has no strategy in extra_info; use as_verl")
    return score
