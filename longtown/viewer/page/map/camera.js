// Panning and zooming, by pointer, wheel, pinch and keys.

import { html } from "../dom.js";
import { HEIGHT, WIDTH } from "./layout.js";

const MARGIN = 30;
const MAX_ZOOM = 3;
// Below this a map cannot be read, so a phone starts on the town's middle.
const PHONE = { width: 560, zoom: 0.58 };
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  zoom = 1;
  #centre = { x: WIDTH / 2, y: HEIGHT / 2 };
  #size = { width: 0, height: 0 };
  #pointers = new Map();

  constructor(frame, stage, onMove) {
    Object.assign(this, { frame, stage, onMove });
    new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect;
      if (contentRect.width) this.reset();
    }).observe(frame);
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("keydown", (event) => this.#key(event));
    frame.addEventListener("pointerdown", (event) => {
      if (event.target.closest("a, button, select")) return;
      frame.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    frame.addEventListener("pointermove", (event) => this.#drag(event));
    frame.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
  }

  buttons() {
    const button = (label, sign, onclick) =>
      html("button", { "aria-label": label, title: label, onclick }, sign);
    return html(
      "div.zoom",
      button("Zoom in", "+", () => this.#move(0, 0, 1.4)),
      button("Zoom out", "−", () => this.#move(0, 0, 1 / 1.4)),
    );
  }

  reset() {
    this.#centre = { x: WIDTH / 2, y: HEIGHT / 2 + 10 };
    this.zoom = this.#size.width < PHONE.width && this.closeOnPhones ? PHONE.zoom : 0;
    this.#move(0, 0, 1);
  }

  /** Pan to a spot that is out of sight, or too near the edge. */
  reveal({ x, y }) {
    const { left, right, top, bottom } = this.sight;
    const edge = (2 * MARGIN) / this.zoom;
    if (x > left + edge && x < right - edge && y > top + edge && y < bottom - edge) return;
    this.#centre = { x, y };
    this.#move(0, 0, 1);
  }

  /** What is in sight, in the map's units. */
  get sight() {
    const [across, down] = [this.#size.width / this.zoom / 2, this.#size.height / this.zoom / 2];
    const { x, y } = this.#centre;
    return { left: x - across, right: x + across, top: y - down, bottom: y + down };
  }

  /** Pan by screen pixels, and zoom about a point that is given from the frame's middle. */
  #move(dx, dy, factor, about = { x: 0, y: 0 }) {
    const { width, height } = this.#size;
    const whole = Math.min(width / (WIDTH + MARGIN), height / (HEIGHT + 2 * MARGIN));
    const before = this.zoom || whole;
    this.zoom = clamp(before * factor, whole, MAX_ZOOM);
    const shift = (axis, by, span, seen) => {
      const slack = Math.max(0, span / 2 + 2 * MARGIN - seen / this.zoom / 2);
      const moved =
        this.#centre[axis] - by / this.zoom + about[axis] * (1 / before - 1 / this.zoom);
      return clamp(moved, span / 2 - slack, span / 2 + slack);
    };
    this.#centre = { x: shift("x", dx, WIDTH, width), y: shift("y", dy, HEIGHT, height) };
    const { left, top } = this.sight;
    this.stage.style.transform = `scale(${this.zoom}) translate(${-left}px, ${-top}px)`;

    this.frame.classList.toggle("far", this.zoom < 0.5);
    this.onMove();
  }

  #wheel(event) {
    // Where the page itself scrolls, the wheel is left to it, unless it is a pinch.
    const page = this.frame.closest("main");
    if (!event.ctrlKey && page.scrollHeight > page.clientHeight + 1) return;
    event.preventDefault();
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const about = { x: event.clientX - left - width / 2, y: event.clientY - top - height / 2 };
    this.#move(0, 0, Math.exp(-clamp(event.deltaY, -60, 60) / 250), about);
  }

  #key(event) {
    const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
    const pan = event.shiftKey && PANS[event.key];
    if (!(factor || pan) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#move(pan ? pan[0] * 80 : 0, pan ? pan[1] * 80 : 0, factor ?? 1);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    const other = [...this.#pointers.values()].find((each) => each !== last);
    const spread = (p) => Math.hypot(p.clientX - other.clientX, p.clientY - other.clientY) || 1;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    this.#pointers.set(event.pointerId, event);
    if (other) this.#move(dx / 2, dy / 2, spread(event) / spread(last));
    else this.#move(dx, dy, 1);
  }
}
