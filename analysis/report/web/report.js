// Brings the report's sections to life, and copies and prints them.
(() => {
  const FORM = { quantity: "Evidence, on the scale of c", start: 0, step: 0.05, digits: { criterion: 2, rate: 2, auc: 3 } };
  const page = document.documentElement, prepared = new Set();
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const sizes = new ResizeObserver((changed) => requestAnimationFrame(() => {
    for (const { target } of changed) {
      target.parentElement.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
      target.parentElement.classList.toggle("tall", target.scrollHeight > target.clientHeight + 1);
    }
  }));

  function saveButtons(figure) {
    const tools = make("p", { className: "tools saves" });
    for (const suffix of ["svg", "png"]) {
      const onclick = () => saveFigure(figure, suffix);
      tools.append(make("button", { type: "button", textContent: `Save ${suffix.toUpperCase()}`, onclick }));
    }
    return tools;
  }

  // A listener is prepared when first shown, so that a thousand of them cost nothing.
  function prepare(section) {
    if (!section || prepared.has(section)) return;
    prepared.add(section);
    for (const each of section.querySelectorAll(".explorer")) explore(each, FORM);
    for (const each of section.querySelectorAll("figure")) each.querySelector("figcaption").append(saveButtons(each));
    for (const each of section.querySelectorAll(".scrolls")) sizes.observe(each);
  }

  const prepareListener = () => prepare(document.getElementById(location.hash.slice(1))?.closest(".listener"));
  document.querySelectorAll("main > section, .alone .listener").forEach(prepare);
  addEventListener("hashchange", prepareListener);
  prepareListener();

  const people = document.querySelector("#people table"), inList = (part) => document.querySelector(`#listeners ${part}`);
  if (people) arrangePeople(people, inList("input"), inList("[role=status]"));

  document.getElementById("copy")?.addEventListener("click", async ({ target }) => {
    const methods = document.querySelector(".methods"), said = target.nextElementSibling;
    try {
      await navigator.clipboard.writeText([...methods.children].map((each) => each.textContent).join("\n\n") + "\n");
      said.textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(methods);
      said.textContent = "This browser does not let a page copy. The methods are selected, for you to copy.";
    }
  });

  addEventListener("click", ({ target }) => {
    if (!target.matches("button[data-print]")) return;
    page.dataset.print = target.dataset.print;
    print();
  });
  addEventListener("beforeprint", () => {
    const closed = page.dataset.print === "everything" ? document.querySelectorAll("details:not([open])") : [];
    for (const each of closed) each.open = true;
    addEventListener("afterprint", () => {
      for (const each of closed) each.open = false;
      delete page.dataset.print;
    }, { once: true });
  });
})();
