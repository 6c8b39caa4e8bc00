// A case's prompts and replies. A text is the numbers of its paragraphs and images.

const END_TURNS = 4; // that a long episode shows at each end before it is unfolded
const isImage = (part) => typeof part !== "string";

function image(part) {
  if (part.image === null) return element("p", "note", "An image, left out to keep the report small.");
  const png = byId(`image-${part.image}`).textContent;
  return Object.assign(element("img", "seen"), { src: `data:image/png;base64,${png}`, alt: "An image that the model saw" });
}

function turn(name, numbers, texts, kind = "") {
  const pieces = [];
  for (const part of numbers.map((number) => texts[number])) {
    if (isImage(part)) pieces.push(part);
    else if (Array.isArray(pieces.at(-1))) pieces.at(-1).push(part);
    else pieces.push([part]);
  }
  const view = (piece) => (Array.isArray(piece) ? element("pre", "", piece.join("\n\n") || "(empty)") : image(piece));
  return element("div", `turn ${kind}`, element("b", "", name), ...pieces.map(view));
}

function replyView(call, texts, notes = []) {
  const ending = { length: " (cut off)", refused: " (refused)" }[call.finish] ?? "";
  const isSilent = call.tools && !ending && call.reply.every((number) => texts[number] === "");
  return isSilent ? null : turn(["reply", ...notes].join(", ") + ending, call.reply, texts, "reply");
}

const toolView = ([name, numbers], texts) => turn(name, numbers, texts, "reply");
const thinkingView = (call, texts) => call.thinking && fold("Thinking", turn("thinking", call.thinking, texts));

function messageViews([role, numbers, tools = []], texts) {
  return [turn(role === "tool" ? "result" : role, numbers, texts), ...tools.map((tool) => toolView(tool, texts))];
}

function promptViews(call, texts) {
  const earlier = call.messages.slice(0, -1);
  const views = (messages) => messages.flatMap((message) => messageViews(message, texts));
  return [earlier.length && fold(`Earlier messages (${earlier.length})`, ...views(earlier)), ...views(call.messages.slice(-1))];
}

// What the model did, and then what it was `told`: each tool call stands above its result.
function answerViews(call, texts, notes, told = []) {
  const left = [...told];
  const result = () => (left[0]?.[0] === "tool" ? messageViews(left.shift(), texts) : []);
  const used = (call.tools ?? []).flatMap((tool) => [toolView(tool, texts), ...result()]);
  return [thinkingView(call, texts), replyView(call, texts, notes), ...used, ...left.flatMap((m) => messageViews(m, texts))];
}

function episodeViews(calls, texts) {
  const step = (call, at) =>
    element("div", "step", element("b", "", `Turn ${at + 1}`), element("div", "", ...answerViews(call, texts, [], calls[at + 1]?.messages)));
  const steps = (from, to) => calls.slice(from, to).map((call, at) => step(call, from + at));
  const last = calls.length - END_TURNS;
  if (last <= 2 * END_TURNS) return steps(0);
  return [...steps(0, END_TURNS), lazyFold(`Turns ${END_TURNS + 1} to ${last}`, () => steps(END_TURNS, last)), ...steps(last)];
}

// Calls that belong together: the turns of one conversation, or the samples of one prompt.
function threads(calls) {
  const found = [];
  for (const call of calls) {
    const thread = found.at(-1);
    const before = thread?.calls.at(-1);
    const repeats = before && !before.follows && JSON.stringify(before.messages) === JSON.stringify(call.messages);
    const kind = before?.number === call.number - 1 && (call.follows ? "turn by turn" : repeats && "with one prompt");
    if (kind && (thread.kind ?? kind) === kind) Object.assign(thread, { kind }).calls.push(call);
    else found.push({ calls: [call] });
  }
  return found;
}

function threadView({ calls, kind }, { made, texts }, open) {
  const [first, last] = [calls[0], calls.at(-1)];
  const shared = first.notes.filter((note) => last.notes.includes(note));
  const own = (call) => [...call.notes.filter((note) => !shared.includes(note)), ...(kind && call === open ? ["explained above"] : [])];
  const place = kind ? `Calls ${first.number} to ${last.number} of ${made}, ${kind}` : `Call ${first.number} of ${made}`;
  const start = first.follows ? [`going on from call ${first.number - 1}`] : [];
  const replies = kind === "turn by turn" ? episodeViews(calls, texts) : calls.flatMap((call) => answerViews(call, texts, own(call)));
  const view = fold([made > 1 ? place : "Prompt and reply", ...shared, ...start].join(", "), ...promptViews(first, texts), ...replies);
  return Object.assign(view, { className: "call", open: calls.includes(open) });
}

function callViews(found, open) {
  const absent = found.made - found.calls.length;
  return [
    absent && element("p", "note", `Left out to keep the report small: ${absent} of ${found.made} calls.`),
    ...threads(found.calls).map((thread) => threadView(thread, found, open)),
  ];
}

// The images of the problem itself, unless the `open` call shows them. Examples come earlier.
function seenView({ calls, texts }, open) {
  const images = (call) => (call?.messages.at(-1)?.[1] ?? []).map((number) => texts[number]).filter(isImage);
  const first = calls.find((call) => images(call).length);
  if (!first || images(open).length) return null;
  return element("figure", "picture", ...images(first).map(image), element("figcaption", "", "What the model saw."));
}
