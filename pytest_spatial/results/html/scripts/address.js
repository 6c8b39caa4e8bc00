// The address is `#place?view`. The view holds the filters, the open cases and the comparison,
// so a link, a reload and the Back button all show what was there.

const NOT_FILTERS = ["open", "compare"];
let listed; // the filters of the list that is shown
let latest; // the view that was last asked for, since a search takes a moment
const focused = new Map(); // what had the focus when each entry of the history was left

function parse(hash) {
  const [, place, query] = hash.match(/^#?([^?]*)\??(.*)$/s);
  return { place, view: new URLSearchParams(query) };
}

const address = (place, view) => `#${place}${view.size ? `?${view}` : ""}`;

// The present view with some values set, and the empty ones removed.
function changed(values) {
  const { view } = parse(location.hash);
  for (const [name, value] of Object.entries(values)) {
    view.delete(name);
    for (const each of [value].flat()) if (each !== "") view.append(name, each);
  }
  return view;
}

// `state` marks an entry of the history as ours, and says what made it.
function go(place, view, state = {}, replace = false) {
  const to = address(place, view);
  const stays = replace || to === location.hash;
  if (!stays) {
    const focus = Math.random(); // a count would start again after a reload, but the history does not
    focused.set(focus, document.activeElement);
    history.replaceState({ ...history.state, focus }, "");
  }
  history[stays ? "replaceState" : "pushState"](state, "", to);
  return show();
}

async function show() {
  const { view } = parse(location.hash);
  const filters = String(changed(Object.fromEntries(NOT_FILTERS.map((name) => [name, ""]))));
  const text = view.get("text") ?? "";
  latest = view;
  if (form.elements.text.value !== text) form.elements.text.value = text;
  byId("clear").hidden = !filters;
  if (filters !== listed) {
    const found = await search(text);
    if (latest !== view) return;
    showList(view, applyFilters(view, found));
    listed = filters;
  }
  for (const link of document.querySelectorAll("[data-place]")) link.hash = address(link.dataset.place, changed({ compare: "" }));
  await showComparison(view);
}

const startOf = (place) => (place === "cases" ? byId("count") : place && byId(place));

function focusOn(target) {
  if (!target || dialog.open) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

// The focus goes along, so that the keyboard continues from there.
function arrive(place) {
  if (place) byId(place)?.scrollIntoView();
  focusOn(startOf(place));
}

// After Back or Forward. The browser restores the scroll, and the list may have been built anew.
async function comeBack() {
  const before = focused.get(history.state.focus);
  await show();
  const row = list.querySelector(`[data-at="${before?.closest(".case")?.dataset.at}"] > summary`);
  const isThere = before?.isConnected && before !== document.body;
  focusOn(isThere ? before : (row ?? startOf(parse(location.hash).place)));
}

async function followAddress() {
  const { place, view } = parse(location.hash);
  await go(place, view, history.state ?? {}, true);
  arrive(place);
}
