// The plate as it lies on the bench, with each suspect outlined and numbered in picking order.

import { $, all, around, fill, goAndSay, html, say, set, svg } from "./dom.js";
import { Glass } from "./glass.js";
import { leaving } from "./keys.js";
import { gridLabels, sceneryLabels, seedLabels } from "./plate_labels.js";
import { Review } from "./review.js";
import { haloed, isInView, LEAST_SEED_PX, markOf, points, squareOf, waits } from "./seed.js";
import { call, insist, keepPlace, ofLot, report } from "./station.js";

const SQUARES_IN_VIEW = 4;
const MOST_DETAILS = 80;
const REACH_PX = 16;

const number = Number($("#plate").dataset.number);
const below = `/plates/${number}`;
const picking = Boolean($("#picking"));
/** @type {Plate} */
let plate = await insist(ofLot(`${below}/seeds`)).catch((error) => Promise.reject(report(error) ?? error));
/** A chosen seed that is no suspect. @type {Outlined[]} */
let extra = [];
let photoShown = false;
let keeping = 0;

const glass = new Glass($("#glass"), drawLabels, tap);
const seeds = () => plate.suspects.map((each) => each.seed);
const outlined = () => [...plate.suspects, ...extra.filter(({ seed }) => !seeds().some((each) => each.id === seed.id))];
/** @param {Seed} seed @returns {boolean} */
const isOpen = (seed) => waits(seed) && !review.saving.includes(seed.id);

/** @param {Outlined} suspect */
function marked({ seed, outline }) {
  const { kind, sign } = markOf(seed, review.saving.includes(seed.id));
  return {
    id: seed.id,
    outline,
    sign: `${sign}${seed.pick ?? ""}`,
    kind: `${kind}${seed.id === review.chosen ? " chosen" : ""}`,
  };
}

/** The stored picture of a large frame is reduced, so each seed's own crop is laid over it. */
function drawDetails() {
  const [[left, top], [right, bottom]] = [glass.inPicture([0, 0]), glass.inPicture([glass.room[0], glass.room[1]])];
  const near = plate.objects.filter(({ x, y }) => x > left && x < right && y > top && y < bottom);
  const drawn = new Set(all("#details image").map((image) => Number(image.dataset.crop)));
  if (!plate.reduced || near.length > MOST_DETAILS) return;
  for (const {
    id,
    crop: [x, y, width, height],
  } of near.filter((each) => !drawn.has(each.id))) {
    $("#details").append(svg("image", { "data-crop": id, href: ofLot(`/seeds/${id}/crop`), x, y, width, height }));
  }
}

function drawLabels() {
  const rank = (/** @type {Outlined} */ { seed }) => (seed.id === review.chosen ? 0 : waits(seed) ? 1 : 2);
  const numbered = [...plate.suspects].sort((a, b) => rank(a) - rank(b)).map(marked);
  set($("#scene"), { transform: `translate(${glass.left} ${glass.top}) scale(${glass.zoom})` });
  fill($("#labels"), gridLabels(plate, glass), sceneryLabels(plate, glass), seedLabels(numbered, glass));
  drawDetails();
}

function drawSeeds() {
  fill(
    $("#outlines"),
    outlined()
      .map(marked)
      .map(({ id, kind, outline }) =>
        svg("g", { "data-id": id, class: kind }, haloed("polygon", { points: points(outline) })),
      ),
  );
  for (const [index, suspect] of plate.suspects.entries()) {
    const { id, kind, sign } = marked(suspect);
    // An entry that is replaced under a finger loses its tap.
    const entry = /** @type {HTMLElement} */ (
      $("#picks").children[index] ?? $("#picks").appendChild(html("div", { role: "option" }, html("b"), html("span")))
    );
    set(entry, {
      id: `pick-${id}`,
      class: `mark ${kind}`,
      "data-id": id,
      "aria-selected": String(id === review.chosen),
    });
    [entry.children[0].textContent, entry.children[1].textContent] = [sign, squareOf(suspect.seed)];
  }
  for (const gone of all("#picks > *").slice(plate.suspects.length)) gone.remove();
  set($("#picks"), { "aria-activedescendant": $("#picks [aria-selected=true]")?.id ?? false });
  drawLabels();
}

/** @param {number | undefined} id */
function select(id, zoom = true, unasked = false) {
  const object = plate.objects.find((each) => each.id === id);
  const here = ofLot(below, { seed: object?.id });
  extra = extra.filter(({ seed }) => seed.id === id);
  review.choose(object?.id ?? null, unasked);
  drawSeeds();
  $("#picks [aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (object && zoom) {
    const span = SQUARES_IN_VIEW * (plate.square || plate.photo.width / 8);
    const judged = (2 * LEAST_SEED_PX) / Math.max(object.crop[2], object.crop[3]);
    glass.look([object.x, object.y], Math.max(glass.zoom, glass.room[0] / span, judged));
  }
  if (picking) return;
  clearTimeout(keeping);
  keeping = setTimeout(() => history.replaceState(null, "", here), 120);
  keepPlace("plate", here);
}

