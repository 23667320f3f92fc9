// Making elements. Users' text only ever becomes text nodes and attributes, never markup.

export const $ = (selector, within = document) => within.querySelector(selector);

/** An element. Attributes named `on…` are listeners; absent and false values are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.classList.add("icon");
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

/** A button that shows only an icon. */
export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "quiet", title: label, "aria-label": label, onclick };
  return el("button", attributes, icon(name));
}

/** Sets CSS variables, from which the style sheet works out positions. */
export function setVariables(element, values) {
  for (const [name, value] of Object.entries(values)) element.style.setProperty(`--${name}`, value);
}

/** Asks the browser to download a file. It does not say whether it did. */
export function download(url, name) {
  el("a", { href: url, download: name }).click();
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

document.addEventListener("click", ({ target }) => {
  target.closest("[data-close]")?.closest("dialog").close();
});
