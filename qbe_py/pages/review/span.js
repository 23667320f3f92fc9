// A box over a picture of sound, with edges that the pointer and the arrow keys move.
// Its parent sets the CSS variables `--from` and `--second`: where time begins, and its scale.

import { clamp, el, setVariables } from "./dom.js";
import { clock } from "./format.js";

const SHORTEST = 0.03;
const NUDGES = { ArrowLeft: -0.01, ArrowRight: 0.01 };

export const toMillisecond = (seconds) => Math.round(seconds * 1000) / 1000;

/** Calls `onMove` as the pointer that has just gone down moves, and `onEnd` when it lets go. */
export function drag(event, onMove, onEnd = () => {}) {
  const element = event.currentTarget;
  element.setPointerCapture(event.pointerId);
  element.addEventListener("pointermove", onMove);
  const finish = () => {
    element.removeEventListener("pointermove", onMove);
    onEnd();
  };
  element.addEventListener("lostpointercapture", finish, { once: true });
}

export class Span {
  /** `shown()` gives the `{from, to}` of the parent. `onMoved` is told of finished moves. */
  constructor(shown, onMoved) {
    Object.assign(this, { shown, onMoved });
    this.edges = { start: this.#edge("start", "Start"), end: this.#edge("end", "End") };
    this.element = el("span", { class: "span" }, this.edges.start, this.edges.end);
  }

  set({ start, end }) {
    Object.assign(this, { start, end });
    setVariables(this.element, { start, end });
    for (const [side, edge] of Object.entries(this.edges)) {
      edge.setAttribute("aria-valuenow", this[side]);
      edge.setAttribute("aria-valuetext", clock(this[side]));
    }
  }

  #edge(side, label) {
    return el("span", {
      class: `edge ${side}`,
      role: "slider",
      tabindex: 0,
      "aria-label": label,
      onclick: (event) => event.stopPropagation(),
      onpointerdown: (event) => this.#grab(side, event),
      onkeydown: (event) => this.#nudge(side, event),
      onkeyup: (event) => event.key in NUDGES && this.#finish(),
    });
  }

  #grab(side, event) {
    event.stopPropagation();
    const { from, to } = this.shown();
    const secondsAPixel = (to - from) / this.element.parentElement.clientWidth;
    const before = this[side];
    const follow = ({ clientX }) =>
      this.#move(side, before + (clientX - event.clientX) * secondsAPixel);
    drag(event, follow, () => this.#finish());
  }

  #nudge(side, event) {
    if (!(event.key in NUDGES)) return;
    event.preventDefault();
    this.#move(side, this[side] + NUDGES[event.key] * (event.shiftKey ? 10 : 1));
  }

  #move(side, time) {
    const { from, to } = this.shown();
    const limits = side === "start" ? [from, this.end - SHORTEST] : [this.start + SHORTEST, to];
    const moved = toMillisecond(Math.max(0, clamp(time, ...limits)));
    this.set({ start: this.start, end: this.end, [side]: moved });
  }

  #finish() {
    this.onMoved({ start: this.start, end: this.end });
  }
}
