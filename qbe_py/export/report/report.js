"use strict";

const table = JSON.parse(document.getElementById("table").textContent);
const rows = [...document.querySelectorAll(".row")];
const hits = [...document.querySelectorAll(".hit")];
const sections = [...document.querySelectorAll("section")];
const links = [...document.querySelectorAll("nav a")];
const storageKey = "qbe-marks-" + document.body.dataset.key;
let current = null;

// Playing

const MP3_DELAY = 1105 / 16000; // Seconds that the encoder adds, and some browsers leave in.
let audio = null;
let stop = () => {};

async function play(row, withContext) {
  stop();
  const sound = row?.querySelector(".sound");
  if (!sound) return;
  let stopped = false;
  stop = () => (stopped = true);
  audio ??= new AudioContext();
  audio.resume();
  const bytes = Uint8Array.from(atob(sound.dataset.mp3), (char) => char.charCodeAt(0));
  const buffer = await audio.decodeAudioData(bytes.buffer);
  if (stopped) return;

  const seconds = (name) => Number(sound.style.getPropertyValue(name));
  const duration = seconds("--duration");
  const from = withContext ? 0 : seconds("--before");
  const length = withContext ? duration : seconds("--length");
  const delay = buffer.duration - duration >= MP3_DELAY ? MP3_DELAY : 0;
  const source = new AudioBufferSourceNode(audio, { buffer });
  source.connect(audio.destination);
  source.start(0, from + delay, length);
  const left = [from, from + length].map((time) => (100 * time) / duration + "%");
  const sweep = sound.querySelector(".cursor").animate({ left }, 1000 * length);
  stop = () => {
    source.stop();
    sweep.cancel();
  };
}

// Moving

function select(row) {
  if (!row) return;
  current?.classList.remove("current");
  current = row;
  row.classList.add("current");
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  const term = sections.indexOf(row.closest("section"));
  links.forEach((link, index) => link.setAttribute("aria-current", index === term));
  if (getComputedStyle(document.querySelector("aside")).position === "fixed") {
    links[term].scrollIntoView({ block: "nearest" });
  }
}

function step(by) {
  const row = rows[rows.indexOf(current) + by];
  if (!row) return;
  select(row);
  play(row, false);
}

function showTerm(index) {
  const section = sections[index];
  if (!section) return;
  section.scrollIntoView();
  select(section.querySelector(".hit") ?? section.querySelector(".row"));
}

const currentTerm = () => sections.indexOf(current?.closest("section"));

// Marking

function paint(row, value) {
  row.dataset.mark = value;
  for (const button of row.querySelectorAll("[aria-pressed]")) {
    button.setAttribute("aria-pressed", button.dataset.action === value);
  }
}

function tally() {
  const count = (within, value) => within.querySelectorAll(`[data-mark="${value}"]`).length;
  sections.forEach((section, index) => {
    const right = count(section, "right");
    const marked = right + count(section, "wrong");
    links[index].querySelector("small").textContent = marked ? `${right} of ${marked} right` : "";
  });
  const [right, wrong] = [count(document, "right"), count(document, "wrong")];
  say(`${right} right, ${wrong} wrong, ${hits.length - right - wrong} to go`);
}

function say(text) {
  document.getElementById("status").textContent = text;
}

function mark(value) {
  if (!hits.includes(current)) return;
  paint(current, value);
  tally();
  try {
    localStorage.setItem(storageKey, JSON.stringify(hits.map((row) => row.dataset.mark ?? "")));
  } catch {
    // The browser keeps nothing, so ask before unsaved marks are lost.
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function judge(value) {
  mark(value);
  step(1);
}

function restore() {
  try {
    JSON.parse(localStorage.getItem(storageKey))?.forEach((value, at) => paint(hits[at], value));
  } catch {
    // Storage is switched off.
  }
}

function save() {
  const right = table.hits.filter((_, index) => hits[index].dataset.mark === "right");
  const text = [table.header, ...new Set([...table.examples, ...right]), ""].join("\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" }));
  link.download = "marked-queries.tsv";
  link.click();
  window.onbeforeunload = null;
  say(`Saved. Search again with: qbe search ARCHIVE ${link.download}`);
}

// Controls

const keys = {
  arrowdown: () => step(1),
  arrowup: () => step(-1),
  j: () => step(1),
  k: () => step(-1),
  arrowright: () => showTerm(currentTerm() + 1),
  arrowleft: () => showTerm(currentTerm() - 1),
  " ": () => play(current, false),
  c: () => play(current, true),
  q: () => play(sections[currentTerm()]?.querySelector(".example"), false),
  escape: () => stop(),
  y: () => judge("right"),
  n: () => judge("wrong"),
  u: () => mark(""),
  s: save,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.matches("button")) return;
  // On a Cyrillic or IPA keyboard, the place of a key stands in for its letter.
  const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  const action = keys[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

document.querySelector("main").addEventListener("click", (event) => {
  const row = event.target.closest(".row");
  const action = event.target.closest("[data-action]")?.dataset.action;
  select(row);
  if (action === "play" || action === "context") play(row, action === "context");
  else if (action) mark(row.dataset.mark === action ? "" : action);
});

links.forEach((link, index) =>
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showTerm(index);
  }),
);
document.getElementById("save").addEventListener("click", () => {
  save();
  current?.focus({ preventScroll: true });
});

restore();
tally();
select(hits[0] ?? rows[0]);
