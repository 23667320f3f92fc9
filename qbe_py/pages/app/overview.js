// A whole recording in one strip. Its waveform fills in piece by piece, and nothing waits for it.

import { $, el, setVariables } from "../review/dom.js";
import { drag } from "../review/span.js";
import { request } from "./api.js";
import { drawWaveform } from "./waveform.js";

const COLUMNS = 1200;
const PIECE_SECONDS = 120;

export class Overview {
  /** `onPoint` is told of the time that the pointer asks for. */
  constructor(store, onPoint) {
    Object.assign(this, { store, element: $("#overview") });
    const point = ({ clientX }) => {
      const { left, width } = this.element.getBoundingClientRect();
      onPoint(((clientX - left) / width) * this.duration);
    };
    this.element.addEventListener("pointerdown", (event) => {
      point(event);
      drag(event, point);
    });
  }

  /** Shows a recording, and fetches its waveform until `signal` calls that off. */
  async show({ name, duration, hits }, signal) {
    this.duration = duration;
    setVariables(this.element, { duration });
    $(".pins", this.element).replaceChildren(...hits.map(pin));
    const pieces = Math.ceil(duration / PIECE_SECONDS);
    const count = Math.ceil(COLUMNS / pieces);
    const peaks = [];
    drawWaveform($("canvas", this.element), peaks, pieces * count);
    for (let piece = 0; piece < pieces; piece++) {
      const [from, to] = [piece, piece + 1].map((edge) => (duration * edge) / pieces);
      const address = this.store.audioAddress("waveform", { recording: name, from, to }, { count });
      peaks.push(...(await (await request(address, { signal })).json()));
      drawWaveform($("canvas", this.element), peaks, pieces * count);
    }
  }

  setWindow({ from, to }) {
    setVariables($(".window", this.element), { start: from, end: to });
  }
}

function pin({ start, mark }) {
  const element = el("span", { "data-mark": mark });
  setVariables(element, { start });
  return element;
}
