// Every seat that this browser has held on this server, and the dialog that leads back to them.

import { aside, button, closeDialog, mainButton, openDialog } from "./dialogs.js";
import { html } from "./dom.js";
import { menu } from "./menu.js";
import { recall, store, storedKeys } from "./settings.js";
import { listed } from "./words.js";

// Each seat has a key of its own, so that two tabs cannot overwrite each other's.
const PREFIX = "seat.";
const stored = () => storedKeys(PREFIX).map((key) => [key, recall("localStorage", key)]);

for (const [key, seat] of stored()) {
  if (seat?.server !== menu.server) store("localStorage", key, null);
}

export const heldSeat = (token) => recall("localStorage", PREFIX + token);
export const forgetSeat = (token) => store("localStorage", PREFIX + token, null);

export function keepSeat(token, changes) {
  store("localStorage", PREFIX + token, { ...heldSeat(token), ...changes, token });
}

/** What tells a seat from the others in the dialog. */
export const describeSeat = ({ seats, you, host, match }) => ({
  server: menu.server,
  name: seats[you].name,
  hosting: you === host,
  left: false,
  others: seats.filter((_, seat) => seat !== you).map(({ name }) => name),
  stage: match ? (match.winners ? "match over" : `hand ${match.scene.number}`) : "not started",
});

/** A host's seats come first. */
export const heldSeats = () =>
  stored()
    .map(([, seat]) => seat)
    .filter((seat) => seat?.server === menu.server)
    .sort((a, b) => b.hosting - a.hosting);

/** `current` is the token of the seat that this tab has, if any. */
export function openSeats(current, { join, change }) {
  const leaveFor = (action) => () => {
    closeDialog("seats");
    action();
  };
  const row = ({ token, name, hosting, others, stage }) =>
    html(
      "li",
      {},
      html(
        "div",
        {},
        html("b", {}, name),
        aside(`${hosting ? "Host" : "Guest"}, with ${listed(others)}; ${stage}`),
      ),
      token === current
        ? html("span", {}, "This seat")
        : button(
            "Go back",
            leaveFor(() => join(token)),
            { "aria-label": `Go back as ${name}` },
          ),
    );
  openDialog("seats", "Your seats", html("ul", { class: "rows" }, heldSeats().map(row)), {
    fixed: !current,
    buttons: !current && button("New match", leaveFor(change)),
  });
}

/** Says why this window has no seat. `back` is the label and token of a way back to it. */
export function openUnseated(title, message, page, back) {
  const close = (action) => () => {
    closeDialog("unseated");
    action();
  };
  const buttons = [
    heldSeats().length > (back ? 1 : 0) && button("Your seats", close(page.seats)),
    (back ? button : mainButton)("New match", close(page.change)),
    back && mainButton(back.label, () => page.join(back.token)),
  ];
  openDialog("unseated", title, html("p", {}, message), { fixed: true, buttons });
}
