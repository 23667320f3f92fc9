// Renaming, respelling and deleting terms, and removing their examples. All of it can be undone.

import { $ } from "../review/dom.js";
import { count } from "../review/format.js";
import { say } from "../review/toast.js";
import { canUndo, undo, undoDepth } from "../review/undo.js";
import { onSubmit } from "./forms.js";

export class TermEditor {
  #term = null;

  constructor(app) {
    Object.assign(this, { app, dialog: $("#term"), form: $("#term form") });
    $("#edit-term").addEventListener("click", () => this.#open(app.review.term));
    $("#delete-term").addEventListener("click", () => this.#delete(this.#term));
    onSubmit(this.form, () => this.#save(this.#term));
  }

  async removeExample({ id, term }) {
    const set = (deleted) => this.#patch(`examples/${id}`, { deleted }, term);
    await set(true);
    offerUndo("Removed the example.", () => set(false));
  }

  #open(term) {
    this.#term = term;
    this.form.elements.name.value = term.name;
    this.form.elements.spelling.value = term.spelling;
    this.dialog.showModal();
  }

  async #save({ id, name, spelling }) {
    const edited = Object.fromEntries(new FormData(this.form));
    if (edited.spelling !== spelling && !(await this.app.settings.canRead(edited.spelling))) return;
    await this.#patch(`terms/${id}`, edited, id);
    canUndo(() => this.#patch(`terms/${id}`, { name, spelling }, id));
  }

  async #delete({ id, name, right, wrong }) {
    const marks = right + wrong;
    if (marks && !confirm(`Delete “${name}” and its ${count(marks, "mark")}?`)) return;
    const { terms } = this.app.review;
    await this.#patch(`terms/${id}`, { deleted: true }, terms.neighbour(1) ?? terms.neighbour(-1));
    offerUndo(`Deleted “${name}”.`, () => this.#patch(`terms/${id}`, { deleted: false }, id));
  }

  /** Sends a change, and then shows the term `next`. */
  async #patch(path, change, next) {
    const { store, searcher, review } = this.app;
    await store.change("PATCH", path, change);
    this.dialog.close();
    searcher.forgetTrouble([next]);
    await review.show(next ?? store.terms[0]?.id ?? null);
  }
}

function offerUndo(message, step) {
  canUndo(step);
  const depth = undoDepth();
  const run = () => (undoDepth() === depth ? undo() : step());
  say(message, { action: { label: "Undo", run } });
}
