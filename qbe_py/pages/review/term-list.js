// The terms at the side, with their progress.

import { $, el, setVariables } from "./dom.js";
import { fold } from "./format.js";

export const ALL_CONFIRMED = "confirmed";

const collator = new Intl.Collator(undefined, { numeric: true });
const ORDERS = {
  added: () => 0,
  name: (a, b) => collator.compare(a.name, b.name),
  unmarked: (a, b) => b.unmarked - a.unmarked,
  right: (a, b) => b.right - a.right,
};

export class TermList {
  /** The ids of the terms that pass the filter, in order. Marking does not reorder them. */
  listed = [];
  buttons = new Map();

  constructor(store, onChoose) {
    Object.assign(this, { store, onChoose, filter: $("#filter") });
    this.filter.addEventListener("input", () => this.draw());
    this.filter.addEventListener("keydown", (event) => {
      if (!["Enter", "ArrowDown"].includes(event.key) || !this.listed.length) return;
      event.preventDefault();
      this.#choose(this.listed[0]);
    });
    $("#order").addEventListener("change", () => this.draw());
    $("#all-confirmed").addEventListener("click", () => this.#choose(ALL_CONFIRMED));
    $("#drawer").addEventListener("click", () => this.setOpen(!this.isOpen));
    $("main").addEventListener("pointerdown", () => this.setOpen(false));
  }

  /** In a narrow window the list is a drawer. */
  setOpen(open) {
    this.isOpen = open;
    $("#drawer").setAttribute("aria-expanded", open);
  }

  /** Puts the cursor in the filter, after `text`. */
  startFilter(text) {
    this.setOpen(true);
    this.filter.value = text;
    this.filter.focus();
    this.draw();
  }

  draw() {
    const wanted = fold(this.filter.value.trim());
    const terms = this.store.terms
      .filter((term) => fold(term.name).includes(wanted))
      .sort(ORDERS[$("#order").value]);
    this.listed = terms.map((term) => term.id);
    this.buttons = new Map(terms.map((term) => [term.id, this.#button(term)]));
    const none = el("p", {}, wanted ? "No term has these letters." : "No terms yet.");
    $("#terms").replaceChildren(...(terms.length ? this.buttons.values() : [none]));
    this.known = this.#identities();
    this.update();
  }

  /** Brings the counts up to date, and draws the list again only if its terms have changed. */
  update() {
    if (this.known !== this.#identities()) return this.draw();
    const totals = { right: 0, wrong: 0, unmarked: 0 };
    for (const term of this.store.terms) {
      for (const key in totals) totals[key] += term[key];
      if (this.buttons.has(term.id)) showProgress(this.buttons.get(term.id), term);
    }
    const [right, wrong, unmarked] = Object.values(totals).map((n) => n.toLocaleString("en"));
    $("#all-confirmed small").textContent = right;
    $("#totals").textContent = `${right} right, ${wrong} wrong, ${unmarked} to do`;
  }

  setCurrent(id) {
    this.current = id;
    for (const [own, button] of [...this.buttons, [ALL_CONFIRMED, $("#all-confirmed")]]) {
      button.setAttribute("aria-current", own === id);
    }
    this.buttons.get(id)?.scrollIntoView({ block: "nearest" });
  }

  neighbour(by) {
    return this.listed[this.listed.indexOf(this.current) + by];
  }

  #identities() {
    return JSON.stringify(this.store.terms.map(({ id, name }) => [id, name]));
  }

  #choose(id) {
    this.filter.blur();
    this.setOpen(false);
    this.onChoose(id);
  }

  #button({ id, name }) {
    return el(
      "button",
      { class: "term", "aria-current": id === this.current, onclick: () => this.#choose(id) },
      el("span", {}, el("bdi", {}, name)),
      el("small"),
      el("span", { class: "bar" }),
    );
  }
}

function showProgress(button, { right, wrong, unmarked, searched }) {
  const title = `${right} right, ${wrong} wrong, ${unmarked} to do`;
  const total = right + wrong + unmarked;
  const progress = total ? `${right + wrong} / ${total}` : searched ? "no hits" : "new";
  if (button.title === title && $("small", button).textContent === progress) return;
  button.title = title;
  $("small", button).textContent = progress;
  setVariables($(".bar", button), { right: right / total || 0, wrong: wrong / total || 0 });
}
