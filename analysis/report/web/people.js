// Filters and sorts the table of people. Both are kept in the address, so they survive a reload.
function arrangePeople(table, finder, count) {
  const body = table.tBodies[0], headings = [...table.tHead.rows[0].cells], names = headings.map((each) => each.textContent);
  const rows = [...body.rows].map((row) => ({ row, cells: [...row.cells].map((cell) => cell.textContent) }));
  const texts = names.filter((name) => ["ID", "Status", "Group"].includes(name)).length;
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;
  let asked;

  // A row with no value goes last, either way.
  function order(column, sign) {
    const value = (each) => column < texts ? each.cells[column] : parseFloat(each.cells[column].replace("−", "-"));
    const lacks = (each) => value(each) === "–" || Number.isNaN(value(each));
    return (a, b) => lacks(a) - lacks(b) || sign * (column < texts ? byText(value(a), value(b)) : value(a) - value(b));
  }

  function arrange() {
    const words = (asked.get("find") ?? "").toLowerCase().split(/\s+/);
    const column = names.indexOf(asked.get("sort")), isDown = asked.has("down");
    for (const { row, cells } of rows) {
      const text = cells.slice(0, texts).join(" ").toLowerCase();
      row.classList.toggle("unmatched", !words.every((word) => text.includes(word)));
    }
    body.append(...(column < 0 ? rows : [...rows].sort(order(column, isDown ? -1 : 1))).map((each) => each.row));
    headings.forEach((each, at) => at === column
      ? each.setAttribute("aria-sort", isDown ? "descending" : "ascending") : each.removeAttribute("aria-sort"));
    count.textContent = `${body.querySelectorAll("tr:not(.unmatched)").length} of ${rows.length} rows`;
  }

  function followAddress() {
    const now = new URLSearchParams(location.search);
    if (`${now}` === `${asked}`) return;
    asked = now;
    finder.value = asked.get("find") ?? "";
    arrange();
  }

  function ask(changes) {
    for (const [name, value] of Object.entries(changes)) value ? asked.set(name, value) : asked.delete(name);
    arrange();
    history.replaceState(null, "", Object.assign(new URL(location), { search: asked }));
  }

  headings.forEach((heading, at) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: names[at] });
    button.addEventListener("click", () => ask({ sort: names[at], down: heading.getAttribute("aria-sort") === "ascending" }));
    heading.replaceChildren(button);
  });
  finder.addEventListener("input", () => ask({ find: finder.value }));
  addEventListener("popstate", followAddress);
  followAddress();
}
