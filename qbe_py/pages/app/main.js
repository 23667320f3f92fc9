// The web app: its parts, and how they are joined.

import { $ } from "../review/dom.js";
import { Review } from "../review/review.js";
import { say } from "../review/toast.js";
import { Exporter } from "./exporter.js";
import { FileIntake } from "./file-intake.js";
import { Indexing } from "./indexing.js";
import { Recorder } from "./recorder.js";
import { Searcher } from "./searcher.js";
import { Settings } from "./settings.js";
import { ServerStore } from "./store.js";
import { TermEditor } from "./term-editor.js";
import { listenToTyping } from "./typed.js";
import { Viewer } from "./viewer.js";

const MOST_FAULTS_SHOWN = 20;

const app = {
  /** Shows the first of the terms that have just been added, which then gets searched for. */
  async added({ terms, faults = [] }) {
    app.searcher.forgetTrouble(terms);
    $("#filter").value = "";
    app.review.terms.draw();
    document.activeElement.blur();
    await app.review.show(terms[0]);
    app.report(faults);
  },

  report(faults) {
    const more = faults.length - MOST_FAULTS_SHOWN;
    const lines = [...faults.slice(0, MOST_FAULTS_SHOWN), ...(more > 0 ? [`And ${more} more.`] : [])];
    if (lines.length) say(lines.join("\n"), { fault: true });
  },

  /** Takes in what other tabs and colleagues have done. */
  async sync() {
    await app.store.refreshTerms();
    await app.review.sync();
  },
};

app.store = new ServerStore(() => app.sync());
app.review = new Review(app.store, {
  keys: {
    enter: () => app.review.list.attended() && app.viewer.openHit(app.review.list.current.hit),
    s: () => app.searcher.again(),
    "+": () => ASK.type(),
  },
  open: (hit) => app.viewer.openHit(hit),
  removeExample: (example) => app.editor.removeExample(example),
  onUpdate() {
    $("#welcome").hidden = app.review.shown !== null;
    app.searcher.update();
  },
});
app.searcher = new Searcher(app);
app.settings = new Settings(app);
app.editor = new TermEditor(app);
app.viewer = new Viewer(app);
app.indexing = new Indexing(app);
const recorder = new Recorder(app);
const intake = new FileIntake(app);
new Exporter(app);
listenToTyping(app);

/** The ways to ask for a word. Given a term's name, each adds an example to that term. */
const ASK = {
  type: () => $("#typed input").focus(),
  say: (name) => recorder.open(name),
  select: (name) => app.viewer.choose(name),
  files: (name) => intake.choose(name),
};
for (const button of document.querySelectorAll("[data-ask]")) {
  const name = () => ("sameTerm" in button.dataset ? app.review.term.name : "");
  button.addEventListener("click", () => ASK[button.dataset.ask](name()));
}

async function start() {
  await Promise.all([app.indexing.watch(), app.store.refreshTerms(), app.settings.load()]);
  window.addEventListener("focus", () => app.indexing.watch().then(app.sync).catch(() => {}));
  await app.review.resume();
}

// Not awaited, so that a failure is shown as any other is.
start();
