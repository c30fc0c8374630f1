// The people at the table: the lobby before a match, and their links and seats during one.

import { aside, button, mainButton, openDialog } from "./dialogs.js";
import { byId, html, update } from "./dom.js";
import { menu } from "./menu.js";
import { notify } from "./notices.js";
import { botPlaysForYou, mayStart } from "./people.js";
import { nameField } from "./settings-dialog.js";
import { lastMatchButton } from "./sheet.js";
import { secondsLeft } from "./waiting.js";
import { policyLabel } from "./words.js";

const LOCAL = "These links work only on this computer. To invite others, use ";

function invitation(token, name) {
  const value = `${menu.friends_url ?? new URL(".", location.href)}#${token}`;
  const label = `Link for ${name}`;
  const link = html("input", { type: "text", readonly: true, value, "aria-label": label });
  const copy = async () => {
    link.select();
    // Browsers offer the clipboard only to localhost and HTTPS.
    if (navigator.clipboard) await navigator.clipboard.writeText(value);
    else document.execCommand("copy");
    notify("The link is copied.");
  };
  return html("div", { class: "invitation" }, link, button("Copy", copy));
}

function status(table, seat) {
  const { person, present, policy } = table.seats[seat];
  if (!person) return `Bot: ${policyLabel(policy)}`;
  if (policy !== null) return `Standing in: ${policyLabel(policy)}`;
  if (present) return seat === table.you ? "You" : "Here";
  return table.match || seat === table.host ? "Away" : "Invited";
}

function seatButton(table, seat, send) {
  if (seat === table.you) {
    return botPlaysForYou(table) && button("Take my seat back", () => send({ type: "take_back" }));
  }
  const left = secondsLeft(seat);
  const label = left ? `Let a bot play in ${left} s` : "Let a bot play";
  const handOver = () => send({ type: "hand_over", seat });
  return left !== null && button(label, handOver, { disabled: left > 0 });
}

function seatRows(table, { send }) {
  return [0, 1, 2, 3].map((steps) => {
    const seat = (table.host + steps) % 4;
    const player = table.seats[seat];
    return html(
      "li",
      { class: player.present && "present" },
      html("b", {}, player.name),
      html("span", {}, status(table, seat)),
      seatButton(table, seat, send),
      table.invitations[seat] && invitation(table.invitations[seat], player.name),
    );
  });
}

function lobbyButtons(table, page) {
  const hosting = table.you === table.host;
  return [
    !byId("open-seats").hidden && button("Your seats", page.seats),
    lastMatchButton(table, page),
    hosting ? button("Change the table", page.change) : button("Leave", page.leave),
    mayStart(table)
      ? mainButton(hosting ? "Start the match" : "Start without the host", page.start)
      : aside("The host will start the match."),
  ];
}

/** Only what differs is replaced, so that a name being typed is left alone. */
export function refreshFriends(table, page) {
  if (byId("seat-list")) update(byId("seat-list"), seatRows(table, page));
  if (byId("lobby")) update(byId("lobby").querySelector(".actions"), lobbyButtons(table, page));
}

export function openFriends(table, page) {
  const content = [
    nameField(table, page.send),
    html("ul", { id: "seat-list", class: "rows" }, seatRows(table, page)),
    table.you === table.host &&
      !menu.friends_url &&
      aside(LOCAL, html("code", {}, "hearts play --host"), "."),
  ];
  const lobby = !table.match;
  const guest = table.you !== table.host;
  const buttons = lobby ? lobbyButtons(table, page) : guest && button("Leave", page.leave);
  openDialog(lobby ? "lobby" : "friends", "At the table", content, { fixed: lobby, buttons });
}
