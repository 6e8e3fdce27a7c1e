// Two distributions, a criterion to drag across them, and the ROC that it traces.
// `form` has the axis's `quantity`, the criterion's `step`, and the `digits` of each number.
// Returns a function that shows another view.
function explore(root, form) {
  const { SIDE, add, area, clear, density, dragsSlider, fixed, label, levelsOf, line, onWidthChange, scale, shareAbove } =
    drawing;
  const LANE = 15, MAX_LANES = 4, views = JSON.parse(root.dataset.views);
  root.append(document.getElementById("explorer").content.cloneNode(true));
  const [densities, roc, slider, choice, table] =
    ["densities", "roc", "slider", "choice select", "marks"].map((name) => root.querySelector(`.explorer-${name}`));
  const blankRow = table.tBodies[0].rows[0], part = (name) => root.querySelector(`[data-shows="${name}"]`);
  let view, noise, signal, marks, criterion, low, high, moveOnDensities, moveOnRoc;
  const rates = (level) => [shareAbove(noise, level), shareAbove(signal, level)];
  const inView = (level) => Math.min(high, Math.max(low, level));

  // 4 SD each way, or out to a mark.
  function chooseRange() {
    const ends = [noise, signal].flatMap((source) => [-4, 4].map((sds) => source.mean + sds * source.sd));
    ends.push(...marks.map((mark) => mark.criterion));
    [low, high] = [Math.min(...ends), Math.max(...ends)];
    Object.assign(slider, { min: low, max: high });
  }

  function drawMark(svg, mark, x, y) {
    const look = { fill: mark.colour, stroke: "#fff", "stroke-width": 2, "paint-order": "stroke" };
    const shape = add(svg, "path", { ...look, class: "explorer-mark", d: mark.outline, transform: `translate(${x} ${y})` });
    add(shape, "title", {}, mark.name);
  }

  // Marks that would cover each other go on separate lines.
  function lanesOf(x) {
    const ends = [], lanes = new Map();
    for (const mark of [...marks].sort((a, b) => a.criterion - b.criterion)) {
      const at = x(mark.criterion), free = ends.findIndex((end) => at - end >= LANE);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = at;
      lanes.set(mark, lane % MAX_LANES);
    }
    return lanes;
  }

  function drawLevelAxis(x, base, width) {
    const gap = [1, 2, 5, 10].find((each) => x(each) - x(0) >= 30) ?? 20;
    add(densities, "path", { class: "axis", d: `M${SIDE} ${base}H${width - SIDE}` });
    for (let level = gap * Math.ceil(low / gap); level <= high; level += gap) {
      add(densities, "path", { class: "axis", d: `M${x(level)} ${base}v5` });
      label(densities, x(level), base + 19, fixed(level, 0));
    }
    label(densities, width / 2, base + 36, form.quantity);
  }

  function drawDensities() {
    const width = clear(densities, () => 1), x = scale(low, high, SIDE, width - SIDE);
    const lanes = lanesOf(x), top = 38 + LANE * Math.max(0, ...lanes.values());
    const base = top + Math.min(165, width * 0.27);
    clear(densities, () => base + 40);
    const y = scale(0, Math.max(...[noise, signal].map((each) => density(each, each.mean))), base, top);
    const outline = (source, from) =>
      [from, ...levelsOf(source).filter((level) => level > from && level < high), high]
        .map((level) => [x(level), y(density(source, level))]);
    const hits = add(densities, "path", { class: "hits" });
    const falseAlarms = add(densities, "path", { fill: "url(#hatch)" });
    add(densities, "path", { class: "curve dashed", d: line(outline(noise, low)) });
    add(densities, "path", { class: "curve", d: line(outline(signal, low)) });
    drawLevelAxis(x, base, width);
    const places = marks.map((mark) => [mark, x(mark.criterion), 28 + LANE * lanes.get(mark)]);
    for (const [mark, across, down] of places) {
      add(densities, "path", { d: `M${across} ${down}V${base}`, stroke: mark.colour, "stroke-dasharray": "2 3" });
    }
    const rule = add(densities, "path", { class: "explorer-now" });
    for (const place of places) drawMark(densities, ...place);
    const no = label(densities, 0, 14, "← “no”", "end", { class: "name" });
    const yes = label(densities, 0, 14, "“yes” →", "start", { class: "name" });
    moveOnDensities = () => {
      const at = x(criterion), foot = [[x(high), base], [at, base]];
      hits.setAttribute("d", line([...outline(signal, criterion), ...foot]) + "Z");
      falseAlarms.setAttribute("d", line([...outline(noise, criterion), ...foot]) + "Z");
      rule.setAttribute("d", `M${at} 3V${base}`);
      for (const [word, side, room] of [[no, -1, at], [yes, 1, width - at]]) {
        word.setAttribute("x", at + 7 * side);
        word.setAttribute("display", room < 68 ? "none" : "inline");
      }
    };
  }

  function drawRoc() {
    const width = clear(roc, (each) => each), left = 46, side = width - left - 12, base = 12 + side;
    const x = scale(0, 1, left, left + side), y = scale(0, 1, base, 12);
    const place = ([falseAlarms, hits]) => [x(falseAlarms), y(hits)];
    const levels = [...levelsOf(noise), ...levelsOf(signal)].sort((a, b) => b - a);
    const curve = line(levels.map(rates).map(place));
    add(roc, "path", { class: "band", d: `${curve}V${base}Z` });
    add(roc, "rect", { class: "axis", x: left, y: 12, width: side, height: side });
    add(roc, "path", { class: "guide", d: line([[0, 0], [1, 1]].map(place)) });
    for (const rate of [0, 0.5, 1]) {
      add(roc, "path", { class: "axis", d: `M${x(rate)} ${base}v5M${left} ${y(rate)}h-5` });
      label(roc, x(rate), base + 24, rate);
      label(roc, left - 12, y(rate) + 4, rate, "end");
    }
    label(roc, x(0.5), base + 42, "False-alarm rate");
    label(roc, -y(0.5), 10, "Hit rate", "middle", { transform: "rotate(-90)" });
    if (view.ideal) add(roc, "path", { class: "beside dashed", d: line(view.ideal.curve.map(place)) });
    add(roc, "path", { class: "curve", d: curve });
    for (const mark of marks) drawMark(roc, mark, ...place(mark.rates ?? rates(mark.criterion)));
    const ring = add(roc, "circle", { class: "explorer-now", r: 9.5 });
    moveOnRoc = () => {
      const [across, down] = place(rates(criterion));
      ring.setAttribute("cx", across);
      ring.setAttribute("cy", down);
    };
  }

  // The criterion, the hit rate and the false-alarm rate.
  function numbersAt(level) {
    const [falseAlarms, hits] = rates(level).map((rate) => fixed(rate, form.digits.rate));
    return [fixed(level, form.digits.criterion), hits, falseAlarms];
  }

  function moveTo(level) {
    criterion = slider.value = inView(level);
    const [at, hits, falseAlarms] = numbersAt(criterion);
    slider.setAttribute("aria-valuetext", `${at}: hit rate ${hits}, false-alarm rate ${falseAlarms}`);
    [part("criterion").textContent, part("hits").textContent, part("false-alarms").textContent] = [at, hits, falseAlarms];
    table.querySelectorAll("button").forEach((each, i) => each.setAttribute("aria-current", marks[i].criterion === criterion));
    moveOnDensities();
    moveOnRoc();
  }

  function rowOf(mark) {
    const row = blankRow.cloneNode(true);
    drawMark(row.querySelector("svg"), mark, 11, 7);
    row.querySelector("bdi").textContent = mark.name;
    (mark.cells ?? numbersAt(mark.criterion)).forEach((text, i) => { row.cells[i + 1].textContent = text; });
    row.querySelector("button").addEventListener("click", () => moveTo(mark.criterion));
    return row;
  }

  function draw() {
    drawDensities();
    drawRoc();
    moveTo(criterion);
  }

  // A criterion that stood at a mark stays with it.
  function show(next) {
    const held = marks?.find((mark) => mark.criterion === criterion)?.name;
    ({ noise, signal, marks } = view = next);
    criterion = marks.find((mark) => mark.name === held)?.criterion ?? criterion ?? form.start;
    part("auc").textContent = fixed(area(noise, signal), form.digits.auc);
    part("ideal").hidden = !view.ideal;
    part("ideal").lastChild.textContent = view.ideal?.label ?? "";
    part("own").hidden = !view.area;
    if (view.area) [part("area-name").textContent, part("observed").textContent] = [view.area, view.observed];
    root.querySelector(".caption").textContent = view.note ?? "";
    table.hidden = !marks.length;
    table.tBodies[0].replaceChildren(...marks.map(rowOf));
    chooseRange();
    draw();
  }

  // Whole steps, so that the rates shown belong to the very criterion shown.
  const snapTo = (level) => moveTo(Number((Math.round(level / form.step) * form.step).toFixed(form.digits.criterion)));
  slider.addEventListener("input", () => snapTo(slider.valueAsNumber));
  slider.addEventListener("keydown", (press) => {
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 }[press.key];
    if (!steps || press.altKey || press.metaKey) return;
    press.preventDefault();
    snapTo(criterion + steps * form.step);
  });
  dragsSlider(slider.parentElement);
  choice.append(...views.map((each) => new Option(each.name)));
  choice.parentElement.hidden = views.length < 2;
  choice.addEventListener("change", () => show(views[choice.selectedIndex]));
  show(views[0]);
  onWidthChange(densities, draw);
  return show;
}
