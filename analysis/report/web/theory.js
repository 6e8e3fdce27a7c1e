// The lesson's four exercises. Each has a separation of its own, beside what it changes.

import { dragFromAround, find, fixed } from "./drawing.js";
import { explore, viewsOf } from "./explorer.js";
import { listen } from "./listening.js";
import { drawMany } from "./pairs.js";

/** @import { Snap } from "./listening.js" */

const FORM = {
  quantity: "Level, in standard deviations",
  start: 1,
  step: 0.1,
  digits: { criterion: 2, rate: 3, auc: 4 },
};
/** @type {{criteria: number[][], snap: Snap}} The hunters' criteria at each step of the separation, and the sound. */
const { criteria, snap } = JSON.parse(find(document, "#lesson", HTMLScriptElement).text);

/**
 * Calls `use` now, and whenever the section's slider moves.
 * @param {Element} section
 * @param {(separation: number, step: number) => void} use
 */
function onSeparation(section, use) {
  const slider = find(section, ".separation input", HTMLInputElement);
  function change() {
    const separation = slider.valueAsNumber;
    find(section, ".separation b", HTMLElement).textContent = fixed(separation, 1);
    use(separation, Math.round((separation - Number(slider.min)) / Number(slider.step)));
  }
  slider.addEventListener("input", change);
  change();
}

for (const region of document.querySelectorAll(".slider .drags")) {
  dragFromAround(find(region, "input", HTMLInputElement));
}
const [fixedCase, movingCase] = document.querySelectorAll(".explorer");
const [separating, listening, pairs] = ["#separation", "#listening", "#pairs"].map((id) =>
  find(document, id, HTMLElement)
);
explore(fixedCase, FORM);
const [view] = viewsOf(movingCase), show = explore(movingCase, FORM);
onSeparation(separating, (mean, step) => {
  const marks = view.marks.map((mark, hunter) => ({ ...mark, criterion: criteria[step][hunter] }));
  show({ ...view, signal: { mean, sd: 1 }, marks });
});
onSeparation(listening, listen(listening, snap));
onSeparation(pairs, drawMany(pairs));
