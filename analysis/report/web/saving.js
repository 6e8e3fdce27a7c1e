// Saves a figure as a file that stands alone: in the light theme, with its title, key and caption.
const saveFigure = (() => {
  const { add } = drawing;
  const MARGIN = 14, LINE = 17, FONT_PX = 12.5, PNG_SCALE = 4, FAMILY = "Arial, Helvetica, sans-serif";
  const STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "paint-order"];
  const TEXT_STYLES = ["font-size", "font-weight", "text-anchor"];
  const ruler = document.createElement("canvas").getContext("2d");

  // The page's style sheet is left behind, so each shape takes its look along.
  function copyInto(parent, source) {
    const copy = parent.appendChild(source.cloneNode(true)), copies = copy.querySelectorAll("*");
    source.querySelectorAll("*").forEach((node, at) => {
      const style = getComputedStyle(node);
      for (const name of node.tagName === "text" ? [...STYLES, ...TEXT_STYLES] : STYLES) {
        const value = style.getPropertyValue(name);
        if (!value.startsWith("url")) copies[at].setAttribute(name, value.replaceAll("px", ""));
      }
    });
    return copy;
  }

  function place(svg, source, x, y) {
    add(svg, "g", { transform: `translate(${x} ${y})` }).append(...copyInto(svg, source).childNodes);
    svg.lastChild.remove();
  }

  // Breaks at spaces, and inside a word only if it is wider than the line.
  function wrapped(text, width, weight) {
    ruler.font = `${weight} ${FONT_PX}px ${FAMILY}`;
    const fits = (piece) => ruler.measureText(piece.trimEnd()).width <= width, lines = [""];
    for (const piece of text.split(/(?<= )/).flatMap((word) => fits(word) ? [word] : [...word])) {
      if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
      else lines.push(piece);
    }
    return lines.filter(Boolean);
  }

  function keysOf(figure) {
    const listed = [...figure.querySelectorAll(".keys li:not([hidden])")];
    const [headings, ...marks] = figure.querySelectorAll(".explorer-marks tr");
    const said = (row) => `${headings.cells[0].textContent} ${row.querySelector("bdi").textContent}: ` +
      [1, 2, 3].map((at) => `${headings.cells[at].textContent} ${row.cells[at].textContent}`).join(", ");
    return [...listed.map((each) => [each, each.textContent]), ...marks.map((row) => [row, said(row)])];
  }

  function standalone(figure, title) {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const plots = [...figure.querySelectorAll(".plot")], boxes = plots.map((each) => each.viewBox.baseVal);
    const width = MARGIN + boxes.reduce((sum, box) => sum + box.width + MARGIN, 0);
    let across = MARGIN, down = MARGIN;
    function write(text, indent = 0, weight = 400) {
      for (const line of wrapped(text, width - 2 * MARGIN - indent, weight)) {
        add(svg, "text", { x: MARGIN + indent, y: down + FONT_PX, "font-weight": weight, fill: "#1f2529" }, line);
        down += LINE;
      }
    }
    add(svg, "rect", { width: "100%", height: "100%", fill: "white" });
    copyInto(add(svg, "defs"), document.getElementById("hatch"));
    write(title, 0, 700);
    if (document.body.classList.contains("simulated")) write("Simulated data");
    plots.forEach((plot, at) => {
      place(svg, plot, across, down + 4);
      across += boxes[at].width + MARGIN;
    });
    down += 8 + Math.max(...boxes.map((box) => box.height));
    for (const [holder, text] of keysOf(figure)) {
      place(svg, holder.querySelector(".key"), MARGIN, down + 1);
      write(text, 28);
    }
    for (const each of figure.querySelectorAll(".numbers div")) write([...each.children].map((e) => e.textContent).join(": "));
    write(figure.querySelector(".caption").textContent);
    const size = { width: Math.ceil(width), height: Math.ceil(down + MARGIN) };
    const whole = { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": FAMILY, "font-size": FONT_PX };
    for (const [name, value] of Object.entries(whole)) svg.setAttribute(name, value);
    return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  }

  async function asPng(svg) {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const size = { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height };
    const canvas = Object.assign(document.createElement("canvas"), size);
    canvas.getContext("2d").drawImage(image, 0, 0, size.width, size.height);
    return new Promise((done) => canvas.toBlob(done));
  }

  // Whose it is, as well as what: a saved figure has no section around it.
  function titleOf(figure) {
    const within = (section, part) => figure.closest(section)?.querySelector(part)?.textContent;
    const standing = [...figure.closest(".listener")?.querySelectorAll("h2 .mark") ?? []].map((each) => each.textContent);
    const whose = [within(".listener", "h2 bdi"), within(".panel", "h3"), within(".stratum", "summary bdi"),
      figure.querySelector("label:not([hidden]) select")?.value, ...standing.filter((mark) => mark !== "simulated")].filter(Boolean);
    return (figure.querySelector("h4")?.textContent ?? "The criterion") + (whose.length ? ` (${whose.join(", ")})` : "");
  }

  return async (figure, suffix) => {
    const title = titleOf(figure), name = title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80);
    document.documentElement.classList.add("light");
    const svg = standalone(figure, title);
    document.documentElement.classList.remove("light");
    const href = URL.createObjectURL(suffix === "png" ? await asPng(svg) : svg);
    Object.assign(document.createElement("a"), { href, download: `${name}.${suffix}` }).click();
  };
})();
