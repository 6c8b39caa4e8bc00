// What each event does.

// The links of a chart's marks overlap, and the one on top need not be the one that is meant.
function nearestMark({ target, clientX, clientY }) {
  if (!target.matches?.(".plot a")) return null;
  const distance = (link) => {
    const { x, y, width, height } = link.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  };
  const under = document.elementsFromPoint(clientX, clientY).filter((node) => node.matches(".plot a"));
  return under.sort((a, b) => distance(a) - distance(b))[0];
}

// So that its outline and its title show where a click would lead.
function raiseMark(event) {
  const nearest = nearestMark(event);
  if (!nearest) return;
  document.querySelector(".nearest")?.classList.remove("nearest");
  nearest.classList.add("nearest");
}

async function followLink(event) {
  const link = nearestMark(event) ?? event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { place, view } = parse(link.hash);
  await go(place, view);
  arrive(place);
}

// One step back undoes a whole search, and not its last letter.
function filterChanged({ target: { name, value } }) {
  const typing = name === "text";
  go("cases", changed({ [name]: value, open: "" }), { typing }, typing && history.state?.typing);
}

function caseToggled({ target }) {
  if (target.parentElement !== list) return;
  const open = [...list.querySelectorAll(".case[open]")].map((details) => details.dataset.at);
  go("cases", changed({ open }), history.state ?? {}, true);
}

function comparisonClosed() {
  if (!dialog.open && parse(location.hash).view.has("compare")) go("cases", changed({ compare: "" }), {}, true);
}

async function start() {
  await readIndex();
  addEventListener("click", followLink);
  addEventListener("pointermove", raiseMark);
  addEventListener("popstate", () => (history.state ? comeBack() : followAddress()));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", filterChanged);
  list.addEventListener("toggle", caseToggled, true);
  more.addEventListener("click", () => showMore(parse(location.hash).view).firstChild.focus());
  dialog.addEventListener("close", comparisonClosed);
  for (const find of document.querySelectorAll("[data-find]")) {
    readCase(rows.length + Number(find.dataset.find)).then((found) => find.replaceChildren(caseView(found)));
  }
  const { place, view } = parse(location.hash);
  const reopening = place === "cases" && view.has("open");
  await (location.hash ? followAddress() : show());
  if (reopening) list.querySelector(".case[open]")?.scrollIntoView();
}

start();
