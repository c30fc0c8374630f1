// What to call the seats at a live table.

import { policyLabel } from "./words.js";

export const nameAt = (table, seat) => (seat === table.you ? "You" : table.seats[seat].name);

/** A friend whose seat waits for them. */
export const isAway = ({ person, present, policy }) => person && !present && policy === null;

export function noteAt(table, seat) {
  const player = table.seats[seat];
  if (player.policy !== null) return policyLabel(player.policy);
  if (isAway(player)) return "Away";
  if (seat === table.you) return player.name === "You" ? "" : "You";
  return seat === table.host ? "Host" : "Friend";
}
