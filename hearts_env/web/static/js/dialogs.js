// The frame that every dialog shares: a title, content that may scroll, and buttons that do not.

import { byId, html, show, update } from "./dom.js";
import { placeNotice } from "./notices.js";

function frame(id) {
  const inside = html("div");
  const content = html("div", { class: "content", tabindex: 0 }, inside);
  const scrollOn = () => content.scrollBy({ top: content.clientHeight * 0.7 });
  const more = html("button", { class: "more", tabindex: -1, onclick: scrollOn }, "More below");
  const dialog = html(
    "dialog",
    { id, "aria-labelledby": `${id}-title` },
    html("h2", { id: `${id}-title` }),
    content,
    more,
    html("div", { class: "actions" }),
    html("button", { class: "close", "aria-label": "Close", onclick: () => closeDialog(id) }, "×"),
  );
  // Phones draw no scroll bar, so the dialog itself says when there is more. The sign takes up
  // room, so what fits is judged without it.
  const showCue = () => {
    const hidden = content.scrollHeight - content.clientHeight;
    dialog.classList.toggle("scrolls", hidden > more.offsetHeight + 2);
    dialog.classList.toggle("at-end", hidden - content.scrollTop < 2);
  };
  const sizes = new ResizeObserver(() => requestAnimationFrame(showCue));
  for (const part of [content, inside]) sizes.observe(part);
  content.addEventListener("scroll", showCue);
  dialog.addEventListener("close", () => remove(dialog));
  document.body.append(dialog);
  return dialog;
}

function remove(dialog) {
  dialog.remove();
  placeNotice();
}

/** Open the dialog with this id, or refill it if it is open. A `fixed` one cannot be dismissed. */
export function openDialog(id, title, content, { fixed = false, buttons } = {}) {
  const dialog = byId(id) ?? frame(id);
  dialog.setAttribute("closedby", fixed ? "none" : "any");
  dialog.oncancel = fixed ? (event) => event.preventDefault() : null;
  dialog.querySelector(".close").hidden = fixed;
  show(dialog.querySelector("h2"), title);
  show(dialog.querySelector(".content > div"), content);
  update(dialog.querySelector(".actions"), buttons);
  if (!dialog.open) dialog.showModal();
  placeNotice();
  return dialog;
}

export function closeDialog(id) {
  const dialog = byId(id);
  dialog?.close();
  if (dialog) remove(dialog);
}

export const field = (label, control) =>
  html("label", { class: "field" }, html("span", {}, label), control);

export const checkbox = (label, attributes) =>
  html("label", { class: "check" }, html("input", { type: "checkbox", ...attributes }), label);

export const aside = (...text) => html("p", { class: "aside" }, text);

export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", class: "button", onclick, ...attributes }, label);

export const mainButton = (label, onclick, attributes = {}) =>
  button(label, onclick, { class: "button main", autofocus: true, ...attributes });
