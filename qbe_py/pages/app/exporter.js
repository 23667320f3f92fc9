// Taking the confirmed hits away: into ELAN or Praat, as clips, or as a table.

import { $ } from "../review/dom.js";
import { count } from "../review/format.js";
import { send } from "./api.js";
import { onSubmit, withFiles } from "./forms.js";

const ACCEPTED = { eaf: ".eaf", textgrid: ".TextGrid" };

export class Exporter {
  constructor({ store }) {
    Object.assign(this, { store, form: $("#export form") });
    $("#show-export").addEventListener("click", () => this.#open());
    $("fieldset", this.form).addEventListener("change", () => this.#showFields());
    onSubmit(this.form, () => this.#export());
  }

  #open() {
    const confirmed = this.store.terms.reduce((sum, term) => sum + term.right, 0);
    $("#export-count").textContent = count(confirmed, "confirmed hit");
    this.#showFields();
    $("#export").showModal();
  }

  #showFields() {
    const { format, files } = this.form.elements;
    Object.assign(files, { value: "", accept: ACCEPTED[format.value] ?? "" });
    $("#export-into").hidden = !files.accept;
    $("#exported").hidden = true;
  }

  async #export() {
    const { format, files } = this.form.elements;
    const fields = withFiles(new FormData(), [...files.files], this.store.status);
    fields.set("format", format.value);
    $("#exported").hidden = true;
    await this.store.settled();
    const { address, name, notes } = await send("POST", "exports", fields);
    // The link stays, in case the browser holds the download back.
    Object.assign($("#exported a"), { href: address, textContent: name }).click();
    $("#exported small").textContent = notes.join("\n");
    $("#exported").hidden = false;
  }
}
