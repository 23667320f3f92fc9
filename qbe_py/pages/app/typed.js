// A query that is typed.

import { $ } from "../review/dom.js";
import { onSubmit } from "./forms.js";

export function listenToTyping(app) {
  const form = $("#typed");
  onSubmit(form, async () => {
    const word = form.elements.word.value.trim().normalize("NFC");
    const known = app.store.terms.find((term) => term.name === word);
    if (!known && !(await app.settings.canRead(word))) return;
    const added = known ? { terms: [known.id] } : await app.store.change("POST", "terms", { word });
    form.reset();
    await app.added(added);
  });
}
