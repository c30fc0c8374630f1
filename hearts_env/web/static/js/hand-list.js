// The list of a file's hands, a page at a time.

import { button, closeDialog, openDialog } from "./dialogs.js";
import { html } from "./dom.js";
import { menu } from "./menu.js";
import { SEAT_NAMES, figure } from "./words.js";

function row({ index, players, scores, shooter }, current, pick) {
  const cell = (name, seat) =>
    html(
      "td",
      {},
      html(
        "b",
        {},
        figure(scores[seat]),
        seat === shooter && html("span", { class: "moon", title: "Shot the moon" }),
      ),
      html("small", { title: name }, name),
    );
  const open = html(
    "button",
    { autofocus: index === current, "aria-label": `Hand ${index + 1}` },
    String(index + 1),
  );
  return html(
    "tr",
    { class: index === current && "yours", onclick: () => pick(index) },
    html("th", { scope: "row" }, open),
    players.map(cell),
  );
}

export async function openHands(current, choose, around = current) {
  const start = around - (around % menu.page_size);
  const hands = await (await fetch(`api/page/${start}`)).json();
  const pick = (index) => {
    closeDialog("hands");
    choose(index);
  };
  const pager = (label, to) =>
    button(label, () => openHands(current, choose, to), {
      disabled: to < 0 || to >= menu.hands,
    });
  const jump = html("input", {
    type: "number",
    min: 1,
    max: menu.hands,
    placeholder: `1 to ${menu.hands}`,
    "aria-label": "Go to hand",
    onchange: ({ target }) => target.value && target.reportValidity() && pick(target.value - 1),
  });
  const buttons = menu.hands > menu.page_size && [
    pager("Earlier", start - menu.page_size),
    jump,
    pager("Later", start + menu.page_size),
  ];
  const list = html(
    "table",
    { class: "scores" },
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        ["Hand", ...SEAT_NAMES].map((name) => html("th", {}, name)),
      ),
    ),
    html(
      "tbody",
      {},
      hands.map((hand) => row(hand, current, pick)),
    ),
  );
  openDialog("hands", menu.title, list, { buttons });
}
