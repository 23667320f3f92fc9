// Listening to hits and marking them: the part that the web app and the report share.
//
// A store holds the data:
//   terms               [{id, name, right, wrong, unmarked, searched}]
//   load(id)            a promise of {examples, hits, note}, for a term or for ALL_CONFIRMED
//   save(hit, change)   a promise that {mark} or {start, end} is kept
//   picture(hit)        the address of a spectrogram from `hit.from` to `hit.to`
//   sound(hit)          a promise of {buffer, from}, for the player
// A hit is {term, source, recording, channel, start, end, from, to, mark, score, probability,
// copies, fault}, where `source` identifies the audio and `recording` names it.

import { $ } from "./dom.js";
import { showExamples } from "./examples.js";
import { HitList } from "./hit-list.js";
import { listenToKeys } from "./keys.js";
import { stop } from "./player.js";
import { Row } from "./row.js";
import { ALL_CONFIRMED, TermList } from "./term-list.js";
import { say } from "./toast.js";
import { canUndo } from "./undo.js";

const VIEWS = {
  all: { has: () => true, empty: "No hits." },
  unmarked: { has: (hit) => !hit.mark, empty: "Every hit has been marked." },
  right: { has: (hit) => hit.mark === "right", empty: "No hit has been marked right yet." },
  wrong: { has: (hit) => hit.mark === "wrong", empty: "No hit has been marked wrong." },
};

/** What a row is drawn from, but for its mark and edges. */
const identity = ({ source, recording, score, fault }) => [source, recording, score, fault];

export class Review {
  /** The id of the term that is shown. */
  shown = null;
  view = "all";
  hits = [];
  /** Counts what makes a load that is under way out of date. */
  #epoch = 0;
  #examplesShown = null;

  /** `page` may have `keys`, `open(hit)`, `removeExample(example)` and `onUpdate()`. */
  constructor(store, page) {
    Object.assign(this, { store, page });
    this.terms = new TermList(store, (id) => this.show(id));
    this.list = new HitList(
      (hit) => new Row(hit, this, this.shown === ALL_CONFIRMED && this.#termOf(hit.term).name),
      (hit, next) => this.#onSelect(hit, next),
    );
    for (const button of $("#views").children) {
      button.addEventListener("click", () => this.#draw(button.dataset.view));
    }
    $("#show-keys").addEventListener("click", () => $("#keys").showModal());
    listenToKeys(this);
  }

  get term() {
    return this.#termOf(this.shown);
  }

  /** Goes back to where this window was before a reload, or to the first term. */
  resume() {
    const { shown, view, place } = history.state ?? {};
    if (shown === ALL_CONFIRMED || this.#termOf(shown)) return this.show(shown, { view, place });
    return this.show(this.store.terms[0]?.id ?? null);
  }

  /** Shows a term, whose `contents` are loaded unless they are given. */
  async show(id, { view = "all", place, contents } = {}) {
    stop();
    const epoch = ++this.#epoch;
    contents ??= id === null ? { examples: [], hits: [] } : await this.store.load(id);
    if (epoch === this.#epoch) this.#take(id, contents, view, place);
  }

  stepTerm(by) {
    const id = this.terms.neighbour(by);
    if (id !== undefined) this.show(id);
  }

  /** Takes in what another window has changed, moving nothing if only marks and edges differ. */
  async sync() {
    if (this.shown !== ALL_CONFIRMED && !this.term) return this.resume();
    const epoch = this.#epoch;
    const loaded = await this.store.load(this.shown);
    // What was loaded lacks a change made here meanwhile, and the other window's is still wanted.
    if (epoch !== this.#epoch) return this.sync();
    const identities = (hits) => JSON.stringify(hits.map(identity));
    if (identities(loaded.hits) !== identities(this.hits)) {
      return this.#take(this.shown, loaded, this.view, this.list.current?.hit);
    }
    this.#showGiven(loaded);
    loaded.hits.forEach(({ mark, start, end }, index) => {
      Object.assign(this.hits[index], { mark, start, end });
    });
    this.#update();
  }

  /** Gives a hit a new `{mark}` or `{start, end}`, which can be undone. */
  change(hit, change) {
    const keys = Object.keys(change);
    if (keys.every((key) => hit[key] === change[key])) return;
    const before = Object.fromEntries(keys.map((key) => [key, hit[key]]));
    canUndo(async () => {
      if (this.list.indexOf(hit) < 0) await this.show(hit.term, { place: hit });
      const row = this.list.goTo(this.list.indexOf(hit));
      await this.#save(row?.hit ?? hit, before);
    });
    return this.#save(hit, change);
  }

  /** Shows a change at once, and takes it back if the store cannot keep it. */
  async #save(hit, change) {
    const before = { ...hit };
    this.#set(hit, change);
    try {
      await this.store.save(before, change);
    } catch (error) {
      this.#set(hit, before);
      say(`Not saved. ${error.message}`, { fault: true });
    }
  }

  #set(hit, change) {
    const term = this.#termOf(hit.term);
    this.#epoch++;
    if (term) term[hit.mark || "unmarked"]--;
    Object.assign(hit, change);
    if (term) term[hit.mark || "unmarked"]++;
    this.#update();
  }

  #take(id, loaded, view, place) {
    Object.assign(this, { shown: id, hits: loaded.hits });
    $("#review").hidden = id === null;
    $("#review").classList.toggle("several", id === ALL_CONFIRMED);
    this.#showGiven(loaded);
    this.#draw(id === ALL_CONFIRMED ? "right" : view, place);
    this.terms.setCurrent(id);
  }

  /** Draws the examples again only if they have changed, or a click on one could be lost. */
  #showGiven({ examples, note = "" }) {
    $("#term-note").textContent = note;
    const described = JSON.stringify(examples);
    if (described !== this.#examplesShown) showExamples(examples, this);
    this.#examplesShown = described;
  }

  #draw(view, place) {
    this.view = view;
    const hits = this.hits.filter(VIEWS[view].has);
    $("#no-hits").hidden = hits.length > 0;
    $("#no-hits").textContent = VIEWS[view].empty;
    this.#update();
    this.#rememberPlace(null);
    this.list.show(hits, place);
  }

  #update() {
    $("#term-name").textContent = this.term?.name ?? "All confirmed";
    for (const button of $("#views").children) {
      const { view } = button.dataset;
      button.setAttribute("aria-pressed", view === this.view);
      $("b", button).textContent = this.hits.filter(VIEWS[view].has).length.toLocaleString("en");
    }
    this.list.paint();
    this.terms.update();
    this.page.onUpdate?.();
  }

  #onSelect({ term, source, channel, start, end }, next) {
    this.#rememberPlace({ term, source, channel, start, end });
    if (next && !next.fault) this.store.prefetch?.(next);
  }

  #rememberPlace(place) {
    history.replaceState({ shown: this.shown, view: this.view, place }, "");
  }

  #termOf(id) {
    return this.store.terms.find((term) => term.id === id);
  }
}
