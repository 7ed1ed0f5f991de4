// Build elements. Text only ever becomes a text node, so no name is read as markup.

const SVG = "http://www.w3.org/2000/svg";
const ICONS = {
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  back: "M17 6l-7 6 7 6M6 6v12",
  forward: "M7 6l7 6-7 6M18 6v12",
  undo: "M9 14L4 9l5-5M4 9h10a6 6 0 010 12h-3",
  redo: "M15 14l5-5-5-5M20 9H10a6 6 0 000 12h3",
  check: "M5 13l4.5 4.5L19 7",
  cross: "M6 6l12 12M18 6L6 18",
  warning: "M12 4L2.5 20h19zM12 10v4M12 17v.1",
  pencil: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  help: "M9 9a3 3 0 115 2.2c-1.2.9-2 1.4-2 3M12 18.5v.1",
};

/** h("button.primary", {onclick, title}, "Text"): attributes that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  return furnish(element, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS(SVG, tag), attributes, children);
}

function furnish(element, { style = {}, is = {}, ...attributes }, children) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, on] of Object.entries(is)) element.classList.toggle(name, Boolean(on));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

/** Replace an element's children. The focus returns to the child with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const shown = new WeakMap();

/** Fill an element only if `facts` changed, so that a click under way keeps its button. */
export function refill(element, facts, build) {
  const text = JSON.stringify(facts);
  if (shown.get(element) === text) return;
  shown.set(element, text);
  fill(element, build());
}

export const icon = (name) =>
  svg("svg", { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** A button with its text, and the key that does the same. */
export const button = (text, onclick, { key, ...attributes } = {}) =>
  h("button", { type: "button", onclick, "data-key": text, ...attributes },
    h("span.cut", {}, text), key && h("kbd", { "aria-hidden": true }, key));

export const iconButton = (name, label, onclick, attributes = {}) =>
  h("button.square", { type: "button", onclick, title: label, "aria-label": label, "data-key": label, ...attributes }, icon(name));

/** A name, cut short if it must be, and whole under the pointer. A number near its end stays. */
export function named(text, title = text) {
  const end = text.search(/(?<!\.\w*)\d.{0,11}$/); // often all that tells one run or step from the next
  if (end < 1) return h("span.cut", { title }, text);
  return h("span.cut.numbered", { title }, h("span.cut", {}, text.slice(0, end)), h("span", {}, text.slice(end)));
}

export const chip = (kind, text) => h(`span.chip.${kind}`, {}, text);

export const notice = (kind, text, ...actions) =>
  h(`.notice.${kind}`, {}, icon(kind === "good" ? "check" : "warning"), h("p", {}, text), actions);

export const placeholder = (title, ...children) => h(".placeholder", {}, h("h2", {}, title), children);

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export const count = (number, noun, plural = `${noun}s`) => `${number} ${number === 1 ? noun : plural}`;

/** 67.5 as "1:07.50". */
export function clock(seconds, digits = 2) {
  const rounded = Number(seconds.toFixed(digits));
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

/** The index of the last of the rising `values` that is at most `value`, or 0. */
export function lastAtMost(values, value) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (values[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
