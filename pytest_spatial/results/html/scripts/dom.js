// Data reaches the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const grouped = (n) => n.toLocaleString("en");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const fold = (title, ...inside) => element("details", "", element("summary", "", title), ...inside);
const tag = (kind, words = kind) => element("span", `tag ${kind}`, words);

function lazyFold(title, inside) {
  const details = fold(title);
  details.addEventListener("toggle", () => details.append(...inside().filter(Boolean)), { once: true });
  return details;
}

function button(words, action) {
  const node = element("button", "", words);
  node.addEventListener("click", () => action(node));
  return node;
}
