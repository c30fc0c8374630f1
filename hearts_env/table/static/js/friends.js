// The people at the table: the lobby before a match, and their links and seats during one.

import { remark } from "./announce.js";
import { actions, button, mainButton, openDialog } from "./dialogs.js";
import { byId, html, show } from "./dom.js";
import { isAway } from "./people.js";
import { nameField } from "./preferences.js";
import { policyLabel } from "./words.js";

function invitation(menu, token, name) {
  const value = `${menu.friends_url ?? new URL(".", location.href)}#${token}`;
  const link = html("input", {
    type: "text",
    readonly: true,
    value,
    "aria-label": `Link for ${name}`,
  });
  const copy = async () => {
    link.select();
    // Browsers offer the clipboard only to localhost and HTTPS.
    if (navigator.clipboard) await navigator.clipboard.writeText(value);
    else document.execCommand("copy");
    remark("The link is copied.");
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

function seatRows(menu, table, send) {
  return [0, 1, 2, 3].map((steps) => {
    const seat = (table.host + steps) % 4;
    const sitter = table.seats[seat];
    const replaceable = table.match && table.you === table.host && isAway(sitter);
    return html(
      "li",
      { class: sitter.present && "present" },
      html("b", {}, sitter.name),
      html("span", {}, status(table, seat)),
      replaceable && button("Let a bot play", () => send({ type: "hand_over", seat })),
      table.invitations[seat] && invitation(menu, table.invitations[seat], sitter.name),
    );
  });
}

/** Only the list changes, so that a name being typed is left alone. */
export function refreshFriends(menu, table, send) {
  if (byId("seat-list")) show(byId("seat-list"), seatRows(menu, table, send));
}

export function openFriends(menu, table, { send, change }) {
  const [hosting, lobby] = [table.you === table.host, !table.match];
  const start = () => send({ type: "start" });
  const local =
    "These links work only on this computer. To invite others, start hearts play with --host.";
  const content = [
    html("ul", { id: "seat-list" }, seatRows(menu, table, send)),
    nameField(menu, table, send),
    hosting && !menu.friends_url && html("p", { class: "aside" }, local),
    lobby && !hosting && html("p", { class: "aside" }, "The host will start the match."),
    lobby &&
      hosting &&
      actions(button("Change the table", change), mainButton("Start the match", start)),
  ];
  openDialog(lobby ? "lobby" : "friends", "At the table", content, { fixed: lobby });
}
