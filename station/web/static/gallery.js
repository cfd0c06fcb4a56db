// A page of suspects at one scale. It never scrolls, and only what can be judged on it can be cleared.

import { firstPage } from "./ahead.js";
import { $, all, around, fill, html, painted, say, set } from "./dom.js";
import { holding } from "./keys.js";
import { Review } from "./review.js";
import { canBeJudged, labelOf, markOf, specimen, squareOf, waits } from "./seed.js";
import { asJson, call, insist, keepPlace, ofLot, report } from "./station.js";

const TILE_WIDTHS = [120, 145, 170, 210, 270, 350];
const CAPTIONS_PX = 46;
const GAP_PX = 2;
const MOST_TILES = 200;
// A second press of the key must not clear a page that has only just come up.
const LEAST_LOOK_MS = 500;

const asked = new URLSearchParams(location.search);
const [shelf, plate] = [asked.get("shelf") ?? "waiting", Number(asked.get("plate"))];
const board = $("#tiles");
/** The pages that were cleared, for Undo to bring back as they were. @type {{start: number, ids: number[]}[]} */
const cleared = [];
/** @type {Tiles} */
let page = { tiles: [], typical: [], ticket: "", previous: null, next: null, later: 0 };
let start = Number(asked.get("start"));
let size = Number(localStorage.tileSize ?? (innerWidth < 900 ? 0 : innerWidth < 1400 ? 1 : 2));
let layout = measure();
let loads = 0;
/** The page after this one, once it has come. @type {Tiles | null} */
let nextPage = null;
let keeping = 0;

const seeds = () => page.tiles.map((tile) => tile.seed);
const ids = () => seeds().map((seed) => seed.id);
const usual = () => page.typical[0] ?? page.tiles[0]?.specimen ?? { length: 1, width: 1 };
const scale = () => Math.min(layout.room[0] / (1.3 * usual().length), layout.room[1] / (1.3 * usual().width));
/** @param {number} id */
const shows = (id) => Boolean(board.dataset.shown) && canBeJudged($(`#tile-${id} img`));
/** @returns {Seed[]} */
const undecided = () =>
  seeds().filter((seed) => (shelf === "aside" ? !seed.decision : waits(seed)) && !review.saving.includes(seed.id));

/** @param {boolean} allowed */
const allowClearing = (allowed) => $("#clear").toggleAttribute("data-looked", allowed);

function measure() {
  const { clientWidth, clientHeight } = board;
  const columns = Math.max(1, Math.floor(clientWidth / TILE_WIDTHS[size]));
  const across = (clientWidth - GAP_PX * (columns - 1)) / columns;
  const fitting = Math.floor(clientHeight / (0.36 * across + CAPTIONS_PX + GAP_PX));
  const rows = Math.max(1, Math.min(fitting, Math.floor(MOST_TILES / columns)));
  const down = (clientHeight - GAP_PX * (rows - 1)) / rows;
  return { columns, rows, across, down, room: /** @type {Point} */ ([across - 10, Math.max(0, down - CAPTIONS_PX)]) };
}

/** @param {Tile} tile @param {number} index */
function drawTile(tile, index) {
  const { seed } = tile;
  const newPlate = index === 0 || page.tiles[index - 1].seed.plate !== seed.plate;
  return html(
    "div",
    { id: `tile-${seed.id}`, role: "option", "data-id": seed.id },
    html(
      "div",
      { class: "head" },
      newPlate && html("b", { class: "plate" }, `Plate ${seed.plate}`),
      html("b", {}, seed.pick),
      html("span", {}, squareOf(seed)),
    ),
    specimen(tile.specimen, scale(), layout.room, usual().length),
    html("p"),
  );
}

