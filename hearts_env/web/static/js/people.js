// What to call the seats at a live table.

import { policyLabel } from "./words.js";

export const nameAt = (table, seat) => (seat === table.you ? "You" : table.seats[seat].name);

/** A person whose seat waits for them. */
export const isAway = ({ person, present, policy }) => person && !present && policy === null;

export const inPlay = ({ match }) => Boolean(match && !match.winners);

export const botPlaysForYou = (table) => inPlay(table) && table.seats[table.you].policy !== null;

/** Anyone may start a match when the host is not there to. */
export const mayStart = ({ you, host, seats }) =>
  you === host || !seats[host].present || seats[host].policy !== null;

export function noteAt(table, seat) {
  const player = table.seats[seat];
  if (player.policy !== null) return `${player.person ? "Bot: " : ""}${policyLabel(player.policy)}`;
  if (isAway(player)) return "Away";
  if (seat === table.you) return player.name === "You" ? "" : "You";
  return seat === table.host ? "Host" : "Friend";
}

/** Why the server would refuse these names, if it would. The host's comes first. */
export function whyNotNames(names, alone) {
  const plain = names.map((name) => name.normalize("NFKC").toLowerCase().replace(/\s+/g, " "));
  if (plain.includes("you", alone ? 1 : 0)) {
    return "Choose another name than “You”, which each player is called already.";
  }
  const twice = names.find((_, place) => plain.indexOf(plain[place]) < place);
  return twice && `Two players cannot both be called ${twice}.`;
}
