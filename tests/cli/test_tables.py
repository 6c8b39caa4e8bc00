import dataclasses
import gzip
import json

import pandas
import pyarrow
import pyarrow.parquet
import pytest

from pytest_spatial import Benchmark, Score, stepgame
from pytest_spatial.data import rows as files
from pytest_spatial.data.delimited import value_of
from pytest_spatial.data.problems import audit, read_items
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed

STORY = ("P sits above M.", "M lies east of Q.")
ASKED = "Where is Q relative to P?"
ROW = f'"{" ".join(STORY)}",{ASKED},lower-left\n'
CSV = "story,question,label\n" + ROW


def saved(tmp_path, text, name="data.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CSV),
        ("a.CSV", "\ufeff" + CSV.replace("\n", "\r\n,,\r\n")),
        ("a.csv", "sep=;\n" + CSV.replace(",", ";")),
        ("a.tsv", CSV.replace(",", "\t")),
        ("a.txt", CSV.replace(",", "\t")),
        ("a.csv", CSV.replace(",", " | ").replace('" |', '"|')),
        ("a.csv", "Stories, second draft\nBy:,Ann,\n\nStory, Question, LABEL\n" + ROW),
        ("a.csv", ",story,question,label\n0," + ROW),
        ("a.csv", CSV.replace(". M", ".\nM")),
        ("a.csv", f'story,question,label\n"{list(STORY)}",{ASKED},lower-left'),
        ("a.csv", f"story,question,label\n\"['{STORY[0]}'\n '{STORY[1]}']\",{ASKED},lower-left"),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.csv.gz", gzip.compress(CSV.encode())),
    ],
)
def test_a_table_as_people_save_it(tmp_path, name, text):
    path = saved(tmp_path, text, name)
    for source in (path, tmp_path):
        (item,) = stepgame.read(source)
        assert (item.problem.story, item.problem.question) == (STORY, ASKED)
        assert item.label == "lower-left"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", CSV + "A is, say, above B.,Where?,above\n", "line 3: 5 cells under 3 names"),
        ("a.csv", CSV + '"A is above B.,Where?,above\n' + ROW, "line 3: a quoted cell"),
        ("a.csv", CSV + "Checked by Ann\n", "line 3: 1 cell under 3 names"),
        ("a.csv", "story,Story,label\n" + ROW, "two columns are named 'story'"),
        ("a.csv", CSV.replace("question", "asked"), "line 2: the field 'question' is missing"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "not a whole gzip file"),
        ("a.csv.gz", gzip.compress(b" " * 5000), "over the limit"),
        ("a.parquet", b"PAR1 and no more", "not a whole Parquet file"),
        ("a.xlsx", b"PK\3\4\xff", "save its sheet as CSV"),
    ],
)
def test_a_faulty_table_names_its_cause(tmp_path, cli, monkeypatch, name, text, cause):
    monkeypatch.setattr(files, "MAX_BYTES", 4000)
    ran = cli("audit", "stepgame", saved(tmp_path, text, name))
    assert (ran.ret, cause in ran.out) == (4, True), ran.out


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("[array([0, 1]) array([ 2, -3])]", [[0, 1], [2, -3]]),
        ("""{'a': array(["it's" , 'b'], dtype=object), 'b': 1.}""", {"a": ["it's", "b"], "b": 1}),
        ("[(1, 2), (3, 4)]", [[1, 2], [3, 4]]),
        ("['a' ... 'z']", "['a' ... 'z']"),
        ("[see above]", "[see above]"),
        ("007", "007"),
    ],
)
def test_cells(cell, value):
    assert value_of(cell) == value


@pytest.mark.parametrize("name", sorted(installed()))
def test_every_benchmark_reads_its_rows_as_pandas_and_arrow_save_them(tmp_path, cli, name):
    lines = cli("generate", name, "--items=2").out
    table = pyarrow.Table.from_pylist([json.loads(line) for line in lines.splitlines()])
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    table.to_pandas().to_csv(tmp_path / "numpy.csv")  # as Hugging Face's to_csv does
    pandas.DataFrame(table.to_pylist()).to_csv(tmp_path / "b.tsv.gz", sep="\t", index=False)

    def read(path):
        return [(i.problem, i.label, i.level) for i in read_items(find_benchmark(name), path)]

    clean = read(saved(tmp_path, lines, "a.jsonl"))
    for file in ("a.parquet", "numpy.csv", "b.tsv.gz"):
        assert read(tmp_path / file) == clean, file


def test_a_response_stays_text_and_keep_writes_a_table(tmp_path, cli):
    header = "story,question,label,Response,completion_tokens\n"
    path = saved(tmp_path, header + ROW[:-1] + ',"{""answer"": ""lower-left""}",7\n' + ROW)
    first, second = cli("score", "stepgame", path, json=True).cases
    assert (first["outcome"], first["completion_tokens"]) == ("correct", 7)
    assert second["outcome"] == "unparsed"
    for name in ("kept.csv", "kept.parquet", "kept.jsonl"):
        assert cli("audit", "stepgame", path, "--keep", tmp_path / name).ret == 0
        assert [item.problem.story for item in stepgame.read(tmp_path / name)] == [STORY] * 2


@dataclasses.dataclass(frozen=True)
class Walk:
    code: str
    step_sizes: tuple[int, ...]
    back: bool
    start: int


@pytest.mark.parametrize("kind", [Walk, dict])
def test_a_users_table_takes_its_types_from_the_generator(tmp_path, kind):
    def oracle(problem, answer):
        walk = problem if kind is Walk else Walk(**problem)
        end = walk.start + sum(walk.step_sizes) * (-1 if walk.back else 1)
        return Score(answer == end, end)

    def generate(rng):
        return kind(code="a", step_sizes=(1,), back=False, start=0)

    walks = Benchmark("walks", generate, {}, {"ask": lambda problem, llm: 0}, oracle)
    header = "Code;Step sizes;BACK;start;Label\n"
    items = read_items(walks, saved(tmp_path, header + "12;[1, 2];FALSE;4.0;7\n[1];[5];TRUE;0;-5"))
    assert [audit(walks, item).status for item in items] == ["agree", "agree"]
    assert [item.row["code"] for item in items] == ["12", "[1]"]
    with pytest.raises(ValueError, match=r"line 2: step_sizes is '1 and 2'; write it as JSON"):
        read_items(walks, saved(tmp_path, header + "12;1 and 2;FALSE;4;7"))
