// Choosing one of the recordings.

import { $, el } from "../review/dom.js";
import { clock } from "../review/format.js";
import { get } from "./api.js";

const dialog = $("#picker");
const filter = $("input", dialog);
let onChoose;

/** Calls `then` with the name of the chosen recording. An archive of one needs no choosing. */
export async function pickRecording(then) {
  onChoose = then;
  const { recordings, total } = await list();
  if (total === 1 && !filter.value) then(recordings[0].name);
  else dialog.showModal();
}

async function list() {
  const wanted = filter.value;
  const found = await get("recordings", { filter: wanted });
  if (wanted !== filter.value) return found;
  const { recordings, total } = found;
  $("nav", dialog).replaceChildren(...recordings.map(button));
  $(":scope > small", dialog).textContent =
    total > recordings.length
      ? `The first ${recordings.length} of ${total.toLocaleString("en")}. Type to find the others.`
      : total ? "" : "No recording has these letters in its name.";
  return found;
}

function button({ name, duration }) {
  const onclick = () => {
    dialog.close();
    onChoose(name);
  };
  const label = el("span", {}, el("bdi", {}, name));
  return el("button", { class: "term", onclick }, label, el("small", {}, clock(duration, 0)));
}

filter.addEventListener("input", list);
filter.addEventListener("keydown", async (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  await list();
  $("nav button", dialog)?.click();
});
