// Drawing a seed: its state, its picture at a scale, and the close-up of the chosen one.

import { $, fill, html, svg } from "./dom.js";

/** A seed that is drawn shorter than this cannot be judged, and so cannot be cleared. */
export const LEAST_SEED_PX = 50;
/** Each has its decision, its label and its key. @type {[string, string, string][]} */
const categories = JSON.parse($("aside").dataset.categories ?? "[]");

/** @param {string | null} decision */
export const labelOf = (decision) => categories.find((each) => each[0] === decision)?.[1] ?? decision ?? "";
/** @param {Seed} seed */
export const waits = (seed) => !seed.decision && !seed.aside;
/** @param {Seed} seed */
export const squareOf = (seed) => seed.place.split(" +")[0];
/** @param {Point[]} outline */
export const points = (outline) => outline.map(([x, y]) => `${x + 0.5},${y + 0.5}`).join(" ");

/** Each state has a sign and words as well as a colour. @param {Seed} seed */
export function markOf(seed, saving = false) {
  const [, words = seed.decision ?? "", key = "!"] = categories.find((each) => each[0] === seed.decision) ?? [];
  if (saving) return { kind: "saving", sign: "…", words: "Saving" };
  if (seed.decision === "picked") return { kind: "aside", sign: "◡", words: "In a dish" };
  if (seed.is_find) return { kind: "find", sign: key.toUpperCase(), words };
  if (seed.decision) return { kind: "cleared", sign: "✓", words };
  if (seed.aside) return { kind: "aside", sign: "→", words: `Aside as ${seed.aside}` };
  return { kind: "waiting", sign: "", words: "" };
}

/**
 * Show a seed at `scale` pixels to the mm. One too large for its room is reduced, and says so.
 * `data-seed-px` is how long a seed of the `usual` length would be drawn there.
 * @param {Specimen} shown @param {number} scale @param {Point} room @param {number} usual
 */
export function specimen({ picture, length, width }, scale, [across, down], usual) {
  const share = Math.max(0, Math.min(1, across / (length * scale), down / (width * scale)));
  const style = { width: `${length * scale * share}px`, height: `${width * scale * share}px` };
  return html(
    "div",
    { class: "specimen", style: { height: `${down}px` } },
    html("img", {
      src: picture,
      alt: "",
      style,
      draggable: "false",
      "data-seed-px": Math.round(usual * scale * share),
    }),
    share < 0.98 && html("small", {}, `at ${Math.round(100 * share)}%`),
  );
}

/** Tell whether a box lies in the part of the window that is seen. @param {DOMRect} box */
export function isInView({ left, top, right, bottom }) {
  const { offsetLeft = 0, offsetTop = 0, width = innerWidth, height = innerHeight } = visualViewport ?? {};
  return (
    left >= offsetLeft - 1 &&
    top >= offsetTop - 1 &&
    right <= offsetLeft + width + 1 &&
    bottom <= offsetTop + height + 1
  );
}

/** Tell whether a specimen's picture is large enough to judge, and nothing hides it. @param {HTMLElement | null} picture */
export function canBeJudged(picture) {
  if (!picture || Number(picture.dataset.seedPx) < LEAST_SEED_PX) return false;
  const box = picture.getBoundingClientRect();
  const onTop = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  return isInView(box) && Boolean(onTop?.closest(".specimen")?.contains(picture));
}

/** @param {CloseUp} closeUp */
function whereItLies({ photo: { address, width, height }, outline, tile: { seed } }) {
  const photo = () => svg("image", { href: address, width, height });
  const [xs, ys] = [0, 1].map((axis) => outline.map((point) => point[axis]));
  const reach = 1.1 * Math.max(Math.max(...xs) - Math.min(...xs), Math.max(...ys) - Math.min(...ys), 20);
  const near = `${seed.x - 1.5 * reach} ${seed.y - reach} ${3 * reach} ${2 * reach}`;
  const gap = width / 30;
  const sights = `M0 ${seed.y}H${seed.x - gap}m${2 * gap} 0H${width}M${seed.x} 0V${seed.y - gap}m0 ${2 * gap}V${height}`;
  return html(
    "div",
    { class: "where" },
    svg(
      "svg",
      { viewBox: near, role: "img", "aria-label": "Among its neighbours" },
      photo(),
      haloed("polygon", { points: points(outline) }),
    ),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "On the plate" },
      photo(),
      haloed("path", { d: sights }),
    ),
  );
}

/** Draw a line with a rim, so that it shows on any ground. @param {string} tag @param {Record<string, string>} shape */
export const haloed = (tag, shape) => ["halo", "line"].map((part) => svg(tag, { ...shape, class: part }));

/** @param {CloseUp} closeUp */
export function drawCloseUp(closeUp) {
  const { tile, size, typical, weedy } = closeUp;
  const { seed } = tile;
  const compared = [
    { ...tile.specimen, caption: "This seed" },
    ...typical.map((each) => ({ ...each, caption: "Typical of the lot" })),
    ...weedy.slice(0, 2).map((each) => ({ ...each, caption: `Weedy: ${each.caption}` })),
  ];
  const figures = compared.map(({ caption }) => html("figure", {}, html("figcaption", {}, caption)));
  const mark = markOf(seed);
  const panel = fill(
    $("#seed"),
    html(
      "div",
      { class: "facts" },
      html("h2", {}, seed.pick && html("span", { class: "pick" }, seed.pick), seed.place),
      html("p", { class: "quiet" }, `Plate ${seed.plate} · ${size}`),
      html("p", { id: "reasons" }, tile.reasons.join(" · ")),
      mark.words && html("p", { id: "decided", class: `mark ${mark.kind}` }, `${mark.sign} ${mark.words}`),
    ),
    html("div", { class: "comparison surround" }, figures),
    whereItLies(closeUp),
  );
  const across = figures[0].clientWidth - 12;
  const down = Math.max(28, Math.min(innerHeight / 13, panel.clientHeight / 2 - 36));
  const usual = typical[0] ?? tile.specimen;
  const scale = Math.min(across / Math.max(1.3 * usual.length, tile.specimen.length), down / usual.width);
  compared.forEach((each, index) => {
    figures[index].append(specimen(each, scale, [across, Math.min(1.6 * down, each.width * scale)], usual.length));
  });
}
