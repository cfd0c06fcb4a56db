// Sending the server's forms without leaving them, so that nothing typed is lost to a refusal or a cut.

import { all, html, parsed } from "./dom.js";
import { call, wordsOf } from "./station.js";

/** @param {string} text */
const formIn = (text) => /** @type {HTMLFormElement} */ (document.importNode(parsed(text).forms[0], true));

/** Bring a form's refusal into view, with the cursor in its field. @param {HTMLElement} form */
export function attend(form) {
  const fields = all("input:not([type=hidden], [type=checkbox]), select", form);
  // Passwords are typed again after a refusal.
  const [field] = [...all("[aria-invalid]", form), ...all("#refusal ~ * [type=password]", form), ...fields];
  const [refusal] = all("#refusal", form);
  if (refusal || !matchMedia("(pointer: coarse)").matches) field?.focus({ preventScroll: true });
  refusal?.scrollIntoView({ block: "center" });
}

/**
 * Send a form, and give the answer once it is taken. A refused one is shown again, and gives null.
 * It cannot be cancelled meanwhile, as its step cannot be called back.
 * @template {{form: string | null}} T @param {HTMLFormElement} form @returns {Promise<T | null>}
 */
export async function send(form) {
  if (form.hasAttribute("aria-busy")) return null;
  const data = new FormData(form);
  const body = form.enctype.startsWith("multipart") ? data : new URLSearchParams(/** @type {any} */ (data));
  form.setAttribute("aria-busy", "true");
  form.inert = true;
  try {
    const answer = /** @type {T} */ (await call(form.getAttribute("action") ?? "", { method: "POST", body }));
    if (!answer.form) return answer;
    const again = formIn(answer.form);
    // The server cannot fill in the files that were chosen.
    for (const chosen of all("[type=file]", form)) {
      const empty = all("[type=file]", again).find((each) => each.id === chosen.id);
      if (empty) Object.assign(empty, { files: /** @type {HTMLInputElement} */ (chosen).files });
    }
    form.replaceWith(again);
    attend(again);
  } catch (error) {
    form.removeAttribute("aria-busy");
    form.inert = false;
    for (const earlier of all("#refusal, .sure", form)) earlier.remove();
    form.firstElementChild?.after(html("p", { id: "refusal", class: "fault", role: "alert" }, wordsOf(error)));
    attend(form);
  }
  return null;
}

/** Show a form over the page until it is taken, and give the answer, or null if it is cancelled. @param {string} text */
export function ask(text) {
  const cancel = html("button", { type: "button", class: "cancel" }, "Cancel");
  const dialog = /** @type {HTMLDialogElement} */ (
    html("dialog", { "aria-label": "A question about this seed" }, formIn(text))
  );
  const offerCancel = () => all(".buttons", dialog)[0].append(cancel);
  /** @type {Promise<Step | null>} */
  let sending = Promise.resolve(null);
  cancel.onclick = () => dialog.close();
  dialog.oncancel = (event) => all("[aria-busy]", dialog).length && event.preventDefault();
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    event.stopPropagation();
    sending = send(/** @type {HTMLFormElement} */ (event.target));
    if (await sending) dialog.close();
    else offerCancel();
  };
  offerCancel();
  document.body.append(dialog);
  dialog.showModal();
  attend(dialog);
  return /** @type {typeof sending} */ (
    new Promise((resolve) => {
      dialog.onclose = () => {
        dialog.remove();
        resolve(sending);
      };
    })
  );
}
