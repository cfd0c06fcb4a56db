// Building the page. Text only ever becomes text nodes, so nothing that a user typed can act as markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | Partial<CSSStyleDeclaration>>} Attributes */
/** @typedef {"good" | "error" | "plain"} Tone */

/** Give an element that the template is known to have. @param {string} selector */
export const $ = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} selector @param {ParentNode} within */
export const all = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** Give the nearest element of a kind round the target of an event. @param {Event} event @param {string} selector */
export const around = ({ target }, selector) =>
  /** @type {HTMLElement | null} */ (target instanceof Element ? target.closest(selector) : null);

/** @template {Element} T @param {T} node @param {Child[]} children */
export function fill(node, ...children) {
  const shown = children.flat().filter((child) => child != null && child !== false && child !== "");
  node.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
  return node;
}

/** @template {HTMLElement | SVGElement} T @param {T} node @param {Attributes} attributes */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (value === false || value == null) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  return node;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const html = (tag, attributes = {}, ...children) =>
  fill(set(document.createElement(tag), attributes), ...children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** Read HTML that the server's templates have set. @param {string} text */
export const parsed = (text) => new DOMParser().parseFromString(text, "text/html");

/** @param {string} text @param {Tone} tone */
export function say(text, tone = "good") {
  $("#notice").className = `${tone} open`;
  $("#notice").textContent = text && { good: "✓ ", error: "✗ ", plain: "" }[tone] + text;
}

/** Go to another page, and say this there. @param {string} address @param {string} text @param {Tone} tone */
export function goAndSay(address, text, tone) {
  sessionStorage.notice = JSON.stringify([text, tone]);
  location.assign(address);
}

/** Resolve once what has been built is on the screen. */
export const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** @param {number} ms */
export const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
