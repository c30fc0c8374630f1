// What to call the seats at a live table.

import { policyLabel } from "./words.js";

export const nameAt = (table, seat) => (seat === table.you ? "You" : table.seats[seat].name);

/** A friend whose seat waits for them. */
export const isAway = ({ person, present, policy }) => person && !present && policy === null;

export function noteAt(table, seat) {
  const sitter = table.seats[seat];
  if (sitter.policy !== null) return policyLabel(sitter.policy);
  if (isAway(sitter)) return "Away";
  if (seat === table.you) return sitter.name === "You" ? "" : "You";
  return seat === table.host ? "Host" : "Friend";
}
