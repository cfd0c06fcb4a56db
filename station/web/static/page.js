// What every page does: forms, keys, pictures, the theme, and following the records.

import { $, around, say } from "./dom.js";
import { attend, send } from "./forms.js";
import { pressByKey, refuseIfHeld } from "./keys.js";
import { follow, isOffline, signOut } from "./live.js";
import { sendPhotos } from "./photos.js";
import { tellUnsaved } from "./queue.js";
import { placeIn } from "./station.js";

// The key has become a cookie, and what was said is said once.
const here = new URL(location.href);
for (const name of ["key", "said", "go"]) here.searchParams.delete(name);
history.replaceState(history.state, "", here);

function switchTheme() {
  const root = document.documentElement.dataset;
  root.theme =
    (root.theme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark" ? "light" : "dark";
  // biome-ignore lint/suspicious/noDocumentCookie: Safari has the Cookie Store only since 18.4.
  document.cookie = `theme=${root.theme}; path=/; max-age=31536000; samesite=lax`;
}

/** The browser's own page for a server that does not answer would not come back by itself. @param {Event} event */
function stayIfOffline(event) {
  if (!isOffline()) return;
  event.preventDefault();
  say("The station does not answer, so this page stays until it is back.", "error");
}

for (const kind of ["keydown", "click"]) addEventListener(kind, refuseIfHeld, true);
addEventListener("keydown", pressByKey);
document.addEventListener(
  "click",
  (event) => {
    const [link, weigh] = [around(event, "a[href]"), around(event, "[data-weigh]")];
    const place = link?.dataset.place && placeIn(link.dataset.place);
    if (place) link.setAttribute("href", place);
    if (link) stayIfOffline(event);
    if (weigh) Object.assign($(`[id="${weigh.dataset.weigh}"]`), { value: "balance" });
    if (around(event, "#theme")) switchTheme();
  },
  true,
);
document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.dataset.send) sendPhotos(target);
  if (target instanceof HTMLSelectElement && target.form?.hasAttribute("data-chooser")) target.form.requestSubmit();
});
document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.getAttribute("method") !== "post") return stayIfOffline(event);
  event.preventDefault();
  if (form.querySelector("#sign-out")) return signOut();
  const answer = /** @type {Submitted | null} */ (await send(form));
  // A form that has been taken is no place to come back to.
  if (answer?.to) location.replace(answer.to);
});
// A long notice covers some of the page, and folds once the person goes on.
for (const kind of ["keydown", "click"]) {
  addEventListener(
    kind,
    (event) => {
      const shown = $("#notice").textContent;
      const opening = around(event, "#notice:not(.open)");
      setTimeout(() => $("#notice").textContent === shown && $("#notice").classList.toggle("open", Boolean(opening)));
    },
    true,
  );
}

if (sessionStorage.notice) say(.../** @type {[string, "good"]} */ (JSON.parse(sessionStorage.notice)));
sessionStorage.removeItem("notice");
if ($(".signed-out")) sessionStorage.clear();
if ($(".sheet main .form")) attend($("main .form"));
else if (!matchMedia("(pointer: coarse)").matches) $("[data-first]")?.focus();
if (document.body.dataset.person) {
  follow();
  tellUnsaved();
}
