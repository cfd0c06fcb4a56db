// Sending pictures of plates into the lot that the chosen button names.

import { all, goAndSay, say } from "./dom.js";
import { asJson, call, insist, ofLot, report, wordsOf } from "./station.js";

// The server refuses more, but a browser may show that refusal as a cut in the network.
const MOST_BYTES = 100_000_000;
const MOST_TOLD = 3;

/** @param {Event} event */
const stay = (event) => event.preventDefault();

/** @param {string} to @param {File[]} files @param {string} retaken */
async function sendAll(to, files, retaken) {
  /** @type {string[]} */
  const sources = retaken ? [retaken] : await call(to, asJson(files.map((file) => file.name)));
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
  const sent = await sendAll(send, files, source).catch(report);
  removeEventListener("beforeunload", stay);
  for (const each of inputs) each.toggleAttribute("disabled", false);
  input.value = "";
  if (!sent) return;
  const { stored, faults } = sent;
  const notes = stored.filter((each) => !each.good || files.length === 1).map((each) => each.said);
  const count = files.length > 1 ? [`${stored.length} of ${files.length} pictures are stored.`] : [];
  const told = [...faults, ...notes];
  const more =
    told.length > MOST_TOLD ? [`…and ${told.length - MOST_TOLD} more, which the audit trail and the plates have.`] : [];
  const said = [...count, ...told.slice(0, MOST_TOLD), ...more].join(" ");
  if (faults.length) return goAndSay(ofLot(), said, "error");
  const to = stored.some((each) => each.waiting)
    ? ofLot("/gallery", { plate: files.length === 1 && stored[0].plate })
    : ofLot();
  goAndSay(to, said, stored.every((each) => each.good) ? "good" : "plain");
}
