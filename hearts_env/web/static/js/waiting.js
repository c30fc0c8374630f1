// How long the table still waits for each person, and the buttons that put a bot in or out.

import { byId, html, update } from "./dom.js";
import { notify, withdraw } from "./notices.js";
import { botPlaysForYou } from "./people.js";

const HURRY = "The others may now let a bot play for you.";

let deadlines = [];
let warned = false;

/** The server gives seconds rather than times, since its clock may differ from this one. */
export function setDeadlines({ grace }) {
  deadlines = grace.map((seconds) => (seconds === null ? null : performance.now() + 1e3 * seconds));
}

/** Until a seat may be given to its bot, or null if the table does not wait for it. */
export const secondsLeft = (seat) =>
  deadlines[seat] === null
    ? null
    : Math.max(0, Math.ceil((deadlines[seat] - performance.now()) / 1e3));

/** The buttons take the hint's place, which is free while it is not the player's turn. */
export function drawWaiting(table, resting, send) {
  const { match, you, seats } = table;
  const awaited = resting && match && !match.awaited.includes(you) ? match.awaited : [];
  const [seat] = awaited
    .filter((other) => secondsLeft(other) !== null)
    .sort((a, b) => secondsLeft(a) - secondsLeft(b));
  const [standIn, takeBack] = [byId("stand-in"), byId("take-back")];
  takeBack.hidden = !botPlaysForYou(table);
  standIn.hidden = seat === undefined || !takeBack.hidden;
  byId("hint").hidden = !(standIn.hidden && takeBack.hidden);
  if (!standIn.hidden) {
    const left = secondsLeft(seat);
    const detail = left ? `in ${left} s` : `for ${seats[seat].name}`;
    update(standIn, html("span", {}, "Let a bot play "), html("small", {}, detail));
    standIn.disabled = left > 0;
    standIn.onclick = () => send({ type: "hand_over", seat });
  }
  const watched = seats.some(({ present }, other) => present && other !== you);
  const late = watched && secondsLeft(you) === 0;
  if (late !== warned) (late ? notify : withdraw)(HURRY);
  warned = late;
}
