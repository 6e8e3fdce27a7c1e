// The exercise with random pairs, whose share of right answers converges on the AUC.

import {
  add,
  area,
  clear,
  density,
  find,
  fixed,
  label,
  levelsOf,
  line,
  onWidthChange,
  readout,
  scale,
  SIDE,
} from "./drawing.js";

/** @import { Normal } from "./drawing.js" */
/** @typedef {{noise: number, signal: number}} Pair The levels of two snaps, in standard deviations. */
/**
 * @typedef {object} Run The pairs at one separation.
 * @property {Normal} signal
 * @property {number} drawn
 * @property {number} right
 * @property {number} wanted How many will have been drawn when the animation ends.
 * @property {Pair | null} latest
 * @property {number[][]} shares Counts of pairs, each with the share right by then.
 */

const NOISE = { mean: 0, sd: 1 };
const TOP = 10, BELOW = 41, GROWTH_PER_FRAME = 0.08;
const stillness = matchMedia("(prefers-reduced-motion: reduce)"), narrow = matchMedia("(max-width: 36em)");
const whole = (/** @type {number} */ count) => count.toLocaleString("en");

/**
 * Draws a noise and a signal. Two uniform numbers give two independent normal ones (Box & Muller 1958).
 * @param {number} separation
 */
export function drawPair(separation) {
  const radius = Math.sqrt(-2 * Math.log(1 - Math.random())), angle = 2 * Math.PI * Math.random();
  return { noise: radius * Math.cos(angle), signal: separation + radius * Math.sin(angle) };
}

/** @param {Run} run */
function addPair(run) {
  run.latest = drawPair(run.signal.mean);
  run.drawn += 1;
  if (run.latest.signal > run.latest.noise) run.right += 1;
  // The axis is logarithmic, so points 1% apart are all that it can show.
  if (run.drawn >= 1.01 * (run.shares.at(-1)?.[0] ?? 0)) run.shares.push([run.drawn, run.right / run.drawn]);
}

/**
 * Plots the latest pair on the two distributions, and returns its caption.
 * @param {SVGSVGElement} svg
 * @param {Run} run
 */
function plotPair(svg, { signal, latest }) {
  const base = narrow.matches ? 95 : 190, width = clear(svg, () => base + BELOW);
  const low = Math.min(0, signal.mean) - 4, high = Math.max(0, signal.mean) + 4;
  const x = scale(low, high, SIDE, width - SIDE), y = scale(0, density(NOISE, 0), base, TOP + 34);
  add(svg, "path", { class: "axis", d: `M${x(low)} ${base}H${x(high)}` });
  for (let level = 2 * Math.ceil(low / 2); level <= high; level += 2) {
    add(svg, "path", { class: "axis", d: `M${x(level)} ${base}v5` });
    label(svg, x(level), base + 19, fixed(level, 0));
  }
  label(svg, width / 2, base + 37, "Level, in standard deviations");
  for (const source of [NOISE, signal]) {
    const levels = levelsOf(source).filter((level) => level >= low && level <= high);
    const curve = line(levels.map((level) => [x(level), y(density(source, level))]));
    add(svg, "path", { class: source === NOISE ? "beside dashed" : "beside", d: curve });
  }
  if (!latest) return "No pair has been drawn yet.";
  const isRight = latest.signal > latest.noise;
  const snaps = [
    { kind: "noise", name: "Prairie", level: latest.noise, top: TOP + 20, isLouder: !isRight },
    { kind: "signal", name: "Tiger", level: latest.signal, top: TOP, isLouder: isRight },
  ];
  for (const { kind, name, level, top, isLouder } of snaps) {
    const across = x(Math.min(high, Math.max(low, level)));
    // Each name points away from the other snap, where there is room.
    const pointsRight = isLouder ? across < width - 64 : across < 64;
    add(svg, "path", { class: "curve", d: `M${across} ${top}V${base}` });
    add(svg, "circle", { class: kind, cx: across, cy: top, r: 5 });
    label(svg, across + (pointsRight ? 10 : -10), top + 4, name, pointsRight ? "start" : "end", { class: "name" });
  }
  const verdict = isRight ? "Right: the tiger" : "Wrong: the prairie";
  return `Prairie ${fixed(latest.noise, 2)}, tiger ${fixed(latest.signal, 2)}. ${verdict} was louder.`;
}

/**
 * Plots the share right against the number of pairs, in the band where 95% of runs lie.
 * @param {SVGSVGElement} svg
 * @param {Run} run
 * @param {number} auc
 */
