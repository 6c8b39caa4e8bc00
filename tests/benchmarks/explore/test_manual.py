import re
from pathlib import Path

from pytest_spatial import evaluate

DOCS = Path(__file__).parents[3] / "docs"
DIGGER = """
from pytest_spatial import Reply, ToolCall


def digger(messages, tools):
    steps = [int(m["content"].split()[0]) for m in messages if m["content"].endswith("steps")]
    large = "999" in messages[0]["content"]
    if large or len(steps) < 2:  # in a large field it digs on and on
        hole = {"x": -1, "y": -1} if large else {"x": 9 * len(steps), "y": 0}
    elif len(steps) == 2:
        x = (steps[0] - steps[1] + 9) // 2
        hole = {"x": x, "y": steps[0] - x}
    else:
        return "I have it."
    return Reply("", tool_calls=[ToolCall(tools[0]["function"]["name"], hole)])
"""


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)[1]


def test_the_environment_of_the_page_on_tools_runs(spatial, pytester):
    pytester.makepyfile(test_field=example("guide/tools.md", "python"), models=DIGGER)
    ran = spatial(model="python/models:digger", items=2, trials=1)
    assert [(case["outcome"], case["calls"]) for case in ran.cases] == [
        *[("correct", 4)] * 2,
        *[("truncated", 6)] * 2,
    ]


def test_the_row_of_the_page_on_exploring_is_read(tmp_path):
    (tmp_path / "rows.jsonl").write_text(example("benchmarks/explore.md", "json"))
    (case,) = evaluate("explore", strategy="reference", data=tmp_path / "rows.jsonl").cases
    assert (case["score"], case["expected"]) == (1, ["east", "east", "south"])
