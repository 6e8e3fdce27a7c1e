// Drawing. Every word goes in as text, and never as markup.

const screen = document.getElementById("screen");
const ARROWS = { left: "←", right: "→", up: "↑", down: "↓" };

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export function button(key, className, ...children) {
  const made = element("button", className, ...children);
  made.dataset.key = key;
  return made;
}

export function keyName(key) {
  return key && element("kbd", "", ARROWS[key] ?? key.toUpperCase());
}

function draw(kind, ...parts) {
  screen.dataset.kind = kind;
  screen.replaceChildren(...parts.filter(Boolean));
}

export function drawPage(kind, { title, body = "", table, footer }, above, ...controls) {
  const paragraphs = body.split("\n").filter(Boolean).map((each) => element("p", "", each));
  const words = element("div", "words", ...paragraphs);
  draw(kind, element("h1", "", title), words, above, payoffs(table), ...controls, element("footer", "", footer));
  scrollTo(0, 0);
}

export function drawTrial(kind, view, stage) {
  const status = element("div", "status", ...[view.status, view.heading, view.score].map((each) => element("span", "", each)));
  const bar = Object.assign(element("progress"), { value: view.progress });
  const keys = answers(view.labels);
  keys.classList.add("timed");
  draw(kind, status, bar, stage, payoffs(view.table), keys);
}

export function drawFeedback({ view, is_right: isRight, headline, detail }) {
  const [look, sign] = isRight === null ? ["", "–"] : isRight ? ["right", "✓"] : ["wrong", "✗"];
  const lines = [element("p", "verdict sign", sign), element("p", "verdict", headline), element("p", "caption", detail)];
  drawTrial("feedback", view, element("div", `stage ${look}`, ...lines));
}

export function marks(count) {
  const each = (_, place) => element("span", "", count > 1 && String(place + 1));
  return element("div", "marks", ...Array.from({ length: count }, each));
}

export function light(row, lit) {
  [...row.children].forEach((mark, place) => mark.classList.toggle("lit", place === lit));
}

export function answers(labels, areLive = true) {
  const keys = labels.map(({ key, label }) => Object.assign(button(key, "", keyName(key), label), { disabled: !areLive }));
  const look = `${labels.length > 4 ? " many" : ""}${labels.every((each) => each.label) ? " worded" : ""}`;
  return element("div", `answers${look}`, ...keys);
}

function payoffs(table) {
  if (!table) return null;
  const head = element("tr", "", ...["", ...table.columns].map((each) => element("th", "", each)));
  const row = ([name, ...cells]) => element("tr", "", element("th", "", name), ...cells.map((each) => element("td", "", each)));
  return element("table", "", element("thead", "", head), element("tbody", "", ...table.rows.map(row)));
}