function plotCourse(svg, { drawn, right, shares, wanted }, auc) {
  const base = narrow.matches ? 125 : 190, left = 48, end = clear(svg, () => base + BELOW) - 26;
  const points = drawn ? [...shares, [drawn, right / drawn]] : [];
  const decades = Math.max(2, Math.ceil(Math.log10(wanted)));
  // The axis is as short as the answers allow, so that the last wobbles can be seen.
  const seen = [auc - 0.25, auc + 0.25, ...points.map(([, share]) => share)];
  const floor = Math.max(0, Math.floor(5 * Math.min(...seen))) / 5;
  const ceiling = Math.min(5, Math.ceil(5 * Math.max(...seen))) / 5;
  const x = (/** @type {number} */ count) => scale(0, decades, left, end)(Math.log10(count));
  const y = scale(floor, ceiling, base, TOP);
  const edge = (/** @type {1 | -1} */ side) =>
    Array.from({ length: 121 }, (_, at) => {
      const count = 10 ** (decades * at / 120), share = auc + side * 1.96 * Math.sqrt(auc * (1 - auc) / count);
      return [x(count), y(Math.min(ceiling, Math.max(floor, share)))];
    });
  add(svg, "path", { class: "hits", d: line([...edge(1), ...edge(-1).reverse()]) + "Z" });
  add(svg, "path", { class: "axis", d: `M${left} ${TOP}V${base}H${end}` });
  for (let decade = decades; decade >= 0; decade -= Math.ceil(decades * 60 / (end - left))) {
    add(svg, "path", { class: "axis", d: `M${x(10 ** decade)} ${base}v5` });
    label(svg, x(10 ** decade), base + 19, whole(10 ** decade));
  }
  for (let fifths = Math.round(5 * floor); fifths <= Math.round(5 * ceiling); fifths++) {
    add(svg, "path", { class: "axis", d: `M${left} ${y(fifths / 5)}h-5` });
    label(svg, left - 9, y(fifths / 5) + 4, fixed(fifths / 5, 1), "end");
  }
  label(svg, (left + end) / 2, base + 37, "Pairs drawn");
  label(svg, -(TOP + base) / 2, 11, "Share right", "middle", { transform: "rotate(-90)" });
  add(svg, "path", { class: "beside dashed truth", d: `M${left} ${y(auc)}H${end}` });
  if (!drawn) return;
  add(svg, "path", { class: "curve", d: line(points.map(([count, share]) => [x(count), y(share)])) });
  add(svg, "circle", { cx: x(drawn), cy: y(right / drawn), r: 3 });
}

/**
 * Sets the exercise up, and returns a function that sets the separation.
 * @param {Element} root
 */
export function drawMany(root) {
  const pair = find(root, ".pair", SVGSVGElement), course = find(root, ".course", SVGSVGElement);
  /** @type {Map<number, Run>} Each separation keeps its own, so that moving the slider loses nothing. */
  const runs = new Map();
  /** @type {Run} */
  let run;
  let frame = 0;

  function plot() {
    const auc = area(NOISE, run.signal);
    readout(root, "latest").textContent = plotPair(pair, run);
    plotCourse(course, run, auc);
    // A screen reader then reads the totals once, at the end.
    find(root, "dl", HTMLElement).setAttribute("aria-busy", String(run.drawn < run.wanted));
    readout(root, "pairs").textContent = whole(run.drawn);
    readout(root, "right").textContent = whole(run.right);
    readout(root, "share").textContent = run.drawn ? fixed(run.right / run.drawn, 4) : "–";
    readout(root, "area").textContent = fixed(auc, 4);
  }

  /** Adds a fixed share in each frame, so that the line crosses the logarithmic axis at a steady pace. */
  function advance() {
    cancelAnimationFrame(frame);
    const goal = stillness.matches ? run.wanted : Math.min(run.wanted, 1 + run.drawn * (1 + GROWTH_PER_FRAME));
    while (run.drawn < Math.floor(goal)) addPair(run);
    plot();
    if (run.drawn < run.wanted) frame = requestAnimationFrame(advance);
  }

  /** @param {number} mean */
  function separate(mean) {
    run = runs.get(mean) ?? { signal: { mean, sd: 1 }, drawn: 0, right: 0, wanted: 0, latest: null, shares: [] };
    runs.set(mean, run);
    advance();
  }

  for (const button of root.querySelectorAll("[data-pairs]")) {
    button.addEventListener("click", () => {
      run.wanted += Number(button.getAttribute("data-pairs"));
      advance();
    });
  }
  find(root, '[data-does="again"]', HTMLElement).addEventListener("click", () => {
    runs.delete(run.signal.mean);
    separate(run.signal.mean);
  });
  onWidthChange(course, plot);
  return separate;
}