/** Draw each tile's state, and the buttons that follow from them. */
function drawStates() {
  for (const [index, { seed, reasons }] of page.tiles.entries()) {
    const { kind, sign, words } = markOf(seed, review.saving.includes(seed.id));
    const tile = set(/** @type {HTMLElement} */ (board.children[index]), {
      class: `tile surround ${kind}`,
      "aria-selected": String(seed.id === review.chosen),
    });
    const caption = /** @type {HTMLElement} */ (tile.lastChild);
    const text = words ? `${sign} ${words}` : reasons.slice(0, layout.across < 175 ? 1 : 2).join(", ");
    if (caption.textContent !== text) set(fill(caption, text), { class: words && `mark ${kind}` });
  }
  set(board, { "aria-activedescendant": ids().includes(review.chosen ?? 0) && `tile-${review.chosen}` });
  $("#page-count").textContent = page.tiles.length
    ? `${page.tiles.length} shown, ${page.later.toLocaleString("en")} after them`
    : "";
  set($("#page-back"), { disabled: !page.previous });
  set($("#page-on"), { disabled: !page.next });
  const count = undecided().length;
  $("#clear span").textContent = count ? `Clear ${count} as ${labelOf("cultivated").toLowerCase()}` : "Next page";
  $("#clear").hidden = !page.tiles.length || shelf === "finds" || !$("#undo");
}

/** @param {Specimen[]} weedy */
function drawReferences(weedy = []) {
  const half = Math.max(1, Math.floor(layout.columns / 2));
  const cell = (/** @type {Specimen} */ each, /** @type {string} */ caption, kind = "") =>
    html(
      "figure",
      { class: kind },
      html("figcaption", {}, caption),
      specimen(each, scale(), [layout.room[0], 62], usual().length),
    );
  $("#references").style.gridTemplateColumns = `repeat(${layout.columns}, minmax(0, 1fr))`;
  fill(
    $("#references"),
    page.typical.slice(0, half).map((each) => cell(each, "Typical of the lot")),
    weedy.slice(0, layout.columns - half).map((each) => cell(each, `Weedy: ${each.caption}`, "weedy")),
  );
}

/** Choose a seed, and keep the place in the address. @param {number | undefined} id */
function select(id, unasked = false) {
  const seed = seeds().find((each) => each.id === id);
  const here = ofLot("/gallery", { shelf: shelf !== "waiting" && shelf, plate, start, seed: seed?.id });
  review.choose(seed?.id ?? null, unasked);
  drawStates();
  // Safari allows a page only so many of these in a while, and a held arrow would pass that.
  clearTimeout(keeping);
  keeping = setTimeout(() => history.replaceState(ids(), "", here), 120);
  keepPlace("gallery", here);
  if (seed) keepPlace("plate", ofLot(`/plates/${seed.plate}`, { seed: seed.id }));
}

/**
 * Show the page that begins `from` a seed, unless it is `ready`. The `kept` seeds stay on it, though decided.
 * @param {number} from @param {number[]} kept @param {number | null} [chosen] @param {Tiles | null} [ready]
 * @returns {Promise<void>}
 */
async function load(from, kept = [], chosen, ready) {
  const turn = ++loads;
  const measured = measure();
  const query = { shelf, plate, count: measured.columns * measured.rows };
  allowClearing(false);
  nextPage = null;
  delete board.dataset.shown;
  const loaded = ready ?? /** @type {Tiles} */ (await insist(ofLot("/tiles", { ...query, start: from, ids: kept })));
  if (turn !== loads) return;
  if (!loaded.tiles.length && from) return load(0);
  [page, start, layout] = [loaded, from, measured];
  board.style.gridTemplate = `repeat(${layout.rows}, minmax(0, 1fr)) / repeat(${layout.columns}, minmax(0, 1fr))`;
  fill(board, page.tiles.map(drawTile));
  $("#empty").hidden = page.tiles.length > 0;
  drawReferences();
  select(chosen && ids().includes(chosen) ? chosen : ids()[0], true);
  await Promise.all(all("img", board).map((picture) => /** @type {HTMLImageElement} */ (picture).decode()));
  await painted();
  if (turn !== loads) return;
  setTimeout(() => turn === loads && allowClearing(true), LEAST_LOOK_MS);
  board.dataset.shown = String(page.tiles.length);
  // The next page is fetched while the analyst looks at this one. If that fails, it is asked for when it is due.
  setTimeout(async () => {
    if (turn !== loads || !page.next) return;
    const tiles = await call(ofLot("/tiles", { ...query, start: page.next })).catch(() => null);
    if (turn === loads) nextPage = tiles;
  }, LEAST_LOOK_MS / 2);
}

