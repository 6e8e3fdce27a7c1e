"use strict";

const PERIOD_MS = 400;
const watch = document.getElementById("watch");
const note = document.getElementById("note");
const shown = {};
let wantsNote = false;

function show(now) {
  for (const [name, html] of Object.entries(now.regions)) {
    if (shown[name] === html) continue;
    const region = document.getElementById(name);
    // Replacing a button under a finger would lose the click.
    if (name === "controls" && region.matches(":active")) continue;
    const wasOpen = region.querySelector("details")?.open;
    region.innerHTML = shown[name] = html;
    if (wasOpen) region.querySelector("details").open = true;
  }
  document.title = `${now.title} · twigsnap`;
  note.hidden = !now.paused;
  if (now.paused && wantsNote) {
    note.elements.text.focus();
    wantsNote = false;
  }
}

async function poll() {
  let now;
  try {
    now = await (await fetch(watch.dataset.now)).json();
  } catch {
    document.title = "⚠ The desk has closed · twigsnap";
  }
  document.getElementById("unreachable").hidden = Boolean(now);
  if (now && !now.running) return location.reload();
  if (now) show(now);
  setTimeout(poll, PERIOD_MS);
}

async function saveNote() {
  const reply = await fetch(note.action, { method: "POST", body: new FormData(note) });
  const { error } = await reply.json();
  note.querySelector("output").textContent = error ?? "The note is saved.";
  if (!error) note.elements.text.value = "";
  return !error;
}

note.addEventListener("submit", (event) => {
  event.preventDefault();
  saveNote();
});

watch.addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-order]");
  // The participant's space bar and Enter would press whatever has the focus.
  (button ?? event.target.closest("summary"))?.blur();
  if (!button || event.detail > 1) return;
  if (!note.hidden && note.elements.text.value.trim() && !(await saveNote())) return;
  wantsNote = "note" in button.dataset;
  fetch(watch.dataset.order, { method: "POST", body: new URLSearchParams({ order: button.dataset.order }) });
});

// Nor may their keys scroll, search or reload this page.
document.addEventListener("keydown", (event) => {
  const isOurs = ["Tab", "Enter"].includes(event.key) || event.ctrlKey || event.metaKey || event.altKey;
  if (note.hidden && !isOurs) event.preventDefault();
});

poll();
