// Panning and zooming a picture by mouse, wheel and fingers.

const TAP_PX = 8;
const MOST_ZOOM = 12;

export class Glass {
  /** @type {Point} */
  size = [1, 1];
  zoom = 1;
  left = 0;
  top = 0;

  /**
   * `onMove` is called after each change, and `onTap` with a point of the picture and the event.
   * @param {HTMLElement} element @param {() => void} onMove @param {(point: Point, event: PointerEvent) => void} onTap
   */
  constructor(element, onMove, onTap) {
    this.element = element;
    this.onMove = onMove;
    /** @type {Map<number, Point>} */
    const fingers = new Map();
    let travelled = 0;
    /** @param {MouseEvent} event @returns {Point} */
    const pointOf = (event) => {
      const box = element.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    };
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      travelled = fingers.size ? Infinity : 0;
      fingers.set(event.pointerId, pointOf(event));
    };
    element.onpointermove = (event) => {
      const before = fingers.get(event.pointerId);
      if (!before) return;
      const now = pointOf(event);
      const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
      const apart = (/** @type {Point} */ [x, y]) => (other ? Math.max(1, Math.hypot(x - other[0], y - other[1])) : 1);
      fingers.set(event.pointerId, now);
      travelled += Math.hypot(now[0] - before[0], now[1] - before[1]);
      this.pan((now[0] - before[0]) / fingers.size, (now[1] - before[1]) / fingers.size);
      if (other) this.zoomBy(apart(now) / apart(before), [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
    };
    element.onpointerup = (event) => {
      if (fingers.delete(event.pointerId) && travelled < TAP_PX) onTap(this.inPicture(pointOf(event)), event);
    };
    element.onpointercancel = (event) => fingers.delete(event.pointerId);
    element.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, pointOf(event));
      },
      { passive: false },
    );
  }

  get room() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  /** The zoom at which the whole picture shows, with room for the grid's letters. */
  get fitting() {
    return Math.min(...this.room.map((side, axis) => Math.max(1, side - 56) / this.size[axis]));
  }

  /** @param {Point} point @returns {Point} */
  onScreen([x, y]) {
    return [this.left + x * this.zoom, this.top + y * this.zoom];
  }

  /** @param {Point} point @returns {Point} */
  inPicture([x, y]) {
    return [(x - this.left) / this.zoom, (y - this.top) / this.zoom];
  }

  /** Move the picture. Some of it always stays in view. @param {number} right @param {number} down */
  pan(right, down) {
    [this.left, this.top] = [this.left + right, this.top + down].map((edge, axis) =>
      Math.min(Math.max(edge, this.room[axis] / 2 - this.size[axis] * this.zoom), this.room[axis] / 2),
    );
    this.onMove();
  }

  /** @returns {Point} */
  get middle() {
    return [this.room[0] / 2, this.room[1] / 2];
  }

  /** @param {Point} point @param {number} zoom */
  look(point, zoom, at = this.middle) {
    this.zoom = Math.max(Math.min(zoom, MOST_ZOOM), this.fitting);
    [this.left, this.top] = at.map((place, axis) => place - point[axis] * this.zoom);
    this.pan(0, 0);
  }

  /** @param {number} factor */
  zoomBy(factor, at = this.middle) {
    this.look(this.inPicture(at), this.zoom * factor, at);
  }

  showAll() {
    this.look([this.size[0] / 2, this.size[1] / 2], 0);
  }
}
