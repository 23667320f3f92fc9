// A term's spoken examples, above its hits.

import { $, el, icon, iconButton, setVariables } from "./dom.js";
import { play } from "./player.js";

export function showExamples(examples, { store, page }) {
  const item = (example) =>
    el(
      "li",
      {},
      example.fault ? el("small", { class: "fault" }, example.fault) : player(example, store),
      page.removeExample &&
        iconButton("wrong", "Remove this example", () => page.removeExample(example)),
    );
  $("#examples").replaceChildren(...examples.map(item));
}

function player(example, store) {
  const { start, end, from, to, recording } = example;
  const picture = el("img", { loading: "lazy", alt: "", src: store.picture(example) });
  const sound = el("span", { class: "sound" }, picture);
  setVariables(sound, { from, to });
  const onclick = () => play(store.sound(example), start, end);
  return el(
    "button",
    { class: "example quiet", title: "Play this example (Q)", onclick },
    icon("play"),
    sound,
    el("span", {}, el("small", {}, "Example"), el("bdi", {}, recording)),
  );
}
