// One problem under every model and strategy, side by side.

const dialog = byId("compare");

async function showComparison(view) {
  const row = rows[view.get("compare")];
  if (!row) return dialog.close();
  const others = problems.get(row.problem).filter((other) => other !== row);
  const shown = [row, ...others];
  const cases = await Promise.all(shown.map(({ at }) => readCase(at)));
  const solved = shown.filter(({ outcome }) => outcome === "correct").length;
  const expected = cases.find((found) => found.expected)?.expected;
  const title = [row.benchmark, levelWords(row), `${solved} of ${shown.length} correct`];
  byId("compare-title").textContent = title.filter(Boolean).join(" · ");
  byId("compare-body").replaceChildren(
    factsView({ ...cases[0], expected }, ["asked", "problem", "expected"]),
    element("div", "columns", ...shown.map((each, at) => column(each, cases[at]))),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function column(row, found) {
  const call = answeringCall(found);
  return element(
    "section",
    "card",
    element("h3", "", tag(row.outcome), ` ${row.model} · ${row.strategy}`),
    factsView(found, ["answer", "why", "samples"]),
    found.picture && pictureView(found.picture),
    seenView(found),
    call && replyView(call, found.texts),
    ...callViews(found),
  );
}
