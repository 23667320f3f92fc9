// The keyboard. A key never marks a hit that the user is not looking at.

import { $ } from "./dom.js";
import { fold } from "./format.js";
import { stop } from "./player.js";
import { hush, say } from "./toast.js";
import { undo, undoDepth } from "./undo.js";

const TYPING_GAP_MS = 1000;
/** Nobody hears and judges a hit in less, so letters that come as fast are one word. */
const FAST_GAP_MS = 300;
const SURELY_A_NAME = 3;
const MAY_REPEAT = ["arrowdown", "arrowup", "arrowleft", "arrowright", "j", "k"];

export function listenToKeys(review) {
  const actions = { ...reviewActions(review), ...review.page.keys };
  const typing = new Typing(review);
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.altKey || $("dialog[open]")) return;
    const key = nameOf(event);
    if (key === "escape") return leave(review);
    if (event.target.matches("input, select, textarea")) return;
    if ([" ", "enter"].includes(key) && event.target.matches("button, a, summary")) return;
    const withControl = event.ctrlKey || event.metaKey;
    if (withControl && (key !== "z" || event.shiftKey)) return;
    if (!withControl && !event.repeat && typing.takes(event, key in actions)) {
      return event.preventDefault();
    }
    if (!(key in actions)) return;
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.includes(key)) actions[key]();
  });
}

/** On a Cyrillic or IPA keyboard, the place of a key stands in for its letter. */
function nameOf(event) {
  return (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
}

function reviewActions(review) {
  const { list } = review;
  const mark = (value) => {
    const row = list.attended();
    if (!row) return say("Nothing was marked. Choose a hit first: click it, or press ↓.");
    review.change(row.hit, { mark: value });
    if (value) list.step(1);
  };
  return {
    arrowdown: () => list.step(1),
    arrowup: () => list.step(-1),
    j: () => list.step(1),
    k: () => list.step(-1),
    arrowright: () => review.stepTerm(1),
    arrowleft: () => review.stepTerm(-1),
    " ": () => list.current?.play(),
    c: () => list.current?.play({ inContext: true }),
    q: () => $("#examples .example")?.click(),
    y: () => mark("right"),
    n: () => mark("wrong"),
    u: () => mark(""),
    z: () => undo(),
    "/": () => review.terms.startFilter(""),
    "?": () => $("#keys").showModal(),
  };
}

function leave(review) {
  stop();
  hush();
  review.terms.setOpen(false);
  review.list.current?.element.focus({ preventScroll: true });
}

/**
 * Notices that letters are a word rather than commands, as in "nyama", whose N and Y have
 * by then marked two hits. It takes those marks back and moves the letters to the filter.
 */
class Typing {
  strokes = [];

  constructor(review) {
    this.review = review;
  }

  /** Whether this key has gone to the filter. */
  takes({ key, timeStamp }, isCommand) {
    if (!/^\p{L}$/u.test(key)) return false;
    if (timeStamp - this.strokes.at(-1)?.timeStamp > TYPING_GAP_MS) this.strokes = [];
    this.strokes = [...this.strokes.slice(-20), { key, timeStamp, depth: undoDepth() }];
    const name = this.#startOfName();
    if (isCommand && name.length < SURELY_A_NAME) return false;
    const fast = this.#fastRun();
    const word = isCommand || name.length > fast.length ? name : fast;
    undo(word[0].depth);
    this.review.terms.startFilter(letters(word));
    this.strokes = [];
    return true;
  }

  /** The latest strokes that came at the speed of typing: at least the last one. */
  #fastRun() {
    const { strokes } = this;
    const afterPause = (stroke, n) => !n || stroke.timeStamp - strokes[n - 1].timeStamp > FAST_GAP_MS;
    return strokes.slice(strokes.findLastIndex(afterPause));
  }

  /** The longest run of the latest strokes with which some term's name begins. */
  #startOfName() {
    const names = this.review.store.terms.map((term) => fold(term.name));
    const runs = this.strokes.map((_, first) => this.strokes.slice(first));
    const begins = (text) => names.some((name) => name.startsWith(text));
    return runs.find((run) => begins(fold(letters(run)))) ?? [];
  }
}

const letters = (strokes) => strokes.map((stroke) => stroke.key).join("");
