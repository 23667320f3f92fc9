// Queries from files that are chosen or dropped: words, wordlists, tables and annotation tiers.

import { $ } from "../review/dom.js";
import { count } from "../review/format.js";
import { say } from "../review/toast.js";
import { offerNames, onSubmit, withFiles } from "./forms.js";

const TIERED = /\.(eaf|textgrid)$/i;
const TABLE = /\.(tsv|csv|txt|tab|xlsx?|ods)$/i;
/** Seconds. A longer file is offered as a wordlist. */
const LONGEST_WORD = 8;

export class FileIntake {
  #files = [];
  #name = "";

  constructor(app) {
    Object.assign(this, { app, dialog: $("#files"), form: $("#files form") });
    const chooser = $("#choose-files");
    chooser.addEventListener("change", () => {
      this.#open([...chooser.files]);
      chooser.value = "";
    });
    this.form.addEventListener("change", () => this.#showFields());
    onSubmit(this.form, () => this.#send());
    listenToDrops((files) => {
      this.#name = "";
      this.#open(files);
    });
  }

  choose(name) {
    this.#name = name;
    $("#choose-files").click();
  }

  async #open(files) {
    if (!files.length) return;
    const sounds = files.filter(isSound);
    const list = sounds.length === 1 && files.length === 2 && (await wordsIn(files));
    const { kind, words, name } = this.form.elements;
    this.#files = list ? sounds : files;
    this.form.reset();
    offerNames(this.form, this.app.store.terms, this.#name);
    name.placeholder = files.length === 1 ? stem(files[0]) : "Each file's own name";
    words.value = list || "";
    const long = !this.#name && files.length === 1 && (await duration(files[0])) > LONGEST_WORD;
    kind.value = list || long ? "wordlist" : "word";
    $("#file-names").textContent = files.map((file) => file.name).join("\n");
    this.#showFields();
    this.dialog.showModal();
  }

  #showFields() {
    const sounds = this.#files.every(isSound);
    const wordlist = this.form.elements.kind.value === "wordlist";
    $("#sound-kind").hidden = !sounds || this.#files.length > 1;
    $(".naming", this.form).hidden = !sounds || wordlist;
    $("#wordlist-words").hidden = !wordlist;
    $("#query-tier").hidden = !this.#files.some((file) => TIERED.test(file.name));
  }

  async #send() {
    const { store } = this.app;
    const fields = withFiles(new FormData(this.form), this.#files, store.status);
    const added = await store.change("POST", "files", fields);
    this.dialog.close();
    if (added.terms.length > 1) say(`Added ${count(added.terms.length, "term")}.`);
    await this.app.added(added);
  }
}

const isSound = ({ name }) => !TIERED.test(name) && !TABLE.test(name);
const stem = ({ name }) => name.replace(/\.[^.]*$/, "");

/** The text of a file that has a word on each line. One with columns is a table of times. */
async function wordsIn(files) {
  const text = await files.find(({ name }) => /\.txt$/i.test(name))?.text();
  return !text?.includes("\t") && text;
}

/** Seconds, or 0 if the browser cannot play the file. */
function duration(file) {
  if (!isSound(file)) return 0;
  const audio = new Audio(URL.createObjectURL(file));
  return new Promise((resolve) => {
    audio.onloadedmetadata = () => resolve(Number.isFinite(audio.duration) ? audio.duration : 0);
    audio.onerror = () => resolve(0);
  }).finally(() => URL.revokeObjectURL(audio.src));
}

function listenToDrops(onDrop) {
  const wanted = (event) => event.dataTransfer.types.includes("Files") && event.target.type !== "file";
  document.addEventListener("dragover", (event) => {
    if (!wanted(event)) return;
    event.preventDefault();
    $("#drop").hidden = Boolean($("dialog[open]"));
  });
  document.addEventListener("dragleave", () => ($("#drop").hidden = true));
  document.addEventListener("drop", (event) => {
    $("#drop").hidden = true;
    if (!wanted(event)) return;
    event.preventDefault();
    if (!$("dialog[open]")) onDrop([...event.dataTransfer.files]);
  });
}
