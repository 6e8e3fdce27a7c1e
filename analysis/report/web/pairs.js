// Random pairs, whose share of right answers converges on the AUC. Returns a function that sets the separation.
function drawMany(root, drawPair) {
  const { SIDE, add, area, clear, density, fixed, label, levelsOf, line, onWidthChange, scale } = drawing;
  const [totals, pair, course] = ["dl", ".pair", ".course"].map((name) => root.querySelector(name));
  const noise = { mean: 0, sd: 1 }, signal = { mean: 0, sd: 1 }, runs = new Map();
  const stillness = matchMedia("(prefers-reduced-motion: reduce)"), narrow = matchMedia("(max-width: 36em)");
  const TOP = 10, BELOW = 41, GROWTH_PER_FRAME = 0.08;
  const show = (name, text) => { root.querySelector(`[data-shows="${name}"]`).textContent = text; };
  const whole = (count) => count.toLocaleString("en");
  let run, frame;

  function drawOne() {
    run.latest = drawPair(signal.mean);
    run.drawn += 1;
    run.right += run.latest.signal > run.latest.noise;
    // The axis is logarithmic, so points 1% apart are all that it can show.
    if (run.drawn >= 1.01 * (run.shares.at(-1)?.[0] ?? 0)) run.shares.push([run.drawn, run.right / run.drawn]);
  }

  function plotPair() {
    const base = narrow.matches ? 95 : 190, width = clear(pair, () => base + BELOW), { latest } = run;
    const low = Math.min(0, signal.mean) - 4, high = Math.max(0, signal.mean) + 4;
    const x = scale(low, high, SIDE, width - SIDE), y = scale(0, density(noise, 0), base, TOP + 34);
    add(pair, "path", { class: "axis", d: `M${x(low)} ${base}H${x(high)}` });
    for (let level = 2 * Math.ceil(low / 2); level <= high; level += 2) {
      add(pair, "path", { class: "axis", d: `M${x(level)} ${base}v5` });
      label(pair, x(level), base + 19, fixed(level, 0));
    }
    label(pair, width / 2, base + 37, "Level, in standard deviations");
    for (const [source, dashes] of [[noise, "dashed"], [signal, ""]]) {
      const levels = levelsOf(source).filter((level) => level >= low && level <= high);
      add(pair, "path", { class: `beside ${dashes}`, d: line(levels.map((at) => [x(at), y(density(source, at))])) });
    }
    if (!latest) return show("latest", "No pair has been drawn yet.");
    const isRight = latest.signal > latest.noise;
    for (const [kind, name, top, outward] of [["noise", "Prairie", TOP + 20, !isRight], ["signal", "Tiger", TOP, isRight]]) {
      // Each name points away from the other snap, where there is room.
      const at = x(Math.min(high, Math.max(low, latest[kind]))), side = (outward ? at < width - 64 : at < 64) ? 1 : -1;
      add(pair, "path", { class: "curve", d: `M${at} ${top}V${base}` });
      add(pair, "circle", { class: kind, cx: at, cy: top, r: 5 });
      label(pair, at + side * 10, top + 4, name, side > 0 ? "start" : "end", { class: "name" });
    }
    const verdict = isRight ? "Right: the tiger" : "Wrong: the prairie";
    show("latest", `Prairie ${fixed(latest.noise, 2)}, tiger ${fixed(latest.signal, 2)}. ${verdict} was louder.`);
  }

  function plotCourse(auc) {
    const base = narrow.matches ? 125 : 190, width = clear(course, () => base + BELOW), left = 48, end = width - 26;
    const { drawn, right, shares, wanted } = run, points = drawn ? [...shares, [drawn, right / drawn]] : [];
    const decades = Math.max(2, Math.ceil(Math.log10(wanted))), seen = [auc - 0.25, auc + 0.25, ...points.map(([, share]) => share)];
    // The axis is as short as the answers allow, so that the last wobbles can be seen.
    const floor = Math.max(0, Math.floor(5 * Math.min(...seen))) / 5, ceiling = Math.min(5, Math.ceil(5 * Math.max(...seen))) / 5;
    const x = (count) => scale(0, decades, left, end)(Math.log10(count)), y = scale(floor, ceiling, base, TOP);
    const edge = (side) => Array.from({ length: 121 }, (_, i) => {
      const count = 10 ** (decades * i / 120), share = auc + side * 1.96 * Math.sqrt(auc * (1 - auc) / count);
      return [x(count), y(Math.min(ceiling, Math.max(floor, share)))];
    });
    add(course, "path", { class: "hits", d: line([...edge(1), ...edge(-1).reverse()]) + "Z" });
    add(course, "path", { class: "axis", d: `M${left} ${TOP}V${base}H${end}` });
    for (let decade = decades; decade >= 0; decade -= Math.ceil(decades * 60 / (end - left))) {
      add(course, "path", { class: "axis", d: `M${x(10 ** decade)} ${base}v5` });
      label(course, x(10 ** decade), base + 19, whole(10 ** decade));
    }
    for (let fifths = Math.round(5 * floor); fifths <= Math.round(5 * ceiling); fifths++) {
      add(course, "path", { class: "axis", d: `M${left} ${y(fifths / 5)}h-5` });
      label(course, left - 9, y(fifths / 5) + 4, fixed(fifths / 5, 1), "end");
    }
    label(course, (left + end) / 2, base + 37, "Pairs drawn");
    label(course, -(TOP + base) / 2, 11, "Share right", "middle", { transform: "rotate(-90)" });
    add(course, "path", { class: "beside dashed truth", d: `M${left} ${y(auc)}H${end}` });
    if (!drawn) return;
    add(course, "path", { class: "curve", d: line(points.map(([count, share]) => [x(count), y(share)])) });
    add(course, "circle", { cx: x(drawn), cy: y(right / drawn), r: 3 });
  }

  function plot() {
    const auc = area(noise, signal);
    plotPair();
    plotCourse(auc);
    // A screen reader then reads the totals once, at the end.
    totals.setAttribute("aria-busy", run.drawn < run.wanted);
    show("pairs", whole(run.drawn));
    show("right", whole(run.right));
    show("share", run.drawn ? fixed(run.right / run.drawn, 4) : "–");
    show("area", fixed(auc, 4));
  }

  // Each frame adds a fixed share, so the line crosses the logarithmic axis at a steady pace.
  function advance() {
    cancelAnimationFrame(frame);
    const goal = stillness.matches ? run.wanted : Math.min(run.wanted, 1 + run.drawn * (1 + GROWTH_PER_FRAME));
    while (run.drawn < Math.floor(goal)) drawOne();
    plot();
    if (run.drawn < run.wanted) frame = requestAnimationFrame(advance);
  }

  // Each separation keeps its own run, so that moving the slider loses nothing.
  function separate(mean) {
    if (!runs.has(mean)) runs.set(mean, { drawn: 0, right: 0, wanted: 0, latest: null, shares: [] });
    [signal.mean, run] = [mean, runs.get(mean)];
    advance();
  }

  for (const button of root.querySelectorAll("[data-pairs]")) {
    button.addEventListener("click", () => { run.wanted += Number(button.dataset.pairs); advance(); });
  }
  root.querySelector('[data-does="again"]').addEventListener("click", () => {
    runs.delete(signal.mean);
    separate(signal.mean);
  });
  onWidthChange(course, plot);
  return separate;
}
