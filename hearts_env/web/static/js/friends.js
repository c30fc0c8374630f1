// The people at the table: the lobby before a match, and their links and seats during one.

import { menu } from "./menu.js";
import { notify } from "./notices.js";
import { actions, button, mainButton, openDialog } from "./dialogs.js";
import { byId, html, show } from "./dom.js";
import { isAway } from "./people.js";
import { nameField } from "./settings-dialog.js";
import { policyLabel } from "./words.js";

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
  if (present) return seat === table.you ? "You" : "Here";
  if (policy !== null) return `Standing in: ${policyLabel(policy)}`;
  return table.match ? "Away" : "Invited";
}

function seatRows(table, send) {
  return [0, 1, 2, 3].map((steps) => {
    const seat = (table.host + steps) % 4;
    const player = table.seats[seat];
    const replaceable = table.match && table.you === table.host && isAway(player);
    return html(
      "li",
      { class: player.present && "present" },
      html("b", {}, player.name),
      html("span", {}, status(table, seat)),
      replaceable && button("Let a bot play", () => send({ type: "hand_over", seat })),
      table.invitations[seat] && invitation(table.invitations[seat], player.name),
    );
  });
}

/** Only the list changes, so that a name being typed is left alone. */
export function refreshFriends(table, send) {
  if (byId("seat-list")) show(byId("seat-list"), seatRows(table, send));
}

export function openFriends(table, { send, change }) {
  const [hosting, lobby] = [table.you === table.host, !table.match];
  const start = () => send({ type: "start" });
  const local =
    "These links work only on this computer. To invite others, start hearts play with --host.";
  const content = [
    html("ul", { id: "seat-list" }, seatRows(table, send)),
    nameField(table, send),
    hosting && !menu.friends_url && html("p", { class: "aside" }, local),
    lobby && !hosting && html("p", { class: "aside" }, "The host will start the match."),
    lobby &&
      hosting &&
      actions(button("Change the table", change), mainButton("Start the match", start)),
  ];
  openDialog(lobby ? "lobby" : "friends", "At the table", content, { fixed: lobby });
}
