// The normal distribution, and the few pieces from which the interactive plots are drawn.
const drawing = (() => {
  const SIDE = 14, TAP_PX = 10;
  const emOf = (element) => parseFloat(getComputedStyle(element).fontSize);
  const scale = (from, to, start, end) => (value) => start + (value - from) / (to - from) * (end - start);
  const bell = (z) => Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);

  // Phi(z) = 1/2 + bell(z) (z + z^3/3 + z^5/(3 x 5) + ...) (Abramowitz & Stegun 1964, 26.2.11).
  function phi(z) {
    if (Math.abs(z) > 7) return z > 0 ? 1 : 0;
    let sum = 0;
    for (let term = z, odd = 3; sum + term !== sum; term *= z * z / odd, odd += 2) sum += term;
    return 0.5 + bell(z) * sum;
  }

  function add(parent, tag, attributes = {}, text = "") {
    const node = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return parent.appendChild(node);
  }

  // Sixteen units are one em, so that a plot's text is as large as the page's. Returns the width.
  function clear(svg, heightFor) {
    const width = 16 * svg.getBoundingClientRect().width / emOf(svg) || 300;
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${width} ${heightFor(width)}`);
    return width;
  }

  // Also when a hidden element is first shown.
  function onWidthChange(element, redraw) {
    let width = element.clientWidth;
    new ResizeObserver(() => {
      if (element.clientWidth && width !== element.clientWidth) requestAnimationFrame(redraw);
      width = element.clientWidth;
    }).observe(element);
  }

  // Lets the whole area around a slider move it. A finger must tap or go sideways, so that a
  // scroll changes nothing.
  function dragsSlider(area) {
    const slider = area.querySelector("input");
    let start = null, isDragging = false;
    function follow(pointer) {
      const box = slider.getBoundingClientRect(), side = emOf(slider) * SIDE / 16;
      slider.value = scale(box.left + side, box.right - side, +slider.min, +slider.max)(pointer.clientX);
      slider.dispatchEvent(new Event("input"));
    }
    area.addEventListener("pointerdown", (pointer) => {
      start = pointer.button === 0 && pointer.target !== slider ? pointer : null;
      isDragging = start !== null && pointer.pointerType === "mouse";
      if (start) area.setPointerCapture(pointer.pointerId);
      if (isDragging) follow(pointer);
    });
    area.addEventListener("pointermove", (pointer) => {
      if (!area.hasPointerCapture(pointer.pointerId) || !start) return;
      const [across, down] = [pointer.clientX - start.clientX, pointer.clientY - start.clientY].map(Math.abs);
      isDragging ||= across > Math.max(TAP_PX, 2 * down);
      if (isDragging) follow(pointer);
    });
    area.addEventListener("click", (tap) => {
      if (!start) return;
      if (!isDragging) follow(tap);
      slider.focus({ preventScroll: true, focusVisible: false });
    });
  }

  return {
    SIDE, add, clear, dragsSlider, onWidthChange, scale,
    density: (source, level) => bell((level - source.mean) / source.sd) / source.sd,
    shareAbove: (source, level) => phi((source.mean - level) / source.sd),
    area: (noise, signal) => phi((signal.mean - noise.mean) / Math.hypot(noise.sd, signal.sd)),
    // Close together near the mean, however narrow the distribution is beside the other.
    levelsOf: (source) => Array.from({ length: 201 }, (_, i) => source.mean + source.sd * (i - 100) / 20),
    line: (points) => "M" + points.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L"),
    label: (svg, x, y, text, anchor = "middle", more = {}) =>
      add(svg, "text", { x, y, "text-anchor": anchor, ...more }, text),
    fixed: (value, digits) => (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−"),
  };
})();
