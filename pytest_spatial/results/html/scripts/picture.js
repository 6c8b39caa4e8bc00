// A case's picture. It is drawn when the case is opened, and for the width that it then has, so
// that it opens whole and its text keeps its size on a phone.

const SVG = "http://www.w3.org/2000/svg";
const MARGIN = 16;
const LETTER = 7.4; // pixels, about the width of one
const LINE = 14; // pixels, about the height of a label
const NOTE_GAP = 14;
const TALLEST = 560;
const HALO = 15; // pixels, around a fault that is drawn small
const TONES = { truth: "truth", answer: "the model's", fault: "mistake" };

function svgNode(name, attributes, ...children) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function pictureView({ shapes, text, caption, scale }) {
  // A coordinate that was not finite is null.
  const finite = shapes.map((shape) => ({ ...shape, points: shape.points.filter((point) => !point.includes(null)) }));
  const drawn = finite.filter((shape) => shape.points.length);
  const frame = Object.assign(element("div", "frame"), { tabIndex: 0 });
  const figure = element("figure", "picture", frame, element("figcaption", "", legend(drawn), caption));
  if (drawn.length) frame.after(zoomable(frame, (zoom) => drawing(drawn, scale, frame.offsetWidth, zoom, caption)));
  else frame.append(element("pre", "", text));
  return figure;
}

// Keeps the frame drawn, and gives its buttons. A click on the drawing zooms in on that place.
function zoomable(frame, draw) {
  let width, zoom = 0;
  const closer = button("Zoom in", () => zoomIn(zoom ? middleOf(frame) : null));
  const whole = button("Show whole", () => redraw(0));
  const buttons = Object.assign(element("p", "zoom", closer, whole), { hidden: true });

  // `place` comes to the middle, in shares of the drawing. Without one, the fault does.
  function redraw(steps, place) {
    const { svg, isClosest } = draw((zoom = steps));
    frame.replaceChildren(svg);
    frame.classList.toggle("zooms", !isClosest);
    [closer.ariaDisabled, whole.ariaDisabled, buttons.hidden] = [isClosest, !zoom, isClosest && !zoom];
    if (!zoom) return;
    const [x, y] = place ?? shareOf(middleOf(svg.querySelector(".fault") ?? svg.querySelector(".answer") ?? svg));
    frame.scrollTo(x * svg.clientWidth - frame.clientWidth / 2, y * svg.clientHeight - frame.clientHeight / 2);
  }
  function shareOf([x, y]) {
    const box = frame.firstChild.getBoundingClientRect();
    return [(x - box.x) / box.width, (y - box.y) / box.height];
  }
  const zoomIn = (point) => frame.matches(".zooms") && redraw(zoom + 1, point && shareOf(point));

  frame.addEventListener("click", (event) => event.target !== frame && zoomIn([event.clientX, event.clientY]));
  // The frame's outer width does not depend on the drawing, so drawing cannot set this off again.
  new ResizeObserver(() => {
    if (!frame.offsetWidth || frame.offsetWidth === width) return;
    width = frame.offsetWidth;
    requestAnimationFrame(() => redraw(zoom));
  }).observe(frame);
  return buttons;
}

function middleOf(node) {
  const { x, y, width, height } = node.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

// A picture that names none of its shapes is explained by their tones.
function legend(shapes) {
  const named = shapes.some((shape) => shape.legend);
  const keys = new Map(shapes.map((shape) => [named ? shape.legend : TONES[shape.tone], shape]));
  const items = [...keys].filter(([words]) => words).map(([words, shape]) => element("li", "", swatch(shape), words));
  return element("ul", "legend", ...items);
}

function swatch(shape) {
  const box = [[6, 2], [18, 2], [18, 14], [6, 14], [6, 2]];
  const closed = shape.points.length > 2 && String(shape.points[0]) === String(shape.points.at(-1));
  const stroke = [[2, 8], [22, 8]];
  const points = { polygon: box, line: closed ? box : stroke, arrow: stroke }[shape.kind] ?? [[12, 8]];
  return svgNode("svg", { width: 24, height: 16, "aria-hidden": true }, mark({ ...shape, points }));
}

function extent(values) {
  return values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
}

// `limits` are the least and the most pixels to a unit. A picture that fits only below the least is
// a sketch, with finer strokes and fewer labels. Each step of `zoom` doubles the scale.
function drawing(shapes, limits, room, zoom, caption) {
  const all = shapes.flatMap((shape) => shape.points);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => extent(all.map((point) => point[axis])));
  const [least, most] = limits ?? [0, Math.max(56, 220 / (Math.max(right - left, bottom - top) || 1))];
  const tallest = Math.min(TALLEST, 0.75 * innerHeight);
  const fitting = Math.min((room - 2 * MARGIN - 1) / (right - left), (tallest - 2 * MARGIN) / (bottom - top));
  // Notes need their lines, so such a picture shrinks as a whole.
  const floor = zoom || shapes.some(({ kind }) => kind === "note") ? least : 0;
  const scale = Math.min(most, Math.max(floor, fitting * 2 ** Math.min(zoom, 1)) * 2 ** Math.max(0, zoom - 1));
  const fine = scale < least ? Math.max(0.35, scale / least) : 1;

  const dotted = new Set(shapes.flatMap(({ kind, points }) => (kind === "dot" ? points.map(String) : [])));
  let placed = shapes.map((shape) => {
    const lift = shape.kind === "label" && dotted.has(String(shape.points[0])) ? 13 : 0;
    return { ...shape, points: shape.points.map(([x, y]) => [(x - left) * scale, (y - top) * scale - lift]) };
  });
  if (fine < 1) placed = thinned(placed);
  const moved = spread(placed.filter(({ kind }) => kind === "label"));
  const [from, to] = extent([-MARGIN, (right - left) * scale + MARGIN, ...placed.flatMap(textEnds)]);
  const [above, below] = extent([-MARGIN - 4, (bottom - top) * scale + MARGIN, ...moved.flatMap((y) => [y - LINE, y + LINE])]);
  const shrink = zoom ? 1 : Math.min(1, room / (to - from), (tallest + 3 * LINE) / (below - above));
  const size = { width: shrink * (to - from), height: shrink * (below - above), viewBox: `${from} ${above} ${to - from} ${below - above}` };
  const svg = svgNode("svg", { role: "img", "aria-label": caption || "The case, drawn", style: `--fine: ${fine}`, ...size });
  for (const shape of placed) svg.append(mark(shape, shape.tone === "fault" ? 1 : Math.max(0.7, fine)));
  if (scale < HALO) svg.append(...placed.filter(({ tone, text }) => tone === "fault" && !text).slice(0, 3).map(halo));
  return { svg, isClosest: shrink > 0.95 && scale >= Math.min(most, Math.max(least, 40)) };
}

