// Choosing and deciding seeds, for the gallery and the plate alike.
//
// A key binds its step to the seed that is chosen at that moment. Steps are then stored one by one, in order,
// and no answer ever changes which seed is chosen.

import { $, after, around, fill, html, painted, say } from "./dom.js";
import { ask } from "./forms.js";
import { holding, isForPage, leaving } from "./keys.js";
import { Queue } from "./queue.js";
import { canBeJudged, drawCloseUp, labelOf, markOf } from "./seed.js";
import { call, insist, ofLot, Refusal, report } from "./station.js";

// Nobody judges a seed sooner than this after the page itself went on to it, so an earlier key was for the one before.
const LEAST_LOOK_MS = 500;
const NEXT_DIGIT_MS = 900;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const POST = { method: "POST" };

/**
 * @typedef {object} View
 * @property {() => Seed[]} seeds Its suspects, in order.
 * @property {(id: number) => void} select Choose a seed, as the person asked.
 * @property {(right: number, down: number, shifted: boolean) => void} move
 * @property {(id: number) => boolean} shows Whether the view itself shows a seed well enough to judge it.
 * @property {(seeds: Seed[]) => void} update Draw seeds as they now are.
 * @property {(closeUp: CloseUp) => void} onCloseUp
 * @property {(seed: Seed, said: string) => Promise<void>} undone
 * @property {() => Promise<() => unknown>} reread Ask what others have changed, and give what shows it.
 * @property {() => void} [goOn] Called once a step on the chosen seed is under way.
 */

export class Review {
  /** The id of the chosen seed. @type {number | null} */
  chosen = null;
  /** The ids of the seeds whose steps are not stored yet, one for each step. @type {number[]} */
  saving = [];
  /** The last mark came too early and was not taken. An Enter behind it would clear its seed. */
  markRefused = false;
  #closeUps = 0;
  queue = new Queue();
  #typed = { digits: "", at: 0, from: 0 };

