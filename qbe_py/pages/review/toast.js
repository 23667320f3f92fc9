// Short messages at the foot of the page.

import { $, el, iconButton } from "./dom.js";

const SHOWN_MS = 7000;
const toast = $("#toast");
let timer;

/** Shows a message, perhaps with a button `{label, run}`. A fault stays until it is closed. */
export function say(text, { action, fault = false } = {}) {
  clearTimeout(timer);
  const act = () => {
    hush();
    action.run();
  };
  toast.className = fault ? "fault" : "";
  toast.replaceChildren(el("span", {}, text));
  if (action) toast.append(el("button", { type: "button", onclick: act }, action.label));
  toast.append(iconButton("wrong", "Dismiss", hush));
  // An open dialog covers the rest of the page.
  const dialog = $("dialog[open]");
  (dialog ?? document.body).append(toast);
  dialog?.addEventListener("close", hush, { once: true });
  if (!fault) timer = setTimeout(hush, SHOWN_MS);
}

export function hush() {
  toast.replaceChildren();
}

window.addEventListener("unhandledrejection", (event) => {
  say(event.reason.message, { fault: true });
});
