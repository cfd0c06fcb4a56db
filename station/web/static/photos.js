// Sending pictures of plates into the lot that the chosen button names.

import { all, goAndSay, say } from "./dom.js";
import { holding, leaving } from "./keys.js";
import { asJson, call, insist, ofLot, report, wordsOf } from "./station.js";

// The server refuses more, but a browser may show that refusal as a cut in the network.
const MOST_BYTES = 100_000_000;
const MOST_NOTES = 3;

/** @param {Event} event */
const stay = (event) => event.preventDefault();
document.addEventListener("leave", () => removeEventListener("beforeunload", stay));

/** @param {string} to @param {File[]} files @param {string} retaken */
async function sendAll(to, files, retaken) {
  const names = files.map((file) => file.name);
  /** A picture with a card has no lot to be announced to. @type {string[]} */
  const sources = retaken ? [retaken] : ofLot() ? await call(to, asJson(names)) : names;
  /** @type {Stored[]} */
  const stored = [];
  const faults = [];
  for (const [index, file] of files.entries()) {
    say(`Screening ${file.name}${files.length > 1 ? `, ${index + 1} of ${files.length}` : ""}…`, "plain");
    const query = new URLSearchParams({ source: sources[index], retake: String(Boolean(retaken)) });
    try {
      // A file that has gone from its disk would look like a cut in the network, and be tried for ever.
      const body = file.size > MOST_BYTES ? null : await file.arrayBuffer().catch(() => null);
      if (body) stored.push(await insist(`${to}?${query}`, { method: "PUT", body }));
      else faults.push(`${file.name} cannot be read, or is over ${MOST_BYTES / 1e6} MB. Save it as JPEG.`);
    } catch (error) {
      faults.push(wordsOf(error));
    }
  }
  return { stored, faults };
}

/** @param {HTMLInputElement} input */
export async function sendPhotos(input) {
  const files = [...(input.files ?? [])];
  const { send = "", source = "" } = input.dataset;
  if (!files.length) return;
  const inputs = all("[data-send]");
  for (const each of inputs) each.toggleAttribute("disabled", true);
  addEventListener("beforeunload", stay);
  const sent = await holding(sendAll(send, files, source)).catch(report);
  removeEventListener("beforeunload", stay);
  for (const each of inputs) each.toggleAttribute("disabled", false);
  input.value = "";
  if (!sent) return;
  leaving();
  const { stored, faults } = sent;
  const notes = stored.filter((each) => !each.good || files.length === 1).map((each) => each.said);
  const count = files.length > 1 ? [`${stored.length} of ${files.length} pictures are stored.`] : [];
  const toldNotes =
    notes.length > MOST_NOTES ? [`${notes.length} plates have notes. The last: ${notes.at(-1)}`] : notes;
  const said = [...count, ...faults, ...toldNotes].join(" ");
  const lots = new Set(stored.map((each) => each.lot));
  const lot = ofLot() || (lots.size === 1 && !faults.length ? stored[0].lot : "/");
  if (faults.length) return goAndSay(lot, said, "error");
  const waiting = lot !== "/" && stored.some((each) => each.waiting);
  const to = waiting ? `${lot}/gallery${files.length > 1 ? "" : `?plate=${stored[0].plate}`}` : lot;
  goAndSay(to, said, stored.every((each) => each.good) ? "good" : "plain");
}
