// The gallery's first page, fetched while the analyst still looks at the lot.

import { $ } from "./dom.js";
import { call, ofLot } from "./station.js";

// As many as a large monitor shows.
const COUNT = 60;
const now = () => `${ofLot()} ${document.body.dataset.change}`;

/** Give the first so many tiles, if they were fetched and nothing has changed since. @param {number} count */
export function firstPage(count) {
  /** @type {[string, Tiles] | []} */
  const [then, page] = JSON.parse(sessionStorage.getItem("first page") ?? "[]");
  sessionStorage.removeItem("first page");
  if (!page || then !== now() || count >= COUNT) return null;
  const rest = page.tiles.splice(count);
  return { ...page, next: rest[0]?.seed.id ?? null, later: page.later + rest.length };
}

if ($("[data-ahead]")) {
  const then = now();
  // If this fails, the gallery asks for itself.
  call(ofLot("/tiles", { count: COUNT }))
    .then((page) => sessionStorage.setItem("first page", JSON.stringify([then, page])))
    .catch(() => {});
}
