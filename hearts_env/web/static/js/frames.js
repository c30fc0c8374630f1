// One moment of a recorded hand: the cards, what was chosen next, and what a policy would choose.

import { adviceTag } from "./board.js";
import { byId, html, show } from "./dom.js";
import { SEAT_NAMES, figure, listed, policyLabel, spell } from "./words.js";

function commentary(hand, frame, policy) {
  const who = (seat) => SEAT_NAMES[seat];
  if (frame.phase === "over") {
    const scores = listed(hand.scores.map((score, seat) => `${who(seat)} ${figure(score)}`));
    return hand.shooter === null ? scores : `${who(hand.shooter)} shot the moon: ${scores}`;
  }
  const decision = frame.decisions.find(({ seat }) => seat === (frame.turn ?? frame.seat));
  if (!decision) return `${who(frame.turn)} to play`;
  const verb = frame.phase === "passing" ? "passes" : "plays";
  const choice = `${who(decision.seat)} ${verb} ${spell(decision.cards)}`;
  if (!decision.advice) return choice;
  if (!decision.differs) return `${choice}. ${policyLabel(policy)} agrees`;
  return [
    `${choice}. `,
    html("em", {}, `${policyLabel(policy)} prefers ${spell(decision.advice.cards)}`),
  ];
}

export function drawFrame(board, hand, step, policy) {
  const frame = hand.frames[step];
  const { decisions } = frame;
  const people = hand.players.map((player, seat) => {
    const [, name, level] = /^(.+) \((.+)\)$/.exec(player) ?? [null, player]; // as the table records
    const note = [name !== SEAT_NAMES[seat] && SEAT_NAMES[seat], level].filter(Boolean).join(" · ");
    return { name, note, active: seat === frame.turn };
  });
  const raised = decisions.flatMap(({ cards }) => cards);
  const marks = (card) => ({
    tag: decisions.map(({ advice }) => adviceTag(advice, card)).find(Boolean),
    classes: [
      raised.includes(card) && "picked",
      decisions.some(({ differs, advice }) => differs && advice.cards.includes(card)) && "advised",
      frame.hand.includes(card) && frame.received.includes(card) && "received",
      card in frame.barred && "barred",
    ],
  });
  board.draw({ scene: frame, people, raised, marks });
  show(byId("prompt"), commentary(hand, frame, policy));
}

export const differs = (frame) => frame.decisions.some((decision) => decision.differs);

export function drawDifferences(hand, go) {
  const mark = (frame, step) => {
    if (!differs(frame)) return null;
    const element = html("button", {
      "aria-label": `Difference at step ${step}`,
      onclick: () => go(step),
    });
    element.style.left = `${(100 * step) / (hand.frames.length - 1)}%`;
    return element;
  };
  show(byId("differences"), hand.frames.map(mark));
}
