// Keeping the page in step with the records. The server says when to look, and each `data-live` part is set anew.

import { $, after, all, parsed } from "./dom.js";
import { insist, report } from "./station.js";

const SILENCE_MS = 8000;
const HIDDEN_EVERY_MS = 20_000;
const GRACE_MS = 1200;
const ACTIVE_EVERY_MS = 20_000;

/** Each part's HTML as the server last set it. */
const sources = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));
const tabs = new BroadcastChannel("seedstation");
const { person } = document.body.dataset;
let { change } = document.body.dataset;
let latest = change ?? "";
/** @type {EventSource | undefined} */
let stream;
let silence = 0;
let reading = false;
let pressed = false;
/** The newest page, for as long as some of it is still to be shown. @type {Document | null} */
let newest = null;

export const isOffline = () => !$("#offline").hidden;

/** A part that is replaced under a finger loses the tap, and an open list or picker would close. */
function show() {
  if (!newest || pressed) return;
  const [fresh, focused] = [newest, document.activeElement];
  newest = null;
  for (const part of all("[data-live]")) {
    const anew = fresh.getElementById(part.id);
    if (!anew && part.id === "running") part.remove();
    if (!anew || anew.outerHTML === sources.get(part.id)) continue;
    if (part.contains(focused) && focused?.matches("select, input")) {
      newest = fresh;
      continue;
    }
    const copy = document.importNode(anew, true);
    const held =
      part.contains(focused) && all("a, button", copy).find((each) => each.textContent === focused?.textContent);
    sources.set(part.id, anew.outerHTML);
    part.replaceWith(copy);
    if (held) held.focus();
  }
  const list = $("#lot-list");
  if (list) $("#changed").hidden = list.dataset.list === fresh.getElementById("lot-list")?.dataset.list;
}

/** @param {string} wanted */
async function read(wanted) {
  if (reading || wanted === change || !sources.size) return;
  reading = true;
  try {
    // The analyst's own steps and pages come first.
    while ($("body[aria-busy]") && !$("dialog[open]")) await after(50);
    const answer = await fetch(location.href, { headers: { accept: "text/html" } });
    // A form that is on its way may itself have ended this page, and leads on by itself.
    if ($("form[aria-busy]")) return;
    if (answer.redirected) return location.replace(answer.url);
    if (answer.status >= 500) return;
    if (!answer.ok) return location.reload();
    newest = parsed(await answer.text());
    change = wanted;
    show();
    document.dispatchEvent(new Event("records"));
  } catch {
    // The news comes again once the station is back.
    return;
  } finally {
    reading = false;
  }
  read(latest);
}

/** @param {number} ms */
function expectNewsWithin(ms) {
  clearTimeout(silence);
  silence = setTimeout(() => {
    $("#offline").hidden = false;
    listen();
  }, ms);
}

function stopListening() {
  stream?.close();
  clearTimeout(silence);
}

function listen() {
  stopListening();
  if ($("body.left")) return;
  const opened = new EventSource("/events");
  stream = opened;
  expectNewsWithin(SILENCE_MS);
  opened.onerror = () => {
    opened.close();
    expectNewsWithin(GRACE_MS);
  };
  opened.onmessage = ({ data }) => {
    const news = /** @type {News} */ (JSON.parse(data));
    $("#offline").hidden = true;
    expectNewsWithin(SILENCE_MS);
    // A browser has six connections to a server, for all of its tabs.
    if (document.hidden) {
      stopListening();
      silence = setTimeout(listen, HIDDEN_EVERY_MS);
    }
    latest = news.change;
    // A form that is on its way may itself be what signs its person in anew.
    if (news.person === person) read(latest);
    else if (!$("form[aria-busy]")) leave();
  };
}

/** Whoever comes next sees nothing of the last person's work, even if the station is slow. */
function conceal() {
  stopListening();
  document.dispatchEvent(new Event("leave"));
  document.title = "Seedstation";
  document.body.classList.add("left");
}

function leave() {
  conceal();
  location.reload();
}

/** The station is asked until it has heard, and the browser's other tabs follow at once. */
export async function signOut() {
  conceal();
  tabs.postMessage("signing out");
  $("#offline").hidden = false;
  $("#offline").textContent = "Signing out. Keep this page open until the station has answered.";
  await insist("/sign-out", { method: "POST" }).catch(report);
  tabs.postMessage("signed out");
  location.replace("/sign-in");
}

export function follow() {
  let toldAt = -Infinity;
  const tellActive = () => {
    if (performance.now() - toldAt < ACTIVE_EVERY_MS) return;
    toldAt = performance.now();
    fetch("/active", { method: "POST", keepalive: true }).catch(() => {});
  };
  const release = () =>
    setTimeout(() => {
      pressed = false;
      show();
    }, 50);
  if ($("#sign-out"))
    for (const kind of ["keydown", "pointerdown", "wheel"]) addEventListener(kind, tellActive, { passive: true });
  for (const kind of ["pointerup", "pointercancel", "focusout"]) addEventListener(kind, release, true);
  addEventListener(
    "pointerdown",
    () => {
      pressed = true;
    },
    true,
  );
  addEventListener("pagehide", stopListening);
  addEventListener("pageshow", (event) => event.persisted && leave());
  tabs.onmessage = ({ data }) => (data === "signed out" ? leave() : conceal());
  // A page that is left becomes hidden last of all. A stream opened then would hold its connection in the back cache.
  document.addEventListener("visibilitychange", () => document.hidden || listen());
  listen();
}
