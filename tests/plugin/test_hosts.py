import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stepgame import right_answer

RUN = {"suite": "stepgame", "model": "gpt-4", "strategy": "base", "set": "k=1,2,3", "items": 2}
HOST = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]


def test_a_worker_on_another_host_needs_no_shared_folder(spatial, server, tmp_path_factory):
    server.respond = lambda request: right_answer(request.prompt)
    spatial("-k", "t0", **RUN, base_url=server.url)
    remote = tmp_path_factory.mktemp("remote")
    shutil.copy("test_stepgame.py", remote)
    with subprocess.Popen(HOST, cwd=remote, stdout=subprocess.PIPE) as host:
        try:
            port = re.search(r"(\d+)\)", host.stdout.readline().decode())[1]
            worker = f"--tx=socket=127.0.0.1:{port}//chdir={remote}"
            ran = spatial("--dist=load", worker, **{**RUN, "suite": None}, base_url=server.url)
        finally:
            host.kill()
    assert (ran.ret, ran.results["run"]["replayed_calls"], ran.results["run"]["live_calls"]) == (
        0,
        6,
        12,
    )
    assert not list(remote.rglob("cassettes"))
    assert spatial(**RUN, record="none").cases == ran.cases


def test_a_worker_that_dies_loses_no_finished_case(spatial, server, pytester):
    pytester.makeconftest("""
        import os
        def pytest_runtest_call(item):
            if "k2-t1-000" in item.name and "PYTEST_XDIST_WORKER" in os.environ:
                os._exit(1)
    """)
    server.respond = lambda request: right_answer(request.prompt)
    ran = spatial("-n2", **RUN, concurrency=2, base_url=server.url)
    assert (ran.ret, ran.results["complete"], ran.outcomes) == (1, False, ["correct"] * 17)
    assert spatial(**RUN, base_url=server.url).results["complete"]
    assert len(server.requests) <= 18 + 2


@pytest.fixture
def shards(spatial):
    for number in (1, 2, 3):
        spatial(**{**RUN, "strategy": "map-asp"}, shard=f"{number}/3", json=f"{number}.json")


def test_merged_shards_equal_one_run(spatial, cli, shards):
    whole = spatial(**{**RUN, "strategy": "map-asp"})
    merged = cli("merge", "3.json", "1.json", "2.json", json=True)
    assert len(json.loads(Path("1.json").read_text())["cases"]) == 6
    for part in ("complete", "cases", "summary", "tables"):
        assert merged.results[part] == whole.results[part]

    shutil.copy("1.json", "again.json")
    spatial(**{**RUN, "strategy": "map-asp", "items": 3}, shard="3/3", json="other.json")
    for files, message in [
        (["1.json", "2.json"], "shard 3/3 is missing"),
        (["1.json", "again.json", "2.json", "3.json"], "shard 1/3 is given twice"),
        (["1.json", "2.json", "other.json"], "not shards of one run"),
    ]:
        refused = cli("merge", *files, json=True)
        assert (refused.ret, refused.results) == (4, None)
        assert message in refused.out
