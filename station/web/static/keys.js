// A key presses the control that names it in `data-key`, so all that a key does can be seen and tapped.

import { $, after, all, around, say } from "./dom.js";

// A page that is not left after so long is not going to be.
const MOST_LEAVING_MS = 10_000;

let holds = 0;

/**
 * Take no key or tap until something has ended that changes what is shown. It would be meant for what is to come,
 * and act on what is there now.
 * @template T @param {Promise<T>} change
 */
export function holding(change) {
  document.body.toggleAttribute("data-held", ++holds > 0);
  return change.finally(() => document.body.toggleAttribute("data-held", --holds > 0));
}

export const leaving = () => holding(after(MOST_LEAVING_MS));

/** @param {Event} event */
export function refuseIfHeld(event) {
  const meant =
    event instanceof KeyboardEvent ? isForPage(event) && event.key !== "Tab" : around(event, "main :is(button, a)");
  if (!holds || !meant || around(event, "dialog")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!$("#notice.plain") && !(event instanceof KeyboardEvent && (event.repeat || event.key === "Shift")))
    say("That came before the page was ready, and was not taken.", "error");
}

/** Tell whether a key is meant for the page, and not for a field, a dialog or the browser. @param {KeyboardEvent} event */
export const isForPage = (event) =>
  !(
    $("dialog[open], .sheet main .form") ||
    around(event, "input:not([type=file]), select") ||
    event.metaKey ||
    event.ctrlKey !== event.altKey
  );

/** @param {KeyboardEvent} event */
export function pressByKey(event) {
  // A key that is still held from the step before must not confirm this one.
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (!isForPage(event) || (event.key === "Enter" && around(event, "button, a, input, summary"))) return;
  const control = all("[data-key]").find(
    (each) =>
      each.dataset.key?.split(" ").includes(event.key.toLowerCase()) && !each.closest("[hidden]:not(#help), :disabled"),
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else if (!event.repeat) control.click();
}
