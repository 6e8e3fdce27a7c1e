// Keeps the watch page as the running session is, and sends the experimenter's orders and notes.
"use strict";

/** @typedef {{running: boolean, paused: boolean, title: string, regions: Record<string, string>}} Now */

const PERIOD_MS = 400;
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const watch = byId("watch");
const note = /** @type {HTMLFormElement} */ (byId("note"));
const noteText = /** @type {HTMLInputElement} */ (note.elements.namedItem("text"));
const noteOutcome = /** @type {HTMLOutputElement} */ (note.querySelector("output"));
/** @type {Record<string, string>} The HTML that each region has, by its ID. */
const shown = {};
let wantsNote = false;

/** @param {Now} now */
function show(now) {
  for (const [name, html] of Object.entries(now.regions)) {
    if (shown[name] === html) continue;
    const region = byId(name);
    // Replacing a button under a finger would lose the click.
    if (name === "controls" && region.matches(":active")) continue;
    const wasOpen = region.querySelector("details")?.open;
    region.innerHTML = shown[name] = html;
    if (wasOpen) region.querySelector("details")?.setAttribute("open", "");
  }
  document.title = `${now.title} · twigsnap`;
  note.hidden = !now.paused;
  if (now.paused && wantsNote) {
    noteText.focus();
    wantsNote = false;
  }
}

async function poll() {
  /** @type {Now | undefined} */
  let now;
  try {
    now = await (await fetch(String(watch.dataset.now))).json();
  } catch {
    document.title = "⚠ The desk has closed · twigsnap";
  }
  byId("unreachable").hidden = Boolean(now);
  if (now && !now.running) return location.reload();
  if (now) show(now);
  setTimeout(poll, PERIOD_MS);
}

/** Sends the note, and returns whether it was saved. */
async function saveNote() {
  const reply = await fetch(note.action, { method: "POST", body: new FormData(note) });
  const { error } = await reply.json();
  noteOutcome.textContent = error ?? "The note is saved.";
  if (!error) noteText.value = "";
  return !error;
}

note.addEventListener("submit", (event) => {
  event.preventDefault();
  saveNote();
});

watch.addEventListener("click", async (event) => {
  const clicked = /** @type {Element} */ (event.target);
  /** @type {HTMLButtonElement | null} */
  const button = clicked.closest("button[data-order]");
  // The participant's space bar and Enter would press whatever has the focus.
  (button ?? clicked.closest("summary"))?.blur();
  if (!button || event.detail > 1) return;
  if (!note.hidden && noteText.value.trim() && !(await saveNote())) return;
  wantsNote = "note" in button.dataset;
  const body = new URLSearchParams({ order: String(button.dataset.order) });
  fetch(String(watch.dataset.order), { method: "POST", body });
});

// Nor may their keys scroll, search or reload this page.
document.addEventListener("keydown", (event) => {
  const isOurs = ["Tab", "Enter"].includes(event.key) || event.ctrlKey || event.metaKey || event.altKey;
  if (note.hidden && !isOurs) event.preventDefault();
});

poll();
