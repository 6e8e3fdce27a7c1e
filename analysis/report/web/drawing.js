// The normal distribution, and the few pieces from which the interactive plots are drawn.

/** @typedef {{mean: number, sd: number}} Normal */
/** @typedef {Record<string, string | number>} Attributes */

/** The margin at each side of a plot that has a slider under it. */
export const SIDE = 14;
const TAP_PX = 10;

/**
 * Returns an element that the page must have.
 * @template {Element} Kind
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(root, selector, kind) {
  const element = root.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`The page has no ${kind.name} at ${selector}.`);
}

/**
 * Returns the element that shows the named number or text.
 * @param {ParentNode} root
 * @param {string} name
 */
export const readout = (root, name) => find(root, `[data-shows="${name}"]`, HTMLElement);

/**
 * Formats a number as analysis/formatting.py does: with a true minus sign, and no negative zero.
 * @param {number} value
 * @param {number} digits
 */
export const fixed = (value, digits) => (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

/** @param {number} z */
const bell = (z) => Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);

/**
 * Phi(z) = 1/2 + bell(z) (z + z^3/3 + z^5/(3 x 5) + ...) (Abramowitz & Stegun 1964, 26.2.11).
 * @param {number} z
 */
function phi(z) {
  if (Math.abs(z) > 7) return z > 0 ? 1 : 0;
  let sum = 0;
  for (let term = z, odd = 3; sum + term !== sum; term *= z * z / odd, odd += 2) sum += term;
  return 0.5 + bell(z) * sum;
}

/** @type {(source: Normal, level: number) => number} */
export const density = (source, level) => bell((level - source.mean) / source.sd) / source.sd;

/** @type {(source: Normal, level: number) => number} */
export const shareAbove = (source, level) => phi((source.mean - level) / source.sd);

/** @type {(noise: Normal, signal: Normal) => number} The area under their ROC. */
export const area = (noise, signal) => phi((signal.mean - noise.mean) / Math.hypot(noise.sd, signal.sd));

/**
 * Returns levels to draw a distribution at: close together, however narrow it is beside the other.
 * @param {Normal} source
 */
export const levelsOf = (source) => Array.from({ length: 201 }, (_, at) => source.mean + source.sd * (at - 100) / 20);

/** @type {(from: number, to: number, start: number, end: number) => (value: number) => number} A linear map. */
export const scale = (from, to, start, end) => (value) => start + (value - from) / (to - from) * (end - start);

/**
 * Returns path data that join the points.
 * @param {number[][]} points
 */
export const line = (points) => "M" + points.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L");

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/**
 * Adds a shape to an SVG element, and returns it.
 * @param {Element} parent
 * @param {string} tag
 * @param {Attributes} attributes
 */
export function add(parent, tag, attributes = {}, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  set(shape, attributes);
  shape.textContent = text;
  return parent.appendChild(shape);
}

/** @type {(svg: Element, x: number, y: number, text: string, anchor?: string, more?: Attributes) => Element} */
export const label = (svg, x, y, text, anchor = "middle", more = {}) =>
  add(svg, "text", { x, y, "text-anchor": anchor, ...more }, text);

/** @param {Element} element */
const emOf = (element) => parseFloat(getComputedStyle(element).fontSize);

/**
 * Empties a plot, and returns its width. Sixteen units are one em, so that its text is as large as the page's.
 * @param {SVGSVGElement} svg
 * @param {(width: number) => number} heightFor
 */
export function clear(svg, heightFor) {
  const width = 16 * svg.getBoundingClientRect().width / emOf(svg) || 300;
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${heightFor(width)}`);
  return width;
}

/**
 * Redraws whenever the element's width changes, and when a hidden one is first shown.
 * @param {Element} element
 * @param {() => void} redraw
 */
export function onWidthChange(element, redraw) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth && width !== element.clientWidth) requestAnimationFrame(redraw);
    width = element.clientWidth;
  }).observe(element);
}

/**
 * Lets the whole region around a slider move it. A finger must tap or go sideways, so that a scroll changes nothing.
 * @param {HTMLInputElement} slider
 */
export function dragFromAround(slider) {
  const region = slider.parentElement ?? slider;
  /** @type {PointerEvent | null} */
  let start = null;
  let isDragging = false;
  /** @param {MouseEvent} pointer */
  function follow(pointer) {
    const box = slider.getBoundingClientRect(), side = emOf(slider) * SIDE / 16;
    slider.value = String(scale(box.left + side, box.right - side, +slider.min, +slider.max)(pointer.clientX));
    slider.dispatchEvent(new Event("input"));
  }
  region.addEventListener("pointerdown", (pointer) => {
    start = pointer.button === 0 && pointer.target !== slider ? pointer : null;
    isDragging = start !== null && pointer.pointerType === "mouse";
    if (start) region.setPointerCapture(pointer.pointerId);
    if (isDragging) follow(pointer);
  });
  region.addEventListener("pointermove", (pointer) => {
    if (!region.hasPointerCapture(pointer.pointerId) || !start) return;
    const [across, down] = [pointer.clientX - start.clientX, pointer.clientY - start.clientY].map(Math.abs);
    isDragging ||= across > Math.max(TAP_PX, 2 * down);
    if (isDragging) follow(pointer);
  });
  region.addEventListener("click", (tap) => {
    if (!start) return;
    if (!isDragging) follow(tap);
    slider.focus({ preventScroll: true, focusVisible: false });
  });
}