  /** @param {View} view */
  constructor(view) {
    this.view = view;
    addEventListener("keydown", (event) => this.#onKey(event));
    document.addEventListener(
      "submit",
      (event) => around(event, "[data-chooser]") && !event.defaultPrevented && leaving(),
    );
    document.addEventListener("click", (event) => this.#onClick(event));
    document.addEventListener("records", () => this.#reread());
  }

  /** Choose a seed, or none. `unasked` says that the page went on to it by itself. @param {number | null} id */
  choose(id, unasked = false) {
    if (id !== this.chosen && $("#seed")) {
      delete $("#seed").dataset.shown;
      // The last seed's close-up must not be taken for this one's.
      $("#seed").classList.add("stale");
    }
    if (id !== this.chosen || !unasked) $("aside").toggleAttribute("data-looked", !unasked);
    this.chosen = id;
    this.#showCloseUp().catch(report);
  }

  async #showCloseUp() {
    const [turn, id, panel] = [++this.#closeUps, this.chosen, $("#seed")];
    // The view itself is drawn first, and a held arrow asks only for the seeds that it shows.
    await painted();
    if (!panel || turn !== this.#closeUps) return;
    const closeUp = /** @type {CloseUp | null} */ (id && (await insist(ofLot(`/seeds/${id}`))));
    if (turn !== this.#closeUps) return;
    panel.classList.remove("stale");
    if (!closeUp) return void fill(panel, html("p", { class: "quiet" }, "Choose a seed to see it here."));
    drawCloseUp(closeUp);
    this.view.onCloseUp(closeUp);
    await painted();
    if (turn !== this.#closeUps) return;
    panel.dataset.shown = String(id);
    await after(LEAST_LOOK_MS);
    if (panel.dataset.shown === String(id)) $("aside").toggleAttribute("data-looked", true);
  }

  /** An answer that a step of one's own has overtaken is out of date, so it is asked for again. */
  async #reread() {
    await this.queue.idle;
    const { begun } = this.queue;
    const show = await this.view.reread().catch(report);
    if (begun !== this.queue.begun || this.queue.waiting.length) return void this.#reread();
    show?.();
    // A seed of a plate that was made void has no close-up.
    this.#showCloseUp().catch(() => this.choose(null));
  }

  /** @param {string} below @param {string | undefined} decision */
  async #stepOnChosen(below, decision) {
    const id = this.chosen;
    if (!id) return say("Choose a seed first.", "plain");
    this.markRefused = !$("aside[data-looked]");
    if (this.markRefused) return say("This seed has only just come up. Look at it, then decide.", "error");
    if (decision === "cultivated" && !this.view.shows(id) && !canBeJudged($(`#seed[data-shown="${id}"] img`))) {
      return say("This seed is not shown large enough to be cleared. Look at it on the plate.", "error");
    }
    const known = this.view.seeds().find((seed) => seed.id === id);
    const words = `${known ? `plate ${known.plate}, ${known.place}` : "a seed"} as ${decision ? labelOf(decision).toLowerCase() : "set aside"}`;
    this.saving.push(id);
    this.view.update([]);
    this.view.goOn?.();
    /** @type {Seed[]} */
    let stored = [];
    await this.queue.add(words, async () => {
      const first = /** @type {Step} */ (await insist(ofLot(`/seeds/${id}/${below}`, { decision }), POST));
      // Keys that came before a question may have been its answer.
      const dropped = first.form ? this.queue.dropLater() : "";
      if (first.form) this.view.select(id);
      const step = first.form ? await ask(first.form) : first;
      if (!step) throw new Refusal(`That is not recorded.${dropped}`, 400);
      const [seed] = step.seeds;
      stored = step.seeds;
      say(
        (step.said || `Plate ${seed.plate}, ${seed.place}: ${markOf(seed).words}.`) + dropped,
        dropped ? "error" : "good",
      );
      if (first.form) this.view.goOn?.();
    });
    this.saving.splice(this.saving.indexOf(id), 1);
    this.view.update(stored);
  }

  #undo() {
    const undone = this.queue.add("Undo", async () => {
      const { seeds, said } = /** @type {Step} */ (await call(ofLot("/undo"), POST));
      say(said, seeds.length ? "good" : "plain");
      if (seeds.length) await this.view.undone(seeds[0], said);
    });
    // A double tap must not take back two steps.
    holding(Promise.all([undone, after(LEAST_LOOK_MS)]));
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const [button, link] = [around(event, "button"), around(event, "a[href]")];
    // After the mouse has used a button, Enter must clear the page again.
    if (event.detail && !around(event, "dialog, .form")) button?.blur();
    if (button?.dataset.decision) this.#stepOnChosen("decide", button.dataset.decision);
    if (button?.id === "aside") this.#stepOnChosen("aside", undefined);
    if (button?.id === "undo") this.#undo();
    if (button?.id === "help") /** @type {HTMLDialogElement} */ ($("#keys")).showModal();
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    holding(this.queue.add("", async () => {})).then((stored) => {
      if (stored) leaving();
      if (stored) location.assign(link.getAttribute("href") ?? "");
    });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    const digit = /^\d$/.test(key);
    if (!isForPage(event)) return;
    if (digit) this.#jump(key);
    else this.#typed.at = -Infinity;
    if (key in ARROWS) this.view.move(...ARROWS[key], event.shiftKey);
    if (digit || key in ARROWS) event.preventDefault();
  }

  /** Choose the suspect with the number being typed. Of several, it is the next after the one chosen before. @param {string} digit */
  #jump(digit) {
    const [seeds, now] = [this.view.seeds(), performance.now()];
    const fresh = !this.#typed.digits || now - this.#typed.at > NEXT_DIGIT_MS;
    const from = fresh
      ? Math.max(
          0,
          seeds.findIndex((seed) => seed.id === this.chosen),
        )
      : this.#typed.from;
    const digits = (fresh ? "" : this.#typed.digits) + digit;
    const turned = [...seeds.slice(from + 1), ...seeds.slice(0, from + 1)];
    const named = turned.filter((each) => each.pick === Number(digits));
    this.#typed = { digits, at: now, from };
    // A number that names nothing must not leave the next key to act on the seed of its first digit.
    if (named.length)
      this.view.select((named.find((each) => each.plate === seeds[from].plate && each !== seeds[from]) ?? named[0]).id);
    else this.view.select(0);
  }
}
