// The rows on the screen, and which of them the keys act on.

import { $ } from "./dom.js";
import { samePlace } from "./places.js";

const ROWS_AT_A_TIME = 40;

export class HitList {
  hits = [];
  rows = [];
  current = null;

  /** `makeRow(hit)` gives a `Row`. `onSelect(hit, next)` is told of each new current one. */
  constructor(makeRow, onSelect) {
    Object.assign(this, { makeRow, onSelect, list: $("#hits"), scroller: $("#scroller") });
    // Nothing scrolls under the pointer, or a second click would land on another hit.
    this.list.addEventListener("focusin", ({ target }) => this.#setCurrent(this.#rowAt(target)));
    this.list.addEventListener("click", ({ target, detail: clicks }) => {
      // Were the focus left on a button, Space would press it again instead of playing.
      if (clicks && !$("dialog[open]")) this.#rowAt(target)?.element.focus({ preventScroll: true });
    });
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.scroller;
      if (scrollHeight - scrollTop < 3 * clientHeight) this.#drawUpTo(this.rows.length);
    });
  }

  /** Shows the hits, and goes to the one at `place`, or else the first without a mark. */
  show(hits, place) {
    Object.assign(this, { hits, rows: [], current: null });
    this.scroller.scrollTop = 0;
    this.list.replaceChildren();
    const wanted = place ? this.indexOf(place) : -1;
    this.goTo(Math.max(0, wanted < 0 ? hits.findIndex((hit) => !hit.mark) : wanted));
  }

  indexOf(place) {
    const exact = this.hits.indexOf(place);
    return exact < 0 ? this.hits.findIndex((hit) => samePlace(hit, place)) : exact;
  }

  goTo(index) {
    this.#drawUpTo(index);
    const row = this.rows[index];
    if (!row) return null;
    this.#setCurrent(row);
    if (!document.activeElement.matches("input")) row.element.focus({ preventScroll: true });
    row.element.scrollIntoView({ block: "nearest" });
    return row;
  }

  /** Goes on from the current row and plays, or to the first in view if that has scrolled away. */
  step(by) {
    const index = this.#inView(this.current)
      ? this.rows.indexOf(this.current) + by
      : this.rows.findIndex((row) => this.#inView(row));
    this.goTo(index)?.play();
  }

  /** The current row, if the user can see it and has not moved the focus to something else. */
  attended() {
    const focus = document.activeElement;
    const focused = focus === document.body || this.current?.element.contains(focus);
    return focused && this.#inView(this.current) ? this.current : null;
  }

  paint() {
    for (const row of this.rows) row.paint();
  }

  #setCurrent(row) {
    if (!row || row === this.current) return;
    this.current?.setCurrent(false);
    this.current = row;
    row.setCurrent(true);
    this.onSelect(row.hit, this.hits[this.rows.indexOf(row) + 1]);
  }

  #rowAt(element) {
    return this.rows.find((row) => row.element.contains(element));
  }

  /** Whether the middle of the row shows, with nothing over it. */
  #inView(row) {
    if (!row) return false;
    const { left, top, height } = row.element.getBoundingClientRect();
    return row.element.contains(document.elementFromPoint(left + 4, top + height / 2));
  }

  #drawUpTo(index) {
    if (index < this.rows.length - 2) return;
    const rows = this.hits.slice(this.rows.length, index + ROWS_AT_A_TIME).map(this.makeRow);
    this.rows.push(...rows);
    this.list.append(...rows.map((row) => row.element));
  }
}
