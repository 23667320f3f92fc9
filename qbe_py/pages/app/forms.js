// What the dialogs' forms have in common.

import { $, el } from "../review/dom.js";
import { hush } from "../review/toast.js";

/** Runs `action` when the form is submitted, and never twice at once. */
export function onSubmit(form, action) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.getAttribute("aria-busy") === "true") return;
    hush();
    form.setAttribute("aria-busy", true);
    try {
      await action();
    } finally {
      form.setAttribute("aria-busy", false);
    }
  });
}

/** Prepares the field that names a term. The name of a term that exists adds an example to it. */
export function offerNames(form, terms, name = "") {
  $("#term-names").replaceChildren(...terms.map((term) => el("option", { value: term.name })));
  form.elements.name.value = name;
  form.elements.spelled.checked = !name;
}

/** The form's fields, with the files. Refuses at once what the server would refuse as too large. */
export function withFiles(fields, files, { upload_limit: limit }) {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > limit) {
    const megabytes = (bytes) => `${Math.ceil(bytes / 1e6).toLocaleString("en")} MB`;
    throw new Error(`That is ${megabytes(size)}, and qbe takes ${megabytes(limit)} at a time.`);
  }
  for (const file of files) fields.append("files", file);
  return fields;
}
