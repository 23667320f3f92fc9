// Up to a minute of a recording, as a waveform and a spectrogram in which to select.
// Only what is in view is fetched, so the length of the recording does not matter.

import { $, clamp, el, setVariables } from "../review/dom.js";
import { clock } from "../review/format.js";
import { play } from "../review/player.js";
import { drag, Span, toMillisecond } from "../review/span.js";
import { request } from "./api.js";
import { drawWaveform } from "./waveform.js";

const [NARROWEST, WIDEST] = [0.4, 60];
/** The share of the view that is fetched on each side of it, to scroll into. */
const MARGIN = 0.25;
const TICKS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30];
const PIXELS_A_TICK = 90;
const LEAST_DRAG = 4;

export class Timeline {
  view = { from: 0, to: 1 };
  selection = null;
  #fetching = false;

  /** `onChange` is called when the view or the selection has changed. */
  constructor(store, onChange) {
    Object.assign(this, { store, onChange, element: $("#timeline"), sound: $("#timeline .sound") });
    this.span = new Span(
      () => this.view,
      (edges) => this.select(edges),
    );
    this.sound.append(this.span.element);
    this.sound.addEventListener("pointerdown", (event) => this.#press(event));
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  show(recording, selection, width) {
    this.recording = recording;
    $("img", this.sound).removeAttribute("src");
    drawWaveform($("canvas", this.sound), [0]);
    this.select(selection);
    this.centre(selection ? (selection.start + selection.end) / 2 : 0, width);
  }

  get width() {
    return this.view.to - this.view.from;
  }

  centre(time, width = this.width) {
    const { duration } = this.recording;
    width = Math.min(duration, clamp(width, NARROWEST, WIDEST));
    const from = clamp(time - width / 2, 0, duration - width);
    this.view = { from, to: from + width };
    setVariables(this.element, this.view);
    this.#drawLabels();
    this.onChange();
    this.#fetch();
  }

  /** Moves by a number of half views. */
  scroll(halves) {
    this.centre(this.view.from + ((1 + halves) * this.width) / 2);
  }

  /** Widens the view by `factor`. The time `fixed` stays where it is. */
  zoom(factor, fixed = this.#focusOfView()) {
    factor = clamp(this.width * factor, NARROWEST, WIDEST) / this.width;
    const middle = this.view.from + this.width / 2;
    this.centre(fixed + (middle - fixed) * factor, this.width * factor);
  }

  select(selection) {
    this.selection = selection;
    this.span.element.hidden = !selection;
    if (selection) this.span.set(selection);
    this.onChange();
  }

  /** Plays the selection, or else what is in view. */
  play({ start, end } = this.selection ?? { start: this.view.from, end: this.view.to }) {
    const sound = this.store.sound({ recording: this.recording.name, from: start, to: end });
    play(sound, start, end, $(".cursor", this.sound));
  }

  #focusOfView() {
    const { from, to } = this.view;
    const middle = this.selection && (this.selection.start + this.selection.end) / 2;
    return middle > from && middle < to ? middle : (from + to) / 2;
  }

  #timeAt({ clientX }) {
    const { left, width } = this.sound.getBoundingClientRect();
    return toMillisecond(this.view.from + clamp((clientX - left) / width, 0, 1) * this.width);
  }

  /** A drag selects, and a click plays on from there. */
  #press(event) {
    const anchor = this.#timeAt(event);
    let dragged = false;
    const follow = (move) => {
      dragged ||= Math.abs(move.clientX - event.clientX) > LEAST_DRAG;
      const time = this.#timeAt(move);
      if (dragged) this.select({ start: Math.min(anchor, time), end: Math.max(anchor, time) });
    };
    drag(event, follow, () => this.play(dragged ? undefined : { start: anchor, end: this.view.to }));
  }

  #wheel(event) {
    event.preventDefault();
    if (event.ctrlKey) this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), this.#timeAt(event));
    else this.scroll((2 * (event.deltaX + event.deltaY)) / this.sound.clientWidth);
  }

  #drawLabels() {
    const { from, to } = this.view;
    const least = (this.width * PIXELS_A_TICK) / this.sound.clientWidth;
    const step = TICKS.find((seconds) => seconds >= least) ?? TICKS.at(-1);
    const ticks = [];
    for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
      ticks.push(placed(el("small", {}, clock(tick * step, step < 1 ? 2 : 0)), tick * step));
    }
    $(".ruler", this.element).replaceChildren(...ticks);
    const labels = this.recording.hits
      .filter(({ start, end }) => end > from && start < to)
      .map(({ name, mark, start, end }) =>
        placed(el("bdi", { "data-mark": mark, title: name }, mark ? name : `${name}?`), start, end),
      );
    $(".labels", this.element).replaceChildren(...labels);
  }

  /** Fetches the pictures, one view at a time. Meanwhile the last ones slide and stretch. */
  async #fetch() {
    if (this.#fetching) return;
    const { view, recording, store } = this;
    const from = Math.max(0, view.from - MARGIN * this.width);
    const to = Math.min(recording.duration, view.to + MARGIN * this.width);
    const clip = { recording: recording.name, from, to };
    const count = Math.round((this.sound.clientWidth * (to - from)) / this.width);
    const picture = el("img", { alt: "", draggable: "false", src: store.picture(clip) });
    this.#fetching = true;
    try {
      const peaks = await (await request(store.audioAddress("waveform", clip, { count }))).json();
      await picture.decode();
      if (recording === this.recording) {
        placed($(".sheet", this.sound), from, to);
        $("img", this.sound).replaceWith(picture);
        drawWaveform($("canvas", this.sound), peaks);
      }
    } finally {
      this.#fetching = false;
    }
    if (view !== this.view) this.#fetch();
  }
}

function placed(element, start, end = start) {
  setVariables(element, { start, end });
  return element;
}
