// Talking to the station. The lot is that of the page's own address, and cannot change under a request.

import { $, after, say } from "./dom.js";

const RETRY_MS = 1000;
const lot = $("[data-lot]")?.dataset.lot ?? "";

/** A `status` of 0 means that no answer came. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | boolean | null | undefined | number[]>} Query */

/** Give an address of this page's lot. @param {string} below @param {Query} query */
export function ofLot(below = "", query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value ? [value].flat().map((each) => [name, String(each)]) : [],
  );
  return `${lot}${below}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

/** @param {string} address @param {RequestInit} options @returns {Promise<any>} */
export async function call(address, options = {}) {
  const [answer, text] = await fetch(address, options)
    .then(async (answer) => /** @type {const} */ ([answer, await answer.text()]))
    .catch(() => Promise.reject(new Refusal("The station did not answer. Check that step once it is back.", 0)));
  const content = answer.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (!answer.ok) throw new Refusal(content?.detail ?? `The station failed (${text}).`, answer.status);
  return content;
}

/** Ask until the station answers. This is only for a request that does no more if it arrives twice. @type {typeof call} */
export async function insist(address, options) {
  for (;;) {
    try {
      return await call(address, options);
    } catch (error) {
      if (!(error instanceof Refusal) || error.status) throw error;
      await after(RETRY_MS);
    }
  }
}

/** @param {unknown} body @returns {RequestInit} */
export const asJson = (body) => ({
  method: "POST",
  body: JSON.stringify(body),
  headers: { "content-type": "application/json" },
});

/** Give a refusal's words. Any other error is a fault of the script, and is thrown on. @param {unknown} error */
export function wordsOf(error) {
  if (error instanceof Refusal) return error.message;
  throw error;
}

/** @param {unknown} error */
export const report = (error) => say(wordsOf(error), "error");

/** Keep this tab's place in one of the lot's views, for when it comes back. @param {string} view @param {string} address */
export const keepPlace = (view, address) => sessionStorage.setItem(`${view} ${lot}`, address);

/** @param {string} view */
export const placeIn = (view) => sessionStorage.getItem(`${view} ${lot}`);
