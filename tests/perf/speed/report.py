"""How long a report of 10,000 cases takes to write and to open, and how large it is.

    python -m tests.perf.speed.report [FOLDER]

The replies are scripted. The files stay in FOLDER if one is given.
"""

import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_spatial.results.file.format import write_results
from tests.results.html.support import launch, results_of, stepgame_cases

MODELS = {"a": 0.9, "b": 0.7, "c": 0.68, "d": 0.5, "e": 0.2}
# Random words compress less than a model's prose does.
_RNG = random.Random(0)
WORDS = ["".join(_RNG.choices(string.ascii_lowercase, k=_RNG.randint(2, 9))) for _ in range(3000)]


def scenario(cases, words, fractions=False):
    rng = random.Random(0)

    def changed(case):
        (call,) = case["transcript"]
        reply = " ".join(rng.choices(WORDS, k=words)) + "\n" + call["reply"]
        case = {**case, "transcript": [{**call, "reply": reply}]}
        if fractions and case["outcome"] == "wrong" and rng.random() < 0.5:
            return {**case, "outcome": "partial", "score": 0.5}
        return case

    return results_of(map(changed, cases))


def measure(name, results, folder, browser):
    data, out = folder / f"{name}.json", folder / f"{name}.html"
    write_results(results, data)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "pytest_spatial.cli", "report", data, "--html", out]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    page = browser.new_page()
    start = time.perf_counter()
    page.goto(out.as_uri())
    page.get_by_text("10,000 of 10,000 cases").wait_for()
    listed = time.perf_counter() - start
    page.select_option("[name=outcome]", "wrong")
    page.locator(".case > summary").first.click()
    page.locator(".case .picture svg[role=img]").wait_for()
    opened = time.perf_counter() - start
    page.close()
    print(
        f"{name}: results {data.stat().st_size / 1e6:.0f} MB, written in {wall:.1f} s "
        f"({cpu:.1f} s of CPU), page {out.stat().st_size / 1e6:.1f} MB, "
        f"listed in {listed:.1f} s, filtered and a case drawn by {opened:.1f} s",
        *said.splitlines()[1:],
        sep="\n  ",
    )


def main(folder):
    cases = [
        case
        for model, accuracy in MODELS.items()
        for strategy in ("base", "cot")
        for case in stepgame_cases(model, accuracy, strategy, range(1, 11), 100)
    ]
    with sync_playwright() as playwright:
        browser = launch(playwright)
        measure("150-words", scenario(cases, 150), folder, browser)
        measure("1500-words", scenario(cases, 1500), folder, browser)
        measure("partial-scores", scenario(cases, 150, fractions=True), folder, browser)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary).resolve())