function halo({ points }) {
  const [[x0, y0], [x1, y1]] = [points[0], points[1] ?? points[0]];
  return svgNode("circle", { class: "halo", cx: (x0 + x1) / 2, cy: (y0 + y1) / 2, r: HALO });
}

// Without the faint labels, such as the numbers of a grid, that would touch an earlier one.
function thinned(shapes) {
  const kept = [];
  return shapes.filter((shape) => {
    if (shape.kind !== "label" || shape.tone !== "faint") return true;
    const [[from, to], [[, y]]] = [textEnds(shape), shape.points];
    const touches = (other) => other.from < to + LETTER && from < other.to + LETTER && Math.abs(other.y - y) < LINE + 2;
    return !kept.some(touches) && kept.push({ from, to, y });
  });
}

// Moves each label that would cover an earlier one to a free line nearby, and gives the new heights.
function spread(labels) {
  const taken = [];
  return labels.flatMap((label) => {
    const [[x, y]] = label.points;
    const [from, to] = textEnds(label);
    const near = taken.filter((other) => other.from < to && from < other.to);
    const free = (at) => near.every((other) => Math.abs(other.at - at) > LINE - 1);
    const at = [0, -1, 2, -2, 3].map((lines) => y + lines * LINE).find(free) ?? y;
    taken.push({ from, to, at });
    label.points = [[x, at]];
    return at === y ? [] : [at];
  });
}

function textEnds({ kind, points: [[x]], text = "" }) {
  const width = text.length * LETTER;
  return { label: [x - width / 2, x + width / 2], note: [x + NOTE_GAP + width] }[kind] ?? [];
}

// One shape, whose points are in pixels. `size` scales a dot or a ring.
function mark({ kind, tone, points, text = "" }, size = 1) {
  const style = { class: `${kind} ${tone}` };
  const [[x, y]] = points;
  if (kind === "label" || kind === "note") return svgNode("text", { ...style, x: kind === "note" ? x + NOTE_GAP : x, y }, text);
  if (kind === "line" || kind === "polygon") {
    return svgNode(kind === "line" ? "polyline" : kind, { ...style, points: points.join(" ") });
  }
  const circle = (r) => (at) => `M${at} m${-r},0 a${r},${r} 0 1 0 ${2 * r},0 a${r},${r} 0 1 0 ${-2 * r},0`;
  const strokes = {
    dot: circle(4.5 * size),
    ring: circle(6.5 * size),
    cross: (at) => `M${at} m-5,-5 l10,10 m0,-10 l-10,10`,
    arrow: (at, n) => (n ? arrow(points[n - 1], at) : ""),
  };
  return svgNode("path", { ...style, d: points.map(strokes[kind] ?? strokes.dot).join(" ") });
}

// The head stands short of the end, where it would be hidden by a mark or by the next arrow.
function arrow([x0, y0], [x1, y1]) {
  const length = Math.hypot(x1 - x0, y1 - y0);
  if (!length) return "";
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  const [back, size] = [Math.min(length / 4, 12), Math.min(length / 4, 5)];
  const [x, y] = [x1 - back * dx, y1 - back * dy];
  const wing = (side) => [x - size * (dx + side * dy), y - size * (dy - side * dx)];
  return `M${x0},${y0} L${x1},${y1} M${wing(1)} L${x},${y} L${wing(-1)}`;
}
