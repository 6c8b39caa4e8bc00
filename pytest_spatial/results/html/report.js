"use strict";
// The case browser. Data reaches the page only as text nodes, never as markup.

const FILTERS = ["model", "benchmark", "strategy", "level", "outcome", "change"];
const MISSED = ["partial", "wrong", "unparsed", "truncated", "refused"];
const PAGE = 25;
const SVG = "http://www.w3.org/2000/svg";

const form = document.getElementById("filters");
const list = document.getElementById("list");
const more = document.getElementById("more");
const blocks = new Map();
// The list is shown while the blocks, which come last in the file, are still being parsed.
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
let blockSize, rows, matching;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

async function read(id) {
  const text = document.getElementById(id).textContent;
  if (text.startsWith("{")) return JSON.parse(text);
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Filters

function accepts(row, name, value) {
  if (!value) return true;
  return name === "outcome" && value === "missed" ? MISSED.includes(row.outcome) : row[name] === value;
}

function offer(name, chosen, among) {
  const counts = new Map(name === "outcome" ? [["missed", 0]] : []);
  const add = (value, n) => value && counts.set(value, (counts.get(value) ?? 0) + n);
  for (const row of among) {
    add(row[name], 1);
    if (name === "outcome" && MISSED.includes(row.outcome)) add("missed", 1);
  }
  add(chosen, 0);
  const options = [...counts].map(([value, n]) => new Option(`${value} (${n.toLocaleString("en")})`, value));
  form.elements[name].replaceChildren(new Option("all", ""), ...options);
  form.elements[name].value = chosen;
}

function filter(chosen) {
  const words = (chosen.get("text") ?? "").toLowerCase();
  const found = words ? rows.filter((row) => `${row.id} ${row.why}`.toLowerCase().includes(words)) : rows;
  const passing = (names) =>
    names.reduce((left, name) => {
      const value = chosen.get(name);
      return value ? left.filter((row) => accepts(row, name, value)) : left;
    }, found);
  // Each list offers what the other filters leave.
  for (const name of FILTERS) {
    offer(name, chosen.get(name) ?? "", passing(FILTERS.filter((other) => other !== name)));
  }
  matching = passing(FILTERS);
  list.replaceChildren();
  showMore();
}

function showMore() {
  const start = list.childElementCount;
  list.append(...matching.slice(start, start + PAGE).map(caseRow));
  more.hidden = list.childElementCount === matching.length;
  const [n, all] = [matching.length, rows.length].map((value) => value.toLocaleString("en"));
  document.getElementById("count").textContent = `${n} of ${all} cases`;
}

// The filters are kept in the address, so that a view can be linked to.
function follow() {
  if (!location.hash.startsWith("#cases?")) return false;
  const chosen = new URLSearchParams(location.hash.slice("#cases?".length));
  form.elements.text.value = chosen.get("text") ?? "";
  filter(chosen);
  document.getElementById("cases").scrollIntoView();
  if (matching.length === 1) list.firstChild.open = true;
  return true;
}

// One case

function caseRow(row) {
  const summary = element(
    "summary",
    "",
    element("span", `tag ${row.outcome}`, row.outcome),
    row.change && element("span", `tag ${row.change}`, row.change),
    element("span", "who", [row.benchmark, row.model, row.strategy, row.level].join(" · ")),
    element("span", "why", row.why),
  );
  const details = element("details", "case", summary);
  const fill = async () => {
    const number = Math.floor(row.at / blockSize);
    if (!blocks.has(number)) blocks.set(number, parsed.then(() => read(`block-${number}`)));
    const block = await blocks.get(number);
    details.append(caseBody(block.cases[row.at % blockSize], block.texts));
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function caseBody(found, texts) {
  const facts = element("dl", "facts");
  const names = { why: "Reason", expected: "Expected", answer: "Answer", score: "Score", problem: "Problem", metrics: "Metrics", cost: "Cost" };
  for (const [field, name] of Object.entries(names)) {
    if (found[field]) facts.append(element("dt", "", name), element("dd", field, found[field]));
  }
  const absent = found.made - found.calls.length;
  const last = found.calls.findLast((call) => !call.metric);
  return element(
    "div",
    "body",
    element("div", "top", found.picture && picture(found.picture), facts),
    absent && element("p", "note", `Left out to keep the report small: ${absent} of ${found.made} calls.`),
    ...found.calls.map((call) => callView(call, found.made, texts, call === last)),
    found.rerun && rerun(found.rerun),
  );
}

function callView(call, made, texts, open) {
  const whole = (numbers) => numbers.map((number) => texts[number]).join("\n\n");
  const turn = (name, numbers, kind = "") =>
    element("div", `turn ${kind}`, element("b", "", name), element("pre", "", whole(numbers) || "(empty)"));
  const fold = (title, ...inside) => element("details", "", element("summary", "", title), ...inside);
  const turns = call.messages.map(([role, numbers]) => turn(role, numbers));
  const earlier = turns.slice(0, -1);
  const ending = { length: " (cut off)", refused: " (refused)" }[call.finish] ?? "";
  const asker = [call.role !== "subject" && call.role, call.metric && "for a metric"].filter(Boolean);
  const view = fold(
    [made > 1 ? `Call ${call.number} of ${made}` : "Prompt and reply", ...asker].join(", "),
    earlier.length && fold(`Earlier messages (${earlier.length})`, ...earlier),
    turns.at(-1),
    call.thinking && fold("Thinking", turn("thinking", call.thinking)),
    turn(`reply${ending}`, call.reply, "reply"),
  );
  return Object.assign(view, { className: "call", open });
}

function rerun(command) {
  const code = element("code", "", command);
  const button = element("button", "", "Copy");
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(code);
    // Where the clipboard is refused, as in a sandboxed frame, the command is at least selected.
    navigator.clipboard?.writeText(command).then(() => (button.textContent = "Copied"), () => {});
  });
  return element("div", "rerun", element("b", "", "Rerun"), code, button);
}

// Pictures are drawn when a case is opened: ten thousand finished images would not fit the file.

function picture({ shapes, text, caption }) {
  const drawn = shapes.some(([, , points]) => points.length) ? drawing(shapes, caption) : element("pre", "", text);
  const key = Object.entries({ truth: "truth", answer: "the model's", fault: "mistake" })
    .filter(([tone]) => shapes.some((shape) => shape[1] === tone))
    .map(([tone, name]) => element("li", "", element("span", tone, "● "), name));
  return element("figure", "picture", drawn, element("figcaption", "", caption, element("ul", "legend", ...key)));
}

function drawing(shapes, caption) {
  const [SIZE, MARGIN, LETTER] = [440, 22, 7];
  const all = shapes.flatMap(([, , points]) => points);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    all.reduce(([low, high], p) => [Math.min(low, p[axis]), Math.max(high, p[axis])], [Infinity, -Infinity]),
  );
  const extent = Math.max(right - left, bottom - top) || 1;
  // Most units are a cell of a grid, and a grid of few cells needs less room.
  const scale = Math.min(SIZE, Math.max(SIZE / 2, 56 * extent)) / extent;
  const make = (tag, attributes) => {
    const node = document.createElementNS(SVG, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const svg = make("svg", { role: "img", "aria-label": caption || "The case, drawn" });
  svg.classList.toggle("wordy", shapes.some(([, , , words]) => words.length > 8));
  const dotted = new Set(shapes.flatMap(([kind, , points]) => (kind === "dot" ? points.map(String) : [])));
  let [from, to] = [0, (right - left) * scale];
  for (const [kind, tone, points, words] of shapes) {
    const placed = points.map(([x, y]) => [(x - left) * scale, (y - top) * scale]);
    const style = { class: `${kind} ${tone}` };
    if (kind === "dot") {
      for (const [cx, cy] of placed) svg.append(make("circle", { ...style, cx, cy, r: 5 }));
    } else if (kind !== "label") {
      svg.append(make(kind === "line" ? "polyline" : "polygon", { ...style, points: placed.join(" ") }));
    } else if (placed.length) {
      const [x, y] = placed[0];
      const label = make("text", { ...style, x, y: dotted.has(String(points[0])) ? y - 14 : y });
      label.textContent = words;
      svg.append(label);
      [from, to] = [Math.min(from, x - (words.length * LETTER) / 2), Math.max(to, x + (words.length * LETTER) / 2)];
    }
  }
  const [width, height] = [to - from + 2 * MARGIN, (bottom - top) * scale + 2 * MARGIN];
  svg.setAttribute("viewBox", `${from - MARGIN} ${-MARGIN} ${width} ${height}`);
  svg.setAttribute("width", width);
  return svg;
}

read("index").then((index) => {
  blockSize = index.block;
  rows = index.rows.map((cells, at) => ({ at, ...Object.fromEntries(index.columns.map((name, n) => [name, cells[n]])) }));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const chosen = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    filter(chosen);
    history.replaceState(null, "", `#cases?${chosen}`);
  });
  more.addEventListener("click", showMore);
  addEventListener("hashchange", follow);
  if (!follow()) filter(new URLSearchParams());
});
