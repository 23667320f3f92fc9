// The marks that the browser keeps. Each has a key of its own, made of its term, file and time, so
// that no window overwrites another's, and a later report of the same recordings finds them.

import { say } from "../review/toast.js";

const PREFIX = "qbe-mark-1:";

/** Every kept `{key, term, source, recording, channel, start, end, mark}`, oldest first. */
export function keptMarks() {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(PREFIX))
      .map((key) => ({ ...JSON.parse(localStorage.getItem(key)), key }))
      .sort((a, b) => a.time - b.time);
  } catch {
    return []; // Storage is switched off.
  }
}

/** Keeps a hit's mark and edges, and returns its key: the one that it had, if any. */
export function keep({ key, term, source, recording, channel, start, end, mark }) {
  key ??= PREFIX + JSON.stringify([term, source, channel, start]);
  const entry = { term, source, recording, channel, start, end, mark, time: Date.now() };
  try {
    localStorage.setItem(key, JSON.stringify(entry));
  } catch {
    if (!window.onbeforeunload) say("This browser keeps no marks. Save them before you close it.");
    window.onbeforeunload = (event) => event.preventDefault();
  }
  return key;
}
