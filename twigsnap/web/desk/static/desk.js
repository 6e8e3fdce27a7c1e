"use strict";

const busy = document.getElementById("busy");

function setWaiting(isWaiting, words = "") {
  document.body.classList.toggle("waiting", isWaiting);
  busy.textContent = words;
  busy.hidden = !words;
}

// A second click must not send a form again while the first is being answered.
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (document.body.classList.contains("waiting")) event.preventDefault();
  else setWaiting(true, event.submitter?.dataset.busy ?? event.target.dataset.busy);
});
window.addEventListener("pageshow", () => setWaiting(false));

const offer = document.getElementById("offer");
if (offer) {
  const form = offer.closest("form");
  let asked = 0;
  const update = async () => {
    const turn = ++asked;
    const reply = await fetch(`${offer.dataset.from}?${new URLSearchParams(new FormData(form))}`);
    if (reply.redirected || !reply.ok) return location.reload();
    const html = await reply.text();
    if (turn === asked) offer.innerHTML = html;
  };
  form.addEventListener("input", update);
  for (const button of document.querySelectorAll("[data-choose]")) {
    button.addEventListener("click", () => {
      form.reset();
      form.elements.id.value = button.dataset.choose;
      form.elements.id.focus();
      update();
    });
  }
  update();
}

const upload = document.querySelector("input[data-limit-mb]");
upload?.addEventListener("change", () => {
  const limitMb = Number(upload.dataset.limitMb);
  const isTooLarge = upload.files[0]?.size > limitMb * 1e6;
  const remedy = "Remove unused columns, or split it by person.";
  upload.setCustomValidity(isTooLarge ? `This file holds over ${limitMb} MB. ${remedy}` : "");
  upload.form.requestSubmit();
});

// Each choice reads the table afresh, and the page comes back where it was.
const columns = document.getElementById("columns");
if (columns) {
  columns.addEventListener("change", (event) => {
    const belongs = { stimulus: ["signal", "noise"], response: ["yes", "no"], where_column: ["where_value"] };
    for (const name of belongs[event.target.name] ?? []) {
      for (const field of document.getElementsByName(name)) field.disabled = true;
    }
    sessionStorage.setItem("changed", JSON.stringify([event.target.name, scrollY]));
    columns.requestSubmit();
  });
  const [name, top] = JSON.parse(sessionStorage.getItem("changed")) ?? [];
  sessionStorage.removeItem("changed");
  if (name) {
    document.getElementsByName(name)[0]?.focus({ preventScroll: true });
    scrollTo(0, top);
  }
}
