// One case in full.

const FACTS = {
  why: "Reason",
  asked: "Asked",
  expected: "Expected",
  answer: "Answer",
  baseline: "Baseline",
  samples: "Samples",
  score: "Score",
  problem: "Problem",
  metrics: "Metrics",
  cost: "Cost",
};

function factsView(found, fields) {
  const given = fields.filter((field) => found[field]);
  return element("dl", "facts", ...given.flatMap((f) => [element("dt", "", FACTS[f]), element("dd", f, found[f])]));
}

const answeringCall = (found) => found.calls.find((call) => call.number === found.answering);

function caseView(found, ...actions) {
  const open = answeringCall(found);
  const figures = [found.picture && pictureView(found.picture), seenView(found, open)].filter(Boolean);
  return element(
    "div",
    "body",
    element("div", "top", factsView(found, Object.keys(FACTS)), figures.length && element("div", "figures", ...figures)),
    ...actions,
    ...callViews(found, open),
    found.baseline_reply && baselineView(found.baseline_reply),
    found.rerun && rerunView(found.rerun),
  );
}

function baselineView(reply) {
  return Object.assign(fold("The baseline's reply", turn("reply", [0], [reply])), { className: "call" });
}

function rerunView(command) {
  const code = element("code", "", command);
  const copy = button("Copy", (pressed) => {
    getSelection().selectAllChildren(code);
    // Where the clipboard is refused, as in a sandboxed frame, the command is at least selected.
    navigator.clipboard?.writeText(command).then(() => (pressed.textContent = "Copied"), () => {});
  });
  return element("div", "rerun", element("b", "", "Rerun"), code, copy);
}
