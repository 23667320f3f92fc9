// One hit: where it is, its picture, and its buttons.

import { el, icon, iconButton, setVariables } from "./dom.js";
import { clock, count } from "./format.js";
import { play } from "./player.js";
import { Span } from "./span.js";

export class Row {
  /** `termName` is shown in lists of several terms. */
  constructor(hit, review, termName) {
    Object.assign(this, { hit, review });
    this.times = el("small");
    this.cursor = el("span", { class: "cursor" });
    this.span = new Span(
      () => hit,
      (edges) => review.change(hit, edges),
    );
    this.verdicts = [this.#verdict("right", "Right", "Y"), this.#verdict("wrong", "Wrong", "N")];
    const place = el(
      "div",
      { class: "place" },
      termName && el("strong", {}, el("bdi", {}, termName)),
      el("bdi", { class: "recording" }, hit.recording),
      this.times,
      hit.copies && el("small", { title: hit.copies }, alsoIn(hit.copies)),
    );
    this.element = el(
      "li",
      { class: "hit" },
      place,
      likelihood(hit),
      hit.fault ? el("p", { class: "fault" }, hit.fault) : this.#strip(),
      el("div", { class: "actions" }, ...this.#listening(), ...this.verdicts),
    );
    this.paint();
    this.setCurrent(false);
  }

  paint() {
    const { hit } = this;
    this.element.dataset.mark = hit.mark;
    this.times.textContent = `${clock(hit.start)} – ${clock(hit.end)}`;
    this.span.set(hit);
    for (const button of this.verdicts) button.setAttribute("aria-pressed", button.value === hit.mark);
  }

  /** Only the current row is in the order of the Tab key, which so gets past a long list. */
  setCurrent(current) {
    this.element.setAttribute("aria-current", current);
    for (const control of [this.element, ...this.element.querySelectorAll("button, .edge")]) {
      control.tabIndex = current ? 0 : -1;
    }
  }

  play({ inContext = false } = {}) {
    const { hit } = this;
    if (hit.fault) return;
    const [start, end] = inContext ? [hit.from, hit.to] : [hit.start, hit.end];
    play(this.review.store.sound(hit), start, end, this.cursor);
  }

  #strip() {
    const { hit } = this;
    const sound = el(
      "div",
      { class: "sound", onclick: () => this.play() },
      el("img", { loading: "lazy", alt: "", draggable: "false", src: this.review.store.picture(hit) }),
      this.span.element,
      this.cursor,
    );
    setVariables(sound, { from: hit.from, to: hit.to, before: hit.start - hit.from });
    return el("div", { class: "strip" }, sound);
  }

  #listening() {
    if (this.hit.fault) return [];
    const { open } = this.review.page;
    return [
      iconButton("play", "Play (Space)", () => this.play()),
      iconButton("context", "Play in context (C)", () => this.play({ inContext: true })),
      open && iconButton("wave", "Open in its recording (Enter)", () => open(this.hit)),
    ];
  }

  #verdict(mark, label, key) {
    const onclick = () => this.review.change(this.hit, { mark: this.hit.mark === mark ? "" : mark });
    const attributes = { class: mark, value: mark, title: `${label} (${key})`, onclick };
    return el("button", attributes, icon(mark), label);
  }
}

/** `copies` lists the spans that hold the same audio, with bars between. */
function alsoIn(copies) {
  return `also in ${count(copies.split(" | ").length, "other place")}`;
}

function likelihood({ probability, score }) {
  if (probability == null) {
    return el("small", { class: "likelihood", title: "Score" }, score?.toFixed(3));
  }
  const title = "The chance that this is the word, as the search judged it";
  const bar = el("span", { class: "bar" });
  setVariables(bar, { right: probability });
  const percent = Math.min(99, Math.round(100 * probability)); // Only the user can be sure.
  return el("small", { class: "likelihood", title }, `${percent}%`, bar);
}
