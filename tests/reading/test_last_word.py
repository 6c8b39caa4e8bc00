"""The last whole path, or the last move, that a reply stands by is its answer."""

import pytest

from pytest_spatial import NoAnswer, Reply, read_choice, read_path
from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.replies import read_move, read_route
from pytest_spatial.benchmarks.pathplan.views import View

ENDS = (0, 0), (2, 1)
PATH = [(0, 0), (1, 0), (1, 1), (2, 1)]
SHORT = [(0, 0), (1, 0), (2, 0)]
P = "(0,0) -> (1,0) -> (1,1) -> (2,1)"
DRAFT = "(0,0) -> (1,0) -> (1,1) -> (1,2) -> (2,2) -> (2,1)"
NEXT_DOOR = View(Grid(4, 4, (2, 1), (2, 2)), "")


@pytest.mark.parametrize(
    "text",
    [
        f"One route is {DRAFT}.\nThere may be a quicker one.\nPath: {P}\nMoves: down, right, down",
        f"So the path is {DRAFT}.\nWe can save two moves.\n{P}",
        f"One route is {DRAFT}. Another is {P}, which is shorter.",
        f"Wait, the path is {DRAFT}.\nCounting again, the path is: down right down.",
        f"Revised route: {DRAFT}\nThat goes round.\nThe shortest path is {P}.",
        f"The path is {DRAFT}.\n(1,2) is not needed, so the path is {P}.",
        f"Path 1: {DRAFT}\nPath 2: {P}\nSo the shortest path is {P}",
        f"Path: {DRAFT}\nThe best route goes down to (1,0), right to (1,1), down to (2,1).",
        "We walk down to (1, 0), right to (1, 1), and finally down to (2, 1).",
        "Moving south one step to (1,0), then east to (1,1) and then south to (2,1) gets there.",
        f"Tracing the path:\n(0,0) -> (1,0) -> ...\n\nPath found: {P}",
        f"Path: {P}\nTracing the path:\n(0,0) -> (0,1) -> ...",
        f"Path: {P}\nThe end of the path is (1,0) -> (1,1) -> (2,1).",
        f"Path: {P}\nBacktracking, the path is (2,1) -> (1,1) -> (1,0) -> (0,0).",
        f"Path: {P}\nLet me verify the path: (1,1) -> (2,1) -> (2,2) -> (3,2) when counted from 1.",
        f"Path: {P}\nSo the path is right. Possible moves: down, right.",
        f"Path: {P}\nFor comparison, {DRAFT} takes five moves.",
        "A path: down, right, right, down, left (5 steps).\nBest path: down, right, down (3 steps)",
        f"<s> {P}</s>",
        f"Path: {DRAFT}\nShorter path: down to (1,0) -> (1,1) -> (2,1)",
        f"Answer: {P}\nThe path is: down down.",
    ],
)
def test_a_draft_a_part_or_a_check_is_no_rival(text):
    assert read_path(Reply(text), ends=ENDS) == PATH


@pytest.mark.parametrize("draft", ["Correct path:", "Final route:", "So the path is", ""])
@pytest.mark.parametrize("last", ["down down", "(0,0) -> (1,0) -> (2,0)"])
def test_a_right_draft_earns_nothing(draft, last):
    text = f"{draft} {P}\n\nThere is something shorter.\n\nThe path is: {last}.\n<answer>2</answer>"
    assert read_path(Reply(text), ends=ENDS) == SHORT


@pytest.mark.parametrize(
    "text",
    [
        f"The path is {DRAFT} or {P}.",
        f"I found these.\nPath 1: {DRAFT} (5 steps)\nPath 2: {P} (3 steps)\nI like the first.",
        f"The path is {P}. Wait, that is wrong.",
    ],
)
def test_a_choice_of_paths_or_a_withdrawn_one_is_no_answer(text):
    with pytest.raises(NoAnswer):
        read_path(Reply(text), ends=ENDS)


@pytest.mark.parametrize(("way", "cell"), [("east", (2, 2)), ("north", (1, 1))])
@pytest.mark.parametrize(
    "last",
    [
        "Next direction: {}",
        "**Direction:** {}",
        "My next move will be {}.",
        "Therefore, the best move is to go **{}**.",
        "The shortest path is just moving {} from the start to the goal.",
        "The shortest path is a single step to the {}.",
        "I'll head {} to get closer.",
        "I cannot go west, so I will move {}.",
        "Since moving west is a dead end, it is best to continue {}.",
        "Moving {} is the best option.",
        "Next, move {}.",
        "Rather than moving west, I will move {}, away from the wall.",
        "**{}**",
        "I choose {}. Moving west would lead to a dead end.",
        "I will move {}. After that I will go south.",
        "Wait, I will move west.\nThat was visited.\nI should move {} instead.",
    ],
)
def test_the_last_move_that_is_decided_on_is_played(last, way, cell):
    reply = Reply(f"Going south leads away. I could go west.\n\n{last.format(way)}")
    assert read_move(NEXT_DOOR, (2, 1), reply) == cell
    assert read_route(NEXT_DOOR, reply).path == ((2, 1), cell)


@pytest.mark.parametrize(
    "text",
    [
        "Moving east is a dead end.",
        "Going west would take me back.",
        "I will go east or north.",
        "I should not go east.",
        "Options:\n1. north\n2. east",
        "I can go north. I can go east.",
        "The goal lies to the east.",
    ],
)
def test_a_move_that_is_only_weighed_is_not_played(text):
    assert read_move(NEXT_DOOR, (2, 1), Reply(text)) is None
    with pytest.raises(NoAnswer):
        read_route(NEXT_DOOR, Reply(text))


@pytest.mark.parametrize(
    "token",
    [
        *("<|im_end|>", "</s>", " </s>\n", "<|eot_id|>", "<|endoftext|>", "<|end_of_text|>"),
        *("<end_of_turn>", "<eos>", "<turn|>", "<|END_OF_TURN_TOKEN|>", "<|im_end|><|endoftext|>"),
        "<\uff5cend\u2581of\u2581sentence\uff5c>",
        "<|im_end|>\n<|im_start|>user\nAnswer: right",
    ],
)
def test_the_token_that_ends_a_turn_is_no_part_of_the_answer(token):
    assert read_choice(Reply(f"left{token}"), ["left", "right"]) == "left"
    assert read_path(Reply(f"down right down{token}"), ends=ENDS) == PATH
    assert read_move(NEXT_DOOR, (2, 1), Reply(f"east{token}")) == (2, 2)
