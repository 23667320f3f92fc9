// A recording, opened to select a query in, or to see a hit in its surroundings.

import { $ } from "../review/dom.js";
import { samePlace } from "../review/places.js";
import { stop } from "../review/player.js";
import { get } from "./api.js";
import { offerNames, onSubmit } from "./forms.js";
import { Overview } from "./overview.js";
import { pickRecording } from "./picker.js";
import { Timeline } from "./timeline.js";

/** The scale at first, at which a word is easy to select. */
const PIXELS_A_SECOND = 130;

export class Viewer {
  /** The hit that was opened, if any. */
  #hit = null;
  #loading = null;

  constructor(app) {
    Object.assign(this, { app, dialog: $("#viewer"), form: $("#viewer form") });
    const timeline = (this.timeline = new Timeline(app.store, () => this.#paint()));
    this.overview = new Overview(app.store, (time) => timeline.centre(time));
    $("#transport").addEventListener("click", ({ target }) => {
      const { scroll, zoom } = target.closest("button")?.dataset ?? {};
      if (scroll) timeline.scroll(Number(scroll));
      if (zoom) timeline.zoom(Number(zoom));
    });
    $("#transport").addEventListener("change", () => this.#takeTypedTimes());
    $("#play-selection").addEventListener("click", () => timeline.play());
    $("#confirm-selection").addEventListener("click", () => this.#confirm());
    timeline.element.addEventListener("keydown", (event) => this.#press(event));
    this.dialog.addEventListener("close", () => {
      stop();
      this.#loading.abort();
      app.review.list.current?.element.focus({ preventScroll: true });
    });
    onSubmit(this.form, () => this.#search());
  }

  /** Asks for a recording, in which to select an example of the term `name`, or of a new one. */
  choose(name) {
    return pickRecording((recording) => this.#open(recording, null, name));
  }

  openHit(hit) {
    if (!hit.fault) return this.#open(hit.recording, hit, "");
  }

  async #open(name, hit, term) {
    stop();
    await this.app.store.settled();
    const recording = await get("recording", { name });
    this.#hit = hit;
    offerNames(this.form, this.app.store.terms, term);
    $("h2", this.dialog).textContent = name;
    const termOfHit = this.app.store.terms.find(({ id }) => id === hit?.term);
    $("#confirm-selection bdi").textContent = termOfHit?.name;
    this.dialog.classList.toggle("of-hit", Boolean(hit));
    this.dialog.showModal();
    const width = this.timeline.element.clientWidth / PIXELS_A_SECOND;
    this.timeline.show(recording, hit && { start: hit.start, end: hit.end }, width);
    const { signal } = (this.#loading = new AbortController());
    this.overview.show(recording, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
  }

  #paint() {
    const { selection, view } = this.timeline;
    this.overview.setWindow(view);
    for (const side of ["start", "end"]) this.form.elements[side].value = selection?.[side] ?? "";
    for (const button of this.form.querySelectorAll("footer button")) button.disabled = !selection;
  }

  #takeTypedTimes() {
    const { start, end } = this.form.elements;
    const { duration } = this.timeline.recording;
    if (!(start.valueAsNumber >= 0 && start.valueAsNumber < duration)) return;
    const last = end.valueAsNumber > start.valueAsNumber ? end.valueAsNumber : start.valueAsNumber + 0.5;
    this.timeline.select({ start: start.valueAsNumber, end: Math.min(duration, last) });
    this.timeline.centre((start.valueAsNumber + end.valueAsNumber) / 2);
  }

  #press(event) {
    const { timeline } = this;
    const action = {
      " ": () => timeline.play(),
      ArrowLeft: () => timeline.scroll(-1),
      ArrowRight: () => timeline.scroll(1),
      "+": () => timeline.zoom(0.5),
      "=": () => timeline.zoom(0.5),
      "-": () => timeline.zoom(2),
      Enter: () => (this.#hit ? this.#confirm() : this.form.requestSubmit()),
    }[event.key];
    if (!action || event.defaultPrevented || event.repeat || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  /** Confirms the hit with the selection's edges. A selection elsewhere is another occurrence. */
  async #confirm() {
    const { review } = this.app;
    const { selection } = this.timeline;
    const selected = { ...this.#hit, ...selection, mark: "" };
    const moved = samePlace(this.#hit, selected);
    this.dialog.close();
    if (moved) await review.change(this.#hit, { ...selection, mark: "right" });
    else await review.change(selected, { mark: "right" });
    const outside = selection.start < this.#hit.from || selection.end > this.#hit.to;
    if (outside || !moved) await review.show(review.shown, { place: selected });
  }

  async #search() {
    const { name, spelled } = this.form.elements;
    const added = await this.app.store.change("POST", "selections", {
      recording: this.timeline.recording.name,
      ...this.timeline.selection,
      name: name.value,
      spelled: spelled.checked,
    });
    this.dialog.close();
    await this.app.added(added);
  }
}
