// Brings the report's sections to life, and unpacks, copies and prints them.

import { find } from "./drawing.js";
import { explore } from "./explorer.js";
import { arrangePeople } from "./people.js";
import { saveFigure } from "./saving.js";

const FORM = {
  quantity: "Evidence, on the scale of c",
  start: 0,
  step: 0.05,
  digits: { criterion: 2, rate: 2, auc: 3 },
};
const page = document.documentElement;

// A large study's report holds its listeners' figures compressed, in the order of these stand-ins.
const standIns = new Map([...document.querySelectorAll(".packed")].map((standIn, place) => [standIn, place]));
/** @type {Promise<string[]> | undefined} */
let unpackedFigures;

/** Returns the HTML that belongs in place of each stand-in. listeners.py packs it. */
async function decompress() {
  const binary = atob(find(document, "#packed", HTMLScriptElement).text), bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\0");
}

/**
 * Puts the figures in place of the stand-ins within an element. If it cannot, they show their explanation.
 * @param {Element} within
 */
async function unpack(within) {
  const figures = await (unpackedFigures ??= decompress().catch(() => []));
  for (const standIn of within.querySelectorAll(".packed")) {
    const html = figures[standIns.get(standIn) ?? -1];
    if (html) standIn.outerHTML = html;
    else standIn.classList.remove("no-script");
  }
}

// A table says when it has more columns or rows than are in view.
const tableSizes = new ResizeObserver((changes) =>
  requestAnimationFrame(() => {
    for (const { target } of changes) {
      target.parentElement?.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
      target.parentElement?.classList.toggle("tall", target.scrollHeight > target.clientHeight + 1);
    }
  })
);

/** @param {HTMLElement} figure */
function addSaveButtons(figure) {
  const tools = Object.assign(document.createElement("p"), { className: "tools saves" });
  for (const suffix of ["svg", "png"]) {
    const textContent = `Save ${suffix.toUpperCase()}`, onclick = () => saveFigure(figure, suffix);
    tools.append(Object.assign(document.createElement("button"), { type: "button", textContent, onclick }));
  }
  find(figure, "figcaption", HTMLElement).append(tools);
}

/** @type {Set<Element>} */
const prepared = new Set();

/** @param {Element} section */
async function prepare(section) {
  if (prepared.has(section)) return;
  prepared.add(section);
  if (section.querySelector(".packed")) await unpack(section);
  for (const explorer of section.querySelectorAll(".explorer")) explore(explorer, FORM);
  section.querySelectorAll("figure").forEach(addSaveButtons);
  for (const table of section.querySelectorAll(".scrolls")) tableSizes.observe(table);
}

/** Prepares the listener whom the address names. Until then, a thousand of them cost nothing. */
function prepareListener() {
  const listener = document.getElementById(location.hash.slice(1))?.closest(".listener");
  if (listener) prepare(listener);
}

async function copyMethods() {
  const methods = find(document, ".methods", HTMLElement), status = find(document, "#copy + span", HTMLElement);
  try {
    await navigator.clipboard.writeText([...methods.children].map((part) => part.textContent).join("\n\n") + "\n");
    status.textContent = "Copied.";
  } catch {
    getSelection()?.selectAllChildren(methods);
    status.textContent = "This browser does not let a page copy. The methods are selected, for you to copy.";
  }
}

document.querySelectorAll("main > section, .alone .listener").forEach(prepare);
addEventListener("hashchange", prepareListener);
prepareListener();

const people = document.querySelector("#people table");
if (people instanceof HTMLTableElement) {
  const finder = find(document, "#listeners input", HTMLInputElement);
  arrangePeople(people, finder, find(document, "#listeners [role=status]", HTMLElement));
}

document.getElementById("copy")?.addEventListener("click", copyMethods);

addEventListener("click", async ({ target }) => {
  const extent = target instanceof HTMLButtonElement && target.dataset.print;
  if (!extent) return;
  const printed = extent === "everything" ? page : target.closest(".listener");
  if (printed?.querySelector(".packed")) await unpack(printed);
  page.dataset.print = extent;
  print();
});
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
  const unfolded = page.dataset.print === "everything" ? folded : [];
  for (const details of unfolded) details.open = true;
  addEventListener("afterprint", () => {
    for (const details of unfolded) details.open = false;
    delete page.dataset.print;
  }, { once: true });
});