async function clear() {
  if (!$("#clear[data-looked]")) return say("Look at this page first.", "plain");
  if (review.markRefused) {
    review.markRefused = false;
    return say("Your last mark came too early and was not taken, so nothing is cleared. Mark it again.", "error");
  }
  const [open, { ticket }, left, turn] = [undecided(), page, { start, ids: ids() }, loads];
  const judged = open.map((seed) => seed.id).filter(shows);
  const unseen = open.length - judged.length;
  const leftOut = `${unseen} are hidden or too small here to be judged, and still wait. Choose each, or make the seeds or the window larger.`;
  if (unseen && !judged.length) return say(leftOut, "error");
  allowClearing(false);
  const clearing = review.queue.add(judged.length ? "the clearing of a page" : "", async () => {
    if (judged.length) {
      const { said } = /** @type {Step} */ (await insist(ofLot("/clear"), asJson({ ticket, ids: judged })));
      say(unseen ? `${said} ${leftOut}` : said, unseen ? "plain" : "good");
      cleared.push(left);
    }
    await load(left.start, [], null, !unseen && nextPage ? { ...nextPage, previous: page.previous } : null);
  });
  if (!(await holding(clearing)) && turn === loads) allowClearing(true);
}

/** @param {Seed[]} changed */
function update(changed) {
  for (const tile of page.tiles) {
    const now = changed.find((seed) => seed.id === tile.seed.id);
    if (now) tile.seed = { ...now, pick: tile.seed.pick };
  }
  drawStates();
}

const review = new Review({
  seeds,
  select,
  shows,
  update,
  move(right, down) {
    const seed = seeds()[Math.max(-1, ids().indexOf(review.chosen ?? 0)) + right + down * layout.columns];
    if (seed) select(seed.id);
  },
  onCloseUp: ({ weedy }) => drawReferences(weedy),
  undone({ id }) {
    const earlier = [...cleared, { start, ids: ids() }].findLast((each) => each.ids.includes(id));
    return earlier ? load(earlier.start, earlier.ids, id) : load(id, [id], id);
  },
  async reread() {
    const shown = page;
    const now = /** @type {Seed[]} */ (shown.tiles.length ? await insist(ofLot("/seeds", { ids: ids() })) : []);
    // Tiles move only if their plate is void, or if there were none.
    const isWhole = now.length > 0 && now.length === shown.tiles.length;
    return () => page === shown && (isWhole ? update(now) : load(start, ids(), review.chosen).catch(report));
  },
});

/** @param {number} by */
function resize(by) {
  size = Math.min(Math.max(size + by, 0), TILE_WIDTHS.length - 1);
  localStorage.tileSize = size;
  load(start, ids(), review.chosen).catch(report);
}

board.onclick = (event) => around(event, ".tile") && select(Number(around(event, ".tile")?.dataset.id));
board.ondblclick = () => $("#go-plate").click();
$("#clear").onclick = clear;
$("#page-on").onclick = () => holding(load(page.next ?? 0)).catch(report);
$("#page-back").onclick = () => holding(load(page.previous ?? 0)).catch(report);
$("#smaller").onclick = () => resize(-1);
$("#larger").onclick = () => resize(1);
new ResizeObserver(() => {
  const now = measure();
  if (now.across !== layout.across || now.down !== layout.down) load(start, ids(), review.chosen).catch(report);
}).observe(board);

const chosen = Number(asked.get("seed"));
const isFirst = !location.search && !history.state;
load(
  start,
  history.state ?? (chosen ? [chosen] : []),
  chosen,
  isFirst ? firstPage(layout.columns * layout.rows) : null,
).catch(report);
