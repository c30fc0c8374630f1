// One moment of a recorded hand: the cards, what was chosen next, and what a policy would choose.

import { adviceLegend, adviceTag } from "./board.js";
import { byId, html, show, update } from "./dom.js";
import { SEAT_NAMES, UNITS, figure, listed, policyLabel, spell, tenths } from "./words.js";

const NOTICEABLE = 0.05; // what does not round to nothing
const TALLEST_MARK = 10; // in either unit
const NARROW_CARD = 56; // pixels, below which a tag has no room for tenths

const who = (seat) => SEAT_NAMES[seat];

/** The mover's decision. Of the four passes, it is that of the seat at the bottom. */
const inFocus = (frame) => frame.decisions.find(({ seat }) => seat === (frame.turn ?? frame.seat));

export function lacksValues(frame) {
  const advice = inFocus(frame)?.advice;
  return advice?.cost !== undefined && !advice.values;
}

function difference({ cost, unit }) {
  if (cost === undefined) return "";
  return `, ${cost < NOTICEABLE ? UNITS[unit].noBetter : UNITS[unit].better(cost)}`;
}

function commentary(hand, frame, policy) {
  if (frame.phase === "over") {
    const scores = listed(hand.scores.map((score, seat) => `${who(seat)} ${figure(score)}`));
    return hand.shooter === null ? scores : `${who(hand.shooter)} shot the moon: ${scores}`;
  }
  const decision = inFocus(frame);
  if (!decision) return `${who(frame.turn)} to play`;
  const [does, wouldDo] = frame.phase === "passing" ? ["passes", "pass"] : ["plays", "play"];
  const [{ advice }, judge] = [decision, policyLabel(policy)];
  const choice = `${who(decision.seat)} ${does} ${spell(decision.cards)}`;
  if (policy && decision.secret) return `${choice}. A secret level is judged after its match`;
  if (frame.waiting) return [choice, html("span", { class: "late" }, `. ${judge} is thinking…`)];
  if (!advice) return choice;
  if (!decision.differs) return [`${choice}. ${judge} agrees`, adviceLegend(advice)];
  const instead = `${judge} would ${wouldDo} ${spell(advice.cards)}${difference(advice)}`;
  return [`${choice}. `, html("em", {}, instead)];
}

const gain = ({ cost, unit }) =>
  html("span", { title: `Better by, in ${UNITS[unit].name}` }, tenths(Math.max(cost, 0)));

/** With all hands shown, one line cannot hold the four passes. */
function passes({ decisions }, policy) {
  if (decisions.length < 2 || !decisions.some(({ advice }) => advice)) return null;
  const row = ({ seat, advice, differs }) => [
    html("span", {}, who(seat)),
    differs
      ? html("em", {}, spell(advice.cards))
      : html("span", {}, advice ? "the same" : "secret"),
    html("span", {}, differs && "cost" in advice && gain(advice)),
  ];
  return [html("b", {}, html("span", {}, policyLabel(policy)), " would pass"), decisions.map(row)];
}

function standings({ winners, totals }, names) {
  const subject = html("span", {}, listed(winners.map((seat) => names[seat])));
  const verdict = winners.length > 1 ? " share the match" : " wins the match";
  const total = (points, seat) =>
    html("span", { class: winners.includes(seat) && "won" }, `${who(seat)} ${figure(points)}`);
  return [html("b", {}, subject, verdict), totals.map(total)];
}

export function drawFrame(board, hand, step, policy) {
  const frame = hand.frames[step];
  const { decisions } = frame;
  const people = hand.players.map((player, seat) => {
    const [, name, level] = /^(.+) \((.+)\)$/.exec(player) ?? [null, player]; // as the table records
    const note = [name !== who(seat) && who(seat), level].filter(Boolean).join(" · ");
    const won = frame.phase === "over" && hand.winners?.includes(seat);
    return { name, note, active: seat === frame.turn, won };
  });
  const raised = decisions.flatMap(({ cards }) => cards);
  const preferred = decisions.flatMap(({ advice }) => advice?.cards ?? []);
  const { advice, seat } = inFocus(frame) ?? {};
  const marks = (card, { zone, pose }) => ({
    tag: adviceTag(advice, card, { narrow: zone === "held" && pose.width < NARROW_CARD }),
    classes: [
      raised.includes(card) && "picked",
      preferred.includes(card) && !raised.includes(card) && "advised",
      frame.hand.includes(card) && frame.received.includes(card) && "received",
      card in frame.barred && "barred",
    ],
  });
  const rated = advice?.values ?? advice?.probabilities;
  board.draw({ scene: frame, people, raised, marks, tagged: rated ? seat : null });
  const names = people.map(({ name }, seat) =>
    name === who(seat) ? name : `${who(seat)} (${name})`,
  );
  show(byId("prompt"), commentary(hand, frame, policy));
  show(byId("passes"), passes(frame, policy));
  show(byId("standings"), frame.phase === "over" && hand.winners && standings(hand, names));
}

/** To a judge, another card that is no better makes no difference. */
export const differs = ({ decisions }) =>
  decisions.some(({ differs, advice }) => differs && (advice.cost ?? Infinity) >= NOTICEABLE);

/** A mark for each difference. A judge's is a bar, as tall as the mistake is large. */
export function drawDifferences(hand, go) {
  const mark = (frame, step) => {
    if (!differs(frame)) return html("span");
    const judged = frame.decisions.flatMap(({ advice }) => (advice?.unit ? advice : []));
    const cost = judged.length ? Math.max(...judged.map(({ cost }) => cost)) : null;
    const size = cost === null ? "" : `, costing ${tenths(cost)} ${UNITS[judged[0].unit].name}`;
    const label = `Difference at step ${step}${size}`;
    const element = html("button", {
      class: cost !== null && (cost < 1 ? "cost" : "cost large"),
      "aria-label": label,
      title: label,
      onclick: () => go(step),
    });
    element.style.left = `${(100 * step) / (hand.frames.length - 1)}%`;
    element.style.setProperty("--size", Math.min(cost / TALLEST_MARK, 1));
    return element;
  };
  update(byId("differences"), hand.frames.map(mark));
}
