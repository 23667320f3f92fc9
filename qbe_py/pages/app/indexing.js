// The state of the recordings: how far indexing has come, and what it could not read.

import { $, el } from "../review/dom.js";
import { count } from "../review/format.js";
import { get, send } from "./api.js";

const POLL_MS = 500;
const STAGES = {
  Reading: "Looking through the recordings",
  Adapting: "Learning the sounds of this language",
  Indexing: "Indexing the recordings",
};

export class Indexing {
  #timer;
  /** When the present stage was first seen, to work out its pace. */
  #first = null;

  constructor(app) {
    this.app = app;
    for (const button of [$("#reindex"), $("#indexing button")]) {
      button.addEventListener("click", async () => {
        $("#settings").close();
        await send("POST", "index");
        await this.watch();
      });
    }
  }

  /** Fetches the status, and goes on doing so while the server is indexing. */
  async watch() {
    const { store } = this.app;
    const before = store.status;
    try {
      store.status = await get("status");
    } finally {
      // Even after a failure, since a server that is started again goes on indexing.
      clearTimeout(this.#timer);
      if (store.status?.progress) this.#timer = setTimeout(() => this.watch().catch(() => {}), POLL_MS);
    }
    this.#showProgress(store.status);
    if (store.status.edition === before?.edition) return;
    showArchive(store.status);
    if (before) await this.app.sync();
  }

  #showProgress({ progress, fault, ready }) {
    const bar = $("#indexing progress");
    $("#indexing").hidden = !progress && !fault;
    $("#indexing button").hidden = !fault;
    bar.hidden = !progress;
    if (!progress) return announce("The recordings could not be indexed", fault);

    const wait = ready ? "You can search meanwhile." : "This is done once. You can add words meanwhile.";
    if (progress.done < progress.total) {
      bar.value = progress.done / progress.total;
      return announce(STAGES[progress.name] ?? progress.name, `${this.#timeLeft(progress)} ${wait}`);
    }
    bar.removeAttribute("value");
    const download = !ready && progress.name === "Reading" ? "A speech model may have to be downloaded." : "";
    announce(progress.total ? "Getting ready" : progress.name, `${download} ${wait}`);
  }

  #timeLeft({ name: stage, done, total }) {
    if (this.#first?.stage !== stage) this.#first = { stage, done, time: Date.now() };
    const pace = (done - this.#first.done) / ((Date.now() - this.#first.time) / 1000);
    const left = (total - done) / pace;
    return left > 60 && left < Infinity ? `About ${length(left)} left.` : "";
  }
}

function announce(heading, details) {
  $("#indexing strong").textContent = heading;
  $("#indexing small").textContent = details;
}

function showArchive({ ready, recordings, seconds, unread, parts, marks }) {
  $("#about").textContent = ready ? `${count(recordings, "recording")}, ${length(seconds)}` : "";
  if (unread.length) {
    const open = () => {
      $("#unread").open = true;
      $("#show-settings").click();
    };
    const label = `${unread.length} unread`;
    $("#about").prepend(el("button", { class: "link fault", onclick: open }, label));
  }
  $("#marks-path").textContent = marks;
  $("#unread").hidden = !unread.length;
  $("#unread summary").textContent = `${count(unread.length, "file")} could not be read`;
  $("#unread small").textContent = unread.join("\n");
  $("#parts").replaceChildren(...parts.map((value) => el("option", { value })));
}

function length(seconds) {
  if (seconds < 90) return count(Math.round(seconds), "second");
  if (seconds < 5400) return count(Math.round(seconds / 60), "minute");
  return count(Math.round(seconds / 360) / 10, "hour");
}
