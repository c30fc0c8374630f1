// The page of `hearts replay`: which hand, whose eyes, which policy, and which step.

import { policyOptions } from "./levels.js";
import { menu } from "./menu.js";
import { notify } from "./notices.js";
import { Board } from "./board.js";
import { byId, keyIsTaken, options, show } from "./dom.js";
import { differs, drawDifferences, drawFrame } from "./frames.js";
import { openHands } from "./hand-list.js";
import { PASSES, SEAT_NAMES } from "./words.js";

const SOUTH = 2;
const ALL_HANDS = "all";

const board = new Board({ spreadOut: true });
const [eyes, adviser, timeline] = ["eyes", "adviser", "timeline"].map(byId);

let hand = null;
let policy = ""; // the one that `hand` was compared with
let step = 0;
let requests = 0;

function go(to) {
  if (!hand) return;
  step = Math.min(Math.max(to, 0), hand.frames.length - 1);
  timeline.value = step;
  drawFrame(board, hand, step, policy);
  history.replaceState(null, "", `#${hand.index + 1}.${step}`);
}

async function fetchHand(index) {
  const query = new URLSearchParams({ policy: adviser.value });
  if (eyes.value === ALL_HANDS) query.set("all", "");
  const seat = eyes.value === ALL_HANDS ? SOUTH : eyes.value;
  try {
    return await (await fetch(`api/hand/${index}/${seat}?${query}`)).json();
  } catch {
    return { error: "The server cannot be reached." };
  }
}

async function load(index, to = 0) {
  if (index < 0 || index >= menu.hands) return;
  const request = ++requests;
  document.body.ariaBusy = "true";
  const answer = await fetchHand(index);
  if (request !== requests) return;
  document.body.ariaBusy = null;
  if (answer.error && adviser.value) {
    adviser.value = "";
    await load(index, to);
  }
  if (answer.error) return notify(answer.error);
  board.clear();
  [hand, policy] = [answer, adviser.value];
  timeline.max = hand.frames.length - 1;
  const place = hand.in_match ? ` · No. ${hand.number} of its match` : "";
  show(byId("open-hands"), `Hand ${index + 1} of ${menu.hands}`);
  show(byId("title"), `${PASSES[hand.direction]} · ${hand.preset} rules${place}`);
  drawDifferences(hand, go);
  byId("next-difference").disabled = !hand.frames.some(differs);
  go(to);
}

const commands = {
  first: () => go(0),
  back: () => go(step - 1),
  forward: () => go(step + 1),
  last: () => go(Infinity),
  "previous-hand": () => load(hand.index - 1),
  "next-hand": () => load(hand.index + 1),
  "open-hands": () => openHands(hand.index, load),
  "next-difference"() {
    const steps = [...hand.frames.keys()].filter((other) => differs(hand.frames[other]));
    go(steps.find((other) => other > step) ?? steps[0] ?? step);
  },
};
const KEYS = {
  Home: "first",
  ArrowLeft: "back",
  ArrowRight: "forward",
  End: "last",
  PageUp: "previous-hand",
  PageDown: "next-hand",
  d: "next-difference",
};

const knowledge = SEAT_NAMES.map((name, seat) => [String(seat), `As ${name} sees it`]);
show(eyes, options([[ALL_HANDS, "All hands"], ...knowledge]));
show(adviser, options([["", "Compare with…"]]), policyOptions(menu.given_policies[0]));

const [number, startStep] = location.hash
  .slice(1)
  .split(".")
  .map((text) => parseInt(text, 10));
await load(number >= 1 && number <= menu.hands ? number - 1 : 0, startStep || 0);

for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
timeline.addEventListener("input", () => go(Number(timeline.value)));
for (const select of [eyes, adviser]) {
  select.addEventListener("change", () => {
    select.blur(); // hands the arrow keys back to the table
    load(hand.index, step);
  });
}
addEventListener("keydown", (event) => {
  if (keyIsTaken(event) || !(event.key in KEYS)) return;
  event.preventDefault();
  commands[KEYS[event.key]]();
});
