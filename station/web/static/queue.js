// Storing a person's steps one by one, in the order of their keys.

import { $, html, say } from "./dom.js";
import { Refusal, wordsOf } from "./station.js";

const UNSAVED = `unsaved ${document.body.dataset.person}`;

/** Tell a person of the steps that an earlier page of theirs could not store. They might clear those seeds next. */
export function tellUnsaved() {
  const steps = localStorage.getItem(UNSAVED);
  if (!steps) return;
  const close = html("form", { method: "dialog" }, html("button", { class: "main" }, "I will take them again"));
  const parts = [html("h2", {}, "These steps may not be stored"), html("p", { class: "lines fault" }, steps), close];
  const dialog = /** @type {HTMLDialogElement} */ (
    html("dialog", { id: "unsaved", "aria-label": "Steps that may not be stored" }, parts)
  );
  dialog.onclose = () => localStorage.removeItem(UNSAVED);
  document.body.appendChild(dialog).showModal();
}

export class Queue {
  /** How many steps were ever added. */
  begun = 0;
  /** @type {Promise<unknown>} */
  idle = Promise.resolve();
  /** The steps that are neither stored nor given up, oldest first. @type {{words: string}[]} */
  waiting = [];

  constructor() {
    const stay = (/** @type {Event} */ event) => this.waiting.length && event.preventDefault();
    addEventListener("beforeunload", stay);
    addEventListener("pagehide", () => this.#keepUnsaved());
    document.addEventListener("leave", () => removeEventListener("beforeunload", stay));
  }

  #keepUnsaved() {
    const lot = `Lot ${$("[data-lot]").dataset.name}`;
    const lines = this.waiting.filter(({ words }) => words).map(({ words }) => `${lot}: ${words}\n`);
    if (lines.length) localStorage.setItem(UNSAVED, (localStorage.getItem(UNSAVED) ?? "") + lines.join(""));
  }

  /** Give up the steps behind the one under way, and give a sentence that names them. */
  dropLater() {
    const later = this.waiting
      .splice(1)
      .map(({ words }) => words)
      .filter(Boolean);
    return later.length ? ` Given up, and to be taken again: ${later.join("; ")}.` : "";
  }

  /**
   * Take a step once the earlier ones are stored, and tell whether it was. If one fails, those behind it are given
   * up, since they may rest on it: a page must not be cleared of a seed whose mark was lost.
   * @param {string} words @param {() => Promise<unknown>} step
   */
  add(words, step) {
    const entry = { words };
    this.begun++;
    this.waiting.push(entry);
    document.body.setAttribute("aria-busy", "true");
    const taken = this.idle.then(async () => {
      try {
        if (!this.waiting.includes(entry)) return false;
        await step();
        return true;
      } catch (error) {
        // The page is about to give way to the sign-in, and its notice with it.
        if (error instanceof Refusal && error.status === 401) this.#keepUnsaved();
        const later = this.dropLater();
        say(wordsOf(error) + later, "error");
        return false;
      } finally {
        this.waiting = this.waiting.filter((each) => each !== entry);
        if (!this.waiting.length) document.body.removeAttribute("aria-busy");
      }
    });
    this.idle = taken.catch(() => {});
    return taken;
  }
}
