// Keeps the parts of a page that are marked data-live as the server has them.
"use strict";

async function refresh() {
  const goneNotice = /** @type {HTMLElement} */ (document.getElementById("gone"));
  try {
    if (!document.hidden) {
      const reply = await fetch(location.href);
      if (!reply.ok) throw new Error(reply.statusText);
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      for (const part of document.querySelectorAll("[data-live]")) {
        const twin = fresh.getElementById(part.id);
        if (twin && !twin.isEqualNode(part)) part.replaceWith(twin);
      }
      goneNotice.hidden = true;
    }
  } catch {
    goneNotice.hidden = false;
  }
  setTimeout(refresh, 1000 * Number(document.body.dataset.everyS));
}

if (document.body.dataset.everyS) setTimeout(refresh, 1000);