/** A number or an outline names its own seed. Elsewhere it is the nearest. @param {Point} point @param {PointerEvent} event */
function tap([x, y], event) {
  const reach = REACH_PX / glass.zoom;
  const named = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-id]")?.getAttribute("data-id");
  const under = plate.objects.filter(
    ({ crop: [left, top, width, height] }) =>
      x > left - reach && x < left + width + reach && y > top - reach && y < top + height + reach,
  );
  const [nearest] = under.sort((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y));
  if (named || nearest) select(named ? Number(named) : nearest.id, glass.zoom < 1.5 * glass.fitting);
}

/** @param {string} typed */
async function find(typed) {
  const numbered = seeds().filter((seed) => String(seed.pick) === typed);
  /** @type {Seed[]} */
  const found = /^\d+$/.test(typed) ? numbered : await call(ofLot(`${below}/find`, { place: typed }));
  if (!found.length) return say(`This plate has no suspect ${typed}.`, "error");
  const there = seeds().filter(
    (seed) => squareOf(seed) === squareOf(found[0]) && found.some((each) => each.id === seed.id),
  );
  select(found[0].id);
  say(
    there.length > 1
      ? `${squareOf(found[0])} has the suspects ${there.map((seed) => seed.pick).join(", ")}. Type the number of the one you mean.`
      : "",
    "plain",
  );
}

const review = new Review({
  seeds,
  select,
  shows(id) {
    const box = $(`#outlines [data-id="${id}"]`)?.getBoundingClientRect();
    const { left, top, right, bottom } = $("#glass").getBoundingClientRect();
    const inGlass = box && box.left >= left && box.top >= top && box.right <= right && box.bottom <= bottom;
    return Boolean(photoShown && inGlass && isInView(box) && Math.hypot(box.width, box.height) >= LEAST_SEED_PX);
  },
  update(changed) {
    for (const suspect of outlined()) {
      const now = changed.find((seed) => seed.id === suspect.seed.id);
      if (now) suspect.seed = { ...now, pick: suspect.seed.pick };
    }
    drawSeeds();
    if (changed.length && !seeds().some(waits)) $("#notice").append(` Plate ${number} is done, and can be emptied.`);
  },
  goOn() {
    const index = seeds().findIndex((seed) => seed.id === review.chosen);
    const next = [...seeds().slice(index), ...seeds()].find(isOpen);
    if (index >= 0 && next) select(next.id, true, true);
  },
  move(right, down, shifted) {
    const seed = seeds()[seeds().findIndex((each) => each.id === review.chosen) + right + down];
    if (shifted) glass.pan(-120 * right, -120 * down);
    else if (seed) select(seed.id);
  },
  onCloseUp({ tile: { seed }, outline }) {
    if (seeds().some((each) => each.id === seed.id)) return;
    extra = [{ seed, outline }];
    drawSeeds();
  },
  async undone(seed, said) {
    if (seed.plate !== number) {
      // The page is left once this step has ended.
      setTimeout(goAndSay, 0, ofLot(`/plates/${seed.plate}`, { seed: seed.id }), said, "good");
      return void leaving();
    }
    plate = await insist(ofLot(`${below}/seeds`));
    select(seed.id, true, true);
  },
  async reread() {
    const now = await insist(ofLot(`${below}/seeds`));
    return () => {
      plate = now;
      drawSeeds();
    };
  },
});

const { address, width, height } = plate.photo;
const ruled = Array.from({ length: 11 }, (_, index) => (index + 1) * (plate.square ?? Infinity));
glass.size = [width, height];
$("#photo").addEventListener("load", () => {
  photoShown = true;
  $("#plate").dataset.shown = "";
});
set($("#photo"), { href: address, width, height });
fill(
  $("#lines"),
  svg("path", {
    d: ruled.map((at) => (at < width ? `M${at} 0V${height}` : "") + (at < height ? `M0 ${at}H${width}` : "")).join(""),
  }),
);
fill(
  $("#scenery"),
  plate.scenery.flatMap(({ outline }) => haloed("polygon", { points: points(outline) })),
);
glass.showAll();
select(
  picking ? undefined : Number(new URLSearchParams(location.search).get("seed")) || seeds().find(waits)?.id,
  false,
  true,
);
$("#picking .main")?.focus();

$("#picks").onclick = (event) => around(event, "[data-id]") && select(Number(around(event, "[data-id]")?.dataset.id));
$("#zoom-in").onclick = () => glass.zoomBy(1.5);
$("#zoom-out").onclick = () => glass.zoomBy(1 / 1.5);
$("#zoom-all").onclick = () => glass.showAll();
$("#find").onsubmit = (event) => {
  const input = /** @type {HTMLInputElement} */ ($("#find input"));
  const typed = input.value.trim();
  event.preventDefault();
  input.value = "";
  input.blur();
  // Until the place is found, no key may act on the seed that was chosen before.
  if (typed) select(undefined);
  if (typed) find(typed).catch(report);
};
$("#find").onkeydown = ({ key }) => void (key === "Escape" && $("#find input").blur());
new ResizeObserver(() => glass.zoomBy(1)).observe($("#glass"));
