// The page of a replay: which hand, whose eyes, which policy, and which step.

import { fetchDecisions, fetchHand, readAddress, writeAddress } from "./address.js";
import { Board } from "./board.js";
import { closeDialog } from "./dialogs.js";
import { byId, keyIsTaken, options, show } from "./dom.js";
import { differs, drawDifferences, drawFrame, lacksValues } from "./frames.js";
import { fetchNeighbours, openHands } from "./hand-list.js";
import { fullName, policyOptions } from "./levels.js";
import { menu, refreshMenu } from "./menu.js";
import { notify } from "./notices.js";
import { PASSES, SEAT_NAMES } from "./words.js";

const ALL_HANDS = "all";
const FIRST_POLICY = menu.given_policies[0] ?? "";

const board = new Board({ spreadOut: true });
const [eyes, adviser, timeline] = ["eyes", "adviser", "timeline"].map(byId);

let hand = null;
let place = { index: 0, step: 0, seat: null, policy: FIRST_POLICY }; // of `hand`
let wanted = place; // the last one asked for, which may be on its way
let comparing = null; // the one whose policy is being asked
let turning = Promise.resolve(); // the last change of hand, which the next must wait for

function go(to) {
  if (!hand) return;
  place.step = Math.min(Math.max(to, 0), hand.frames.length - 1);
  timeline.value = place.step;
  drawFrame(board, hand, place.step, place.policy);
  const policy = place.policy || FIRST_POLICY ? place.policy : null;
  history.replaceState(null, "", writeAddress({ ...place, policy }));
  if (place === wanted) compare(place);
}

function drawNumber() {
  if (hand) show(byId("open-hands"), `Hand ${place.index + 1} of ${menu.hands}`);
}

/** Show another hand, or this one in another way. */
async function load(changes) {
  const next = { ...wanted, ...changes };
  wanted = next;
  document.body.ariaBusy = "true";
  const [answer] = await Promise.all([fetchHand(next), refreshMenu()]);
  if (next !== wanted) return;
  document.body.ariaBusy = null;
  if (answer.error) {
    wanted = place;
    return notify(answer.error);
  }
  board.clear();
  [hand, place] = [answer, next];
  for (const frame of hand.frames) frame.waiting = place.policy && frame.decisions.length > 0;
  [eyes.value, adviser.value] = [place.seat ?? ALL_HANDS, place.policy];
  timeline.max = hand.frames.length - 1;
  const number = hand.winners ? "The last hand" : `No. ${hand.number}`;
  const match = hand.in_match ? ` · ${number} of its match` : "";
  drawNumber();
  show(byId("title"), `${PASSES[hand.direction]} · ${hand.preset} rules${match}`);
  go(place.step);
}

/** Fill in the policy's opinion: all of it for the step on show, and the gist for the others. */
async function compare(asked) {
  if (asked === comparing) return;
  comparing = asked;
  for (;;) {
    const steps = stepsWhere(({ waiting }) => waiting);
    if (lacksValues(hand.frames[place.step])) steps.unshift(place.step);
    drawDifferences(hand, go);
    byId("differences").ariaBusy = steps.length ? "true" : null;
    byId("next-difference").disabled = !hand.frames.some(differs);
    if (!steps.length) break;
    const step = steps.find((other) => other >= place.step) ?? steps[0];
    const decisions = await fetchDecisions(asked, step, step !== place.step);
    if (asked !== wanted) break;
    if (decisions.error) {
      notify(decisions.error);
      load({ policy: "" });
      break;
    }
    Object.assign(hand.frames[step], { decisions, waiting: false });
    if (step === place.step) drawFrame(board, hand, step, place.policy);
  }
  if (asked === comparing) comparing = null;
}

const stepsWhere = (test) => [...hand.frames.keys()].filter((step) => test(hand.frames[step]));

/** A reviewed hand opens at its worst decision, as the mover saw it. */
const atWorst = ({ hand: index, step, seat }) => ({ index, step, seat });
const pick = ({ index, worst }) => load(worst ? atWorst(worst) : { index, step: 0 });

/** Go to the "previous" or "next" hand in the list's order. */
function turnTo(side) {
  turning = turning.then(async () => {
    const { error, [side]: row } = await fetchNeighbours(wanted.index);
    if (row) pick(row);
    else notify(error ?? `The list has no ${side} hand.`);
  });
}

async function followAddress() {
  const typed = readAddress(location.hash);
  typed.policy = fullName(typed.policy ?? FIRST_POLICY);
  if (typed.index >= menu.hands) await refreshMenu();
  if (typed.index < 0 || typed.index >= menu.hands) {
    notify(`There is no hand ${typed.index + 1}. They go from 1 to ${menu.hands}.`);
    Object.assign(typed, { index: place.index, step: place.step });
  }
  if (typed.policy && !menu.policies.includes(typed.policy)) {
    notify("This replay was started without the policy in the address.");
    typed.policy = "";
  }
  closeDialog("hands");
  return load(typed);
}

const commands = {
  first: () => go(0),
  back: () => go(place.step - 1),
  forward: () => go(place.step + 1),
  last: () => go(Infinity),
  "previous-hand": () => turnTo("previous"),
  "next-hand": () => turnTo("next"),
  "open-hands": () => openHands(place.index, pick).then(drawNumber),
  "next-difference"() {
    const steps = hand ? stepsWhere(differs) : [];
    go(steps.find((other) => other > place.step) ?? steps[0] ?? place.step);
  },
};
const KEYS = {
  Home: "first",
  ArrowLeft: "back",
  ArrowRight: "forward",
  End: "last",
  PageUp: "previous-hand",
  PageDown: "next-hand",
  D: "next-difference",
  L: "open-hands",
};

const knowledge = SEAT_NAMES.map((name, seat) => [String(seat), `As ${name} sees it`]);
show(eyes, options([[ALL_HANDS, "All hands"], ...knowledge]));
show(adviser, options([["", "Compare with…"]]), policyOptions(FIRST_POLICY));

for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
timeline.addEventListener("input", () => go(Number(timeline.value)));
for (const select of [eyes, adviser]) {
  select.addEventListener("change", () => {
    select.blur(); // hands the arrow keys back to the table
    load({ seat: eyes.value === ALL_HANDS ? null : Number(eyes.value), policy: adviser.value });
  });
}
addEventListener("hashchange", followAddress);
addEventListener("focus", () => refreshMenu().then(drawNumber));
addEventListener("keydown", (event) => {
  const command = KEYS[event.key] ?? KEYS[event.key.toUpperCase()];
  if (keyIsTaken(event) || !command) return;
  event.preventDefault();
  commands[command]();
});

if (!location.hash && menu.review?.worst) load(atWorst(menu.review.worst));
else followAddress();
