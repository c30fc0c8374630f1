// Building elements. Children that are strings always stay text.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return show(element, children);
}

const flattened = (children) => children.flat(Infinity).filter((c) => c !== false && c != null);

/** Replace an element's children. Nested lists are flattened, and false or null is left out. */
export function show(element, ...children) {
  element.replaceChildren(...flattened(children));
  return element;
}

/** As `show` for elements, but one that looks the same stays, with its focus or a press on it. */
export function update(element, ...children) {
  const [before, after] = [[...element.children], flattened(children)];
  if (before.length !== after.length) show(element, after);
  else before.forEach((old, n) => old.isEqualNode(after[n]) || old.replaceWith(after[n]));
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Options from [value, label] pairs. The first is chosen if `chosen` is not among them. */
export const options = (pairs, chosen) =>
  pairs.map(([value, label]) => html("option", { value, selected: value === chosen }, label));

/** Whether a key press belongs to a dialog, a field or the browser rather than to the table. */
export const keyIsTaken = (event) =>
  event.ctrlKey ||
  event.metaKey ||
  event.altKey ||
  Boolean(document.querySelector("dialog[open]") || event.target.closest("select, [type=text]"));
