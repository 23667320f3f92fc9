// How typed words are read: the language, respellings and transcripts.

import { $, el } from "../review/dom.js";
import { count } from "../review/format.js";
import { say } from "../review/toast.js";
import { get, send } from "./api.js";
import { onSubmit, withFiles } from "./forms.js";

const IPA = /^\s*\/.*\/\s*$/;

export class Settings {
  #saved = null;
  /** Transcripts to take the place of the saved ones, or null to keep those. */
  #chosen = null;

  constructor(app) {
    Object.assign(this, { app, dialog: $("#settings"), form: $("#settings form") });
    const chooser = $("#choose-transcripts");
    $("#show-settings").addEventListener("click", () => this.#open("Settings"));
    $("#load-transcripts").addEventListener("click", () => chooser.click());
    $("#drop-transcripts").addEventListener("click", () => this.#choose([]));
    chooser.addEventListener("change", () => {
      this.#choose([...chooser.files]);
      chooser.value = "";
    });
    onSubmit(this.form, () => this.#save());
  }

  async load() {
    this.#saved = await get("settings");
    document.body.classList.toggle("has-language", Boolean(this.#saved.language));
  }

  /** Whether there is a language to read this spelling in. If there is none yet, it asks. */
  async canRead(spelling) {
    if (!spelling || this.#saved.language || IPA.test(spelling)) return true;
    await this.#open("Which language is it?", true);
    await new Promise((resolve) => this.dialog.addEventListener("close", resolve, { once: true }));
    return Boolean(this.#saved.language);
  }

  async #open(title, languageOnly = false) {
    const fields = this.form.elements;
    if (fields.language.length === 1) {
      const option = ({ code, name }) => el("option", { value: code }, `${name} · ${code}`);
      fields.language.append(...(await get("languages")).map(option));
    }
    await this.load();
    for (const name of ["language", "respellings", "transcript_tier"]) {
      fields[name].value = this.#saved[name];
    }
    fields.archive_transcripts.checked = this.#saved.archive_transcripts;
    fields.language.required = languageOnly;
    this.#choose(null);
    $("h2", this.dialog).textContent = title;
    this.dialog.classList.toggle("language-only", languageOnly);
    this.dialog.showModal();
  }

  #choose(files) {
    this.#chosen = files;
    const names = files?.map((file) => file.name) ?? this.#saved.transcripts;
    $("#transcript-names").textContent = names.length > 2 ? count(names.length, "file") : names.join(", ");
    $("#drop-transcripts").hidden = !names.length;
  }

  async #save() {
    const { store, searcher } = this.app;
    const fields = withFiles(new FormData(this.form), this.#chosen ?? [], store.status);
    if (this.#chosen) fields.set("replace_transcripts", "on");
    const { changed, sentences, faults } = await send("PUT", "settings", fields);
    await this.load();
    this.dialog.close();
    searcher.forgetTrouble();
    await this.app.sync();
    if (changed && sentences) {
      const lesson = count(sentences, "transcribed sentence");
      say(`Typed words will learn from ${lesson}. The first search takes longer.`);
    }
    this.app.report(faults);
    if (changed && this.app.review.term?.spelling) searcher.again();
  }
}
