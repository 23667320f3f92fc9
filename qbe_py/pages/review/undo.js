// What has been done in this window, to take back step by step.

import { $ } from "./dom.js";

const steps = [];
const button = $("#undo");

/** Notes how to take back what was just done. */
export function canUndo(step) {
  steps.push(step);
  button.disabled = false;
}

export const undoDepth = () => steps.length;

/** Takes back every step after the first `depth`: by default, the last one. */
export async function undo(depth = steps.length - 1) {
  const taken = steps.splice(Math.max(0, depth)).reverse();
  button.disabled = !steps.length;
  for (const step of taken) await step();
}

button.addEventListener("click", () => undo());
