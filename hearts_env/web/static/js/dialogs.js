// The frame that every dialog shares.

import { html, show } from "./dom.js";

/** Open the dialog with this id, or refill it if it is open. A `fixed` one cannot be dismissed. */
export function openDialog(id, title, content, { fixed = false } = {}) {
  let dialog = document.getElementById(id);
  if (!dialog) {
    dialog = html("dialog", { id, "aria-labelledby": `${id}-title` });
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
  }
  dialog.setAttribute("closedby", fixed ? "none" : "any");
  dialog.oncancel = fixed ? (event) => event.preventDefault() : null;
  const close = () => closeDialog(id);
  show(
    dialog,
    html("h2", { id: `${id}-title` }, title),
    content,
    !fixed && html("button", { class: "close", "aria-label": "Close", onclick: close }, "×"),
  );
  if (!dialog.open) dialog.showModal();
  return dialog;
}

export function closeDialog(id) {
  const dialog = document.getElementById(id);
  dialog?.close();
  dialog?.remove();
}

export const field = (label, control) =>
  html("label", { class: "field" }, html("span", {}, label), control);

export const checkbox = (label, attributes) =>
  html("label", { class: "check" }, html("input", { type: "checkbox", ...attributes }), label);

export const actions = (...buttons) => html("div", { class: "actions" }, buttons);

export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", class: "button", onclick, ...attributes }, label);

export const mainButton = (label, onclick, attributes = {}) =>
  button(label, onclick, { class: "button main", autofocus: true, ...attributes });
