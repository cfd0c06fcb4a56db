// What is written over a plate at a fixed size: the grid's letters, the suspects' numbers and the names of scenery.

import { svg } from "./dom.js";

/** @typedef {import("./glass.js").Glass} Glass */
/** @typedef {{id: number, sign: string, kind: string, outline: Point[]}} Numbered */

const LABEL_PX = [34, 24];

/** @param {string} text @param {Point} at @param {number} width @param {number} round @param {Record<string, string | number>} attributes */
const label = (text, at, width, round, attributes) =>
  svg(
    "g",
    { ...attributes, transform: `translate(${at})` },
    svg("rect", { x: -width / 2, y: -11, width, height: 22, rx: round }),
    svg("text", {}, text),
  );

/** @param {Plate} plate @param {Glass} glass */
export function gridLabels({ square, photo: { width, height } }, glass) {
  const labels = [];
  const [left, top] = glass.onScreen([0, 0]).map((edge) => Math.max(edge - 14, 13));
  for (let index = 0; square && index * square < Math.max(width, height) - 1; index++) {
    const [x, y] = glass.onScreen([(index + 0.5) * square, (index + 0.5) * square]);
    if (index * square < width - 1)
      labels.push(label(String.fromCharCode(65 + index), [x, top], 22, 3, { class: "square" }));
    if (index * square < height - 1) labels.push(label(String(index + 1), [left, y], 22, 3, { class: "square" }));
  }
  return labels;
}

/** In the order given, each number takes the first free corner of its seed. One with no room is left out. @param {Numbered[]} seeds @param {Glass} glass */
export function seedLabels(seeds, glass) {
  /** @type {Point[]} */
  const taken = [];
  const isFree = (/** @type {Point} */ [x, y]) =>
    taken.every(([a, b]) => Math.abs(a - x) >= LABEL_PX[0] || Math.abs(b - y) >= LABEL_PX[1]);
  return seeds.flatMap(({ id, sign, kind, outline }) => {
    const ends = [...outline].sort((a, b) => a[1] - b[1]);
    const [[x, y], [lowX, lowY]] = [ends[0], ends[ends.length - 1]].map((point) => glass.onScreen(point));
    const at = /** @type {Point[]} */ ([
      [x, y - 16],
      [lowX, lowY + 16],
      [x + 24, y - 8],
      [x - 24, y - 8],
    ]).find(isFree);
    if (!at || !sign || x < 0 || x > glass.room[0] || lowY < 0 || y > glass.room[1]) return [];
    taken.push(at);
    return label(sign, at, 12 + 9 * sign.length, 11, { class: kind, "data-id": id });
  });
}

/** Small pieces, such as single letters, have an outline and no name. @param {Plate} plate @param {Glass} glass */
export function sceneryLabels({ scenery }, glass) {
  return scenery.flatMap(({ name, outline }) => {
    const corners = outline.map((point) => glass.onScreen(point));
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
      const places = corners.map((corner) => corner[axis]);
      return [Math.max(Math.min(...places), 0), Math.min(Math.max(...places), glass.room[axis])];
    });
    const text = `Scenery: ${name}`;
    const width = 12 + 8 * text.length;
    if (right < left || bottom < top || Math.max(right - left, bottom - top) < width) return [];
    return label(text, [Math.max((left + right) / 2, width / 2), Math.max(top + 12, LABEL_PX[1] + 16)], width, 3, {
      class: "scenery",
    });
  });
}
