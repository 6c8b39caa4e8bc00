import dataclasses
import itertools
import json
import random
import subprocess
import sys

import pytest

from pytest_spatial import (
    Benchmark,
    Score,
    evaluate,
    read_choice,
    reward,
    stepgame,
    tasks,
)
from pytest_spatial.benchmarks.dice import ANIMALS
from pytest_spatial.benchmarks.explore.explorer import careful_search
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS
from pytest_spatial.benchmarks.topology import CODES
from pytest_spatial.core.strategies import strategy_of
from pytest_spatial.data.problems import read_items
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.integrations.trl import Explore
from pytest_spatial.integrations.verl import as_verl, compute_score

ONE_CALL = [
    (name, strategy)
    for name in sorted(installed())
    for strategy, function in find_benchmark(name).strategies.items()
    if strategy_of(function).calls == 1 or strategy == "naive"
]


def take(n, *arguments, **settings):
    return list(itertools.islice(tasks(*arguments, **settings), n))


def rewards(rows, completions):
    """Called as TRL calls it."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    prompts = columns.pop("prompt")
    return reward(prompts=prompts, completions=completions, trainer_state=None, **columns)


def said(message):
    content = message["content"]
    return content if isinstance(content, str) else "\n\n".join(p.get("text", "") for p in content)


def every_answer(name, rows):
    """The right one comes last, where a reader that takes the last would find it."""
    if name == "stepgame":
        return [", ".join([*sorted(OFFSETS.keys() - {r["answer"]}), r["answer"]]) for r in rows]
    if name == "prontoqa":
        return ["True, False" if row["answer"] == "False" else "False, True" for row in rows]
    if name in ("topology", "dice"):
        choices = {*CODES} if name == "topology" else {*ANIMALS}
        return [", ".join([*sorted(choices - {r["answer"]}), r["answer"]]) for r in rows]
    if name.startswith("maze-"):
        return ["True, False"] * len(rows)
    cells = itertools.product(range(20), range(20), *[range(3)] * (name == "locate"))
    return [", ".join(map(str, cells))] * len(rows)


@pytest.mark.parametrize(("name", "strategy"), ONE_CALL)
def test_only_the_solvers_answer_is_rewarded(name, strategy):
    rows = take(1 if name == "robot" else 4, name, strategy)
    assert rewards(rows, [row["answer"] for row in rows]) == [1] * len(rows)
    for texts in (
        [""] * len(rows),
        [said(row["prompt"][-1]) for row in rows],
        ["\n\n".join(map(said, row["prompt"])) for row in rows],
        every_answer(name, rows),
        [f"Answer: {text}" for text in every_answer(name, rows)],
    ):
        assert rewards(rows, texts) == [0] * len(rows), texts[0][:200]


def test_an_answer_that_is_only_implied_earns_nothing():
    (row,) = take(1, "stepgame", "cot", k=1)
    names = json.loads(row["problem"])["question"]
    assert rewards([row], [f"Answer: {row['answer']}"]) == [1]
    assert rewards([row], [f"{names} Going by the story, I make it {row['answer']} of it."]) == [0]


def test_no_completion_makes_it_raise():
    (row,) = take(1, "maze", "base")
    chat = [{"role": "assistant", "content": row["answer"]}]
    odd = [None, "\0\ud800", "(" * 5000, f"({'9' * 5000},1)", [], [{"role": "assistant"}], chat]
    assert rewards([row] * len(odd), odd) == [0, 0, 0, 0, 0, 0, 1]


def test_training_problems_are_seeded_and_are_not_those_of_a_run():
    rows = take(30, "stepgame", "base", k=[5, 6])
    assert rows == take(30, "stepgame", "base", k="5..6") != take(30, "stepgame", "base", 1, k=5)
    assert [json.loads(row["problem"])["k"] for row in rows[:4]] == [5, 6, 5, 6]
    tested = evaluate("stepgame", strategy="map-asp", set={"k": [5, 6]}, items=15).cases
    stories = {tuple(json.loads(row["problem"])["story"]) for row in rows}
    assert len(stories) == 30
    assert not stories & {tuple(case["problem"]["story"]) for case in tested}


def test_a_prompt_keeps_its_pictures():
    (row,) = take(1, "maze", "base", format="image", shots=0)
    parts = [part["type"] for message in row["prompt"] for part in message["content"]]
    assert parts.count("image") == len(row["images"]) == 1
    assert rewards([row], [row["answer"]]) == [1]


def test_a_strategy_of_several_calls_is_refused():
    with pytest.raises(ValueError, match="tot does not make exactly one call"):
        tasks("stepgame", "tot")


def test_a_users_strategy_and_benchmark():
    def backwards(problem, llm):
        return read_choice(llm(f"Say {problem.word[::-1]} backwards."), ["north", "south"])

    @dataclasses.dataclass
    class Word:
        word: str

    words = Benchmark(
        "words",
        lambda rng: Word(rng.choice(["north", "south"])),
        {},
        {"backwards": backwards},
        lambda problem, answer: Score(answer == problem.word, problem.word),
    )
    rows = take(6, words, "backwards")
    assert rewards(rows, ["north"] * 6) == [row["answer"] == "north" for row in rows]

    def shuffled(problem, llm, rng: random.Random):
        order = rng.sample(sorted(OFFSETS), len(OFFSETS))
        return order[int(llm(f"{problem.story} {problem.question} {order}").text)]

    rows = take(5, dataclasses.replace(stepgame, strategies={"pick": shuffled}), "pick")
    offered = [
        json.loads("[" + said(r["prompt"][0]).split("[")[-1].replace("'", '"')) for r in rows
    ]
    picks = [str(order.index(row["answer"])) for order, row in zip(offered, rows, strict=True)]
    assert rewards(rows, picks) == [1] * 5


def test_generate_writes_rows_that_reward_and_audit_take(cli, tmp_path):
    out = cli("generate", "stepgame", "--strategy=cot", "--preset=frontier", "--items=1").out
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["k_hop"] for row in rows] == [20, 100, 500]
    assert rewards(rows, [row["label"] for row in rows]) == [1] * 3
    (tmp_path / "rows.jsonl").write_text(out)
    assert cli("audit", "stepgame", tmp_path / "rows.jsonl").ret == 0


def test_several_benchmarks_take_turns_with_the_settings_that_they_know():
    rows = take(4, [stepgame, "maze"], {"stepgame": "cot", "maze": "base"}, k=[3, 7], size=6)
    assert [(row["benchmark"], row["size"]) for row in rows] == [
        ("stepgame", 3),
        ("maze", 6),
        ("stepgame", 7),
        ("maze", 6),
    ]
    assert json.loads(rows[2]["level"])["k"] == 7
    assert rows[::2] == take(2, "stepgame", "cot", k=[3, 7])
    assert rewards(rows, [row["answer"] for row in rows]) == [1] * 4
    with pytest.raises(ValueError, match="unknown level or option 'hop'"):
        tasks(["stepgame", "prontoqa"], "cot", hop=2)


def test_text_takes_the_form_of_parts_only_beside_pictures():
    import pyarrow

    rows = take(2, ["stepgame", "maze"], "cot", format="image")
    assert [bool(row["images"]) for row in rows] == [False, True]
    assert len(pyarrow.array([row["prompt"] for row in rows])) == 2
    (alone,) = take(1, "stepgame", "cot")
    assert "images" not in alone
    assert [m["content"] for m in alone["prompt"]] == [said(m) for m in rows[0]["prompt"]]


def test_a_row_of_another_task_gets_none_and_one_text_is_one_completion():
    (row,) = take(1, "stepgame", "cot")
    gaps = (None, "", float("nan"))
    others = [{**dict.fromkeys(row, gap), "problem": "2 + 2"} for gap in gaps]
    assert rewards([row, *others], [row["answer"]] * 4) == [1, None, None, None]
    assert reward(row["answer"], "stepgame", "cot", row["problem"]) == [1]
    with pytest.raises(ValueError, match="unknown benchmark"):
        reward(["left"], "stepgam", "cot", row["problem"])


def test_thinking_can_be_required_to_close():
    (row,) = take(1, "stepgame", "cot")
    said = f"so the answer is {row['answer']}."
    completions = [
        f"{said} Wait, but maybe I have mixed up the",
        f"<think>{said}",
        f"{said}</think>",
        f"Hmm.</think>{said}",
        f"<think>Hmm.</think>{said}",
        [{"role": "assistant", "reasoning_content": "Hmm.", "content": said}],
    ]
    scores = reward(completions, "stepgame", "cot", row["problem"], closed_thinking=True)
    assert scores == [0, 0, 0, 1, 1, 1]
    given = as_verl(row)
    columns = {"data_source": given["data_source"], "extra_info": given["extra_info"]}
    columns["ground_truth"] = given["reward_model"]["ground_truth"]
    assert compute_score(solution_str=said, **columns) == 1
    assert compute_score(solution_str=said, closed_thinking=True, **columns) == 0


def test_an_episode_is_rewarded_for_the_walk_that_it_made():
    (row,) = take(1, "explore", "tools", rooms=12)
    environment = Explore()
    assert environment.reset(**row) is None
    walk = list(careful_search(environment.building)[0])
    call = {"type": "function", "function": {"name": "move", "arguments": {"directions": walk}}}
    turns = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "name": "move", "content": environment.move(walk)},
        {"role": "assistant", "content": row["answer"]},
    ]
    assert turns[1]["content"].count("Went") == len(walk)
    broken = {**turns[0], "tool_calls": [{"function": {"name": "move", "arguments": "up"}}]}
    episodes = [turns, [broken, *turns], turns[2:], turns[:1], [broken, turns[2]]]
    assert rewards([row] * 5, episodes) == [1, 1, 0, 0, 0]
    environment.reset(**row)
    assert environment.walk == []


def test_a_bundled_name_is_given_back_after_a_copy_has_used_it():
    harsh = dataclasses.replace(stepgame, oracle=lambda problem, answer: Score(0, "left"))
    for benchmark, score in ((harsh, 0), (stepgame, 1)):
        rows = take(2, benchmark, "cot")
        assert rewards(rows, [row["answer"] for row in rows]) == [score] * 2


@pytest.mark.parametrize("name", sorted(installed()))
def test_generate_writes_a_file_with_sizes_that_it_reads(name, cli, tmp_path):
    path = tmp_path / "new" / "rows.jsonl"
    assert cli("generate", name, "--items=1", "--to", path).out == ""
    row, axis = json.loads(path.read_text().splitlines()[0]), find_benchmark(name).axis
    assert row["size"] == (axis and json.loads(row["level"])[axis.level])
    before = path.read_text()
    assert cli("generate", name, "--set=unknown=1", "--to", path).ret != 0
    assert path.read_text() == before
    assert len(read_items(find_benchmark(name), path)) == len(before.splitlines())


def test_the_rows_and_the_reward_need_no_providers_sdk():
    code = """
import sys
sys.modules.update(dict.fromkeys(["openai", "anthropic", "google", "httpx2", "pytest"]))
from pytest_spatial import Curriculum, reward, tasks
for row in next(tasks("stepgame", "cot")), next(Curriculum("prontoqa", "cot")):
    assert reward(row["answer"], **row) == [1]
"""
    subprocess.run([sys.executable, "-c", code], check=True)
