// A key presses the control that names it in `data-key`, so all that a key does can be seen and tapped.

import { $, all, around } from "./dom.js";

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
