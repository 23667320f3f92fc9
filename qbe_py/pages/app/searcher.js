// Starting searches, and showing that one is under way or why it failed.

import { $ } from "../review/dom.js";
import { count } from "../review/format.js";
import { say } from "../review/toast.js";

const MORE_HITS = 20;
const TERMS_AT_A_TIME = 12;
const SLOW_MS = 300;

export class Searcher {
  #running = new Set();
  /** By term: what went wrong in its last search. It is not tried again unasked. */
  #trouble = new Map();
  #searchingAll = false;
  #slowTimer;

  constructor(app) {
    this.app = app;
    this.only = $("#only input");
    $("#search-again").addEventListener("click", () => this.again());
    $("#more").addEventListener("click", () => this.#more());
    $("#search-all").addEventListener("click", () => this.#toggleAll());
    $("#only").addEventListener("submit", (event) => {
      event.preventDefault();
      this.only.blur();
    });
    this.only.addEventListener("change", () => this.again());
  }

  /** Searches for the term that is shown, with its marks, and shows what is new. */
  again(top, place) {
    const { term } = this.app.review;
    if (!term || this.#running.has(term.id) || !this.app.store.status.ready) return;
    const view = term.searched && term.right + term.wrong ? "unmarked" : "all";
    return this.#search([term.id], { top, view, place });
  }

  forgetTrouble(ids = [...this.#trouble.keys()]) {
    for (const id of ids) this.#trouble.delete(id);
  }

  /** Brings the controls up to date. A term that has not been searched for is, once it is shown. */
  update() {
    const { review, store } = this.app;
    const { term } = review;
    const waiting = this.#waiting();
    if (waiting.includes(term?.id) && store.status.ready) return this.again();

    const busy = this.#running.has(term?.id) || waiting.includes(term?.id);
    this.#showBusy(busy);
    $("#search-again").classList.toggle("primary", term?.changes > 0);
    $("#trouble").textContent = this.#trouble.get(term?.id) ?? "";
    $("#trouble").hidden = !$("#trouble").textContent;
    $("#more").hidden = !term?.searched;
    $("#search-all").hidden = !waiting.length || !store.status.ready;
    $("#search-all span").textContent = this.#searchingAll
      ? `Stop (${waiting.length} to go)`
      : `Search for ${count(waiting.length, "new term")}`;
  }

  /** Most searches are over before they are shown: that would flicker, and take their processor. */
  #showBusy(busy) {
    const { classList } = $("#review");
    if (busy === classList.contains("searching")) return;
    classList.toggle("searching", busy);
    $("#hits").inert = busy;
    clearTimeout(this.#slowTimer);
    if (busy) this.#slowTimer = setTimeout(() => classList.add("slow"), SLOW_MS);
    else classList.remove("slow");
  }

  #waiting() {
    return this.app.store.terms
      .filter(({ id, searched }) => !searched && !this.#running.has(id) && !this.#trouble.has(id))
      .map((term) => term.id);
  }

  #more() {
    const { term, list } = this.app.review;
    return this.again(term.unmarked + MORE_HITS, list.current?.hit);
  }

  async #toggleAll() {
    this.#searchingAll = !this.#searchingAll;
    this.update();
    if (!this.#searchingAll) return;
    const ids = this.#waiting();
    while (this.#searchingAll && this.#waiting().length) {
      await this.#search(this.#waiting().slice(0, TERMS_AT_A_TIME), { view: "all" });
    }
    this.#searchingAll = false;
    this.update();
    const failed = this.app.store.terms.filter(({ id, searched }) => !searched && ids.includes(id));
    const names = failed.filter(({ id }) => this.#trouble.has(id)).map((term) => term.name);
    if (names.length) say(`Not searched for: ${names.join(", ")}. Open one to see why.`, { fault: true });
  }

  async #search(terms, { top, view, place }) {
    const { store, review } = this.app;
    this.forgetTrouble(terms);
    for (const id of terms) this.#running.add(id);
    this.update();
    const { faults, contents } = await store
      .search({ terms, top, only: this.only.value })
      .catch((error) => ({ faults: [error.message] }));
    for (const { id, searched } of store.terms.filter((term) => terms.includes(term.id))) {
      // A batch's faults cannot be told apart by term, so they go to those that it left out.
      if (!searched || (faults.length && terms.length === 1)) this.#trouble.set(id, faults.join("\n"));
    }
    for (const id of terms) this.#running.delete(id);
    review.terms.update();
    if (!terms.includes(review.shown) || !review.term) return this.update();
    // The rows stay inert until the new ones are there.
    await review.show(review.shown, { view, place, contents }).finally(() => this.update());
  }
}
