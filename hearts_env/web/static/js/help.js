// How to play, by the rules of this table.

import { openDialog } from "./dialogs.js";
import { byId, html } from "./dom.js";
import { adviser, reviewer } from "./levels.js";
import { menu } from "./menu.js";
import { UNITS, policyLabel } from "./words.js";

const words = (...parts) => parts.filter(Boolean).join(" ");
const hasMoons = (rules) => rules.moon !== "off";
const hasPasses = (rules) => rules.pass_cycle.some((direction) => direction !== "hold");

function scoring(rules) {
  return words(
    "Take as few points as you can. Each heart costs 1 point and Q♠ costs 13.",
    rules.jd_bonus ? "J♦ scores −10." : "J♦ scores nothing.",
    rules.avoid_all_tricks_bonus &&
      `Taking no trick scores −5${hasMoons(rules) ? ", unless someone shoots the moon" : ""}.`,
    `When someone reaches ${rules.target}, or after ${rules.max_hands}`,
    `${rules.max_hands === 1 ? "hand" : "hands"}, the lowest total wins.`,
  );
}

function passing(rules) {
  const cycle = rules.pass_cycle;
  if (!hasPasses(rules)) return "No cards are passed.";
  if (cycle.length === 1) return `Pass three cards ${cycle[0]} before each hand.`;
  const order = cycle.map((direction) => (direction === "hold" ? "no pass" : direction));
  return `Pass three cards. Hand by hand, the passes go round in this order: ${order.join(", ")}.`;
}

function breaking(rules) {
  if (!rules.must_break_hearts) return "A heart may be led at any time after the first trick.";
  return words(
    `Nobody may lead a heart until ${rules.qs_breaks_hearts ? "one or Q♠" : "one"} has been played,`,
    `unless they hold only hearts${rules.can_lead_hearts_instead_of_qs ? " and Q♠" : ""}.`,
  );
}

function moon(rules) {
  if (!hasMoons(rules)) return "There is no shooting the moon: every point counts against you.";
  return words(
    `Take all 13 hearts${rules.moon_needs_jd ? ", Q♠ and J♦" : " and Q♠"} to shoot the moon:`,
    rules.moon === "add"
      ? "you score 0 and the others 26 each."
      : "you score −26 and the others 0.",
    rules.jd_bonus && "J♦ still scores its −10.",
  );
}

const steps = (rules) => [
  passing(rules),
  words(
    `Whoever holds 2♣ leads ${rules.can_lead_any_club ? "any club" : "it"}.`,
    "Follow suit if you can; if you cannot, play anything.",
  ),
  "The highest card of the suit led takes the trick and leads the next. Aces are high.",
  rules.no_pts_on_first_trick
    ? "No heart or Q♠ may be played on the first trick, unless you hold nothing else."
    : "Hearts and Q♠ may be played on the first trick.",
  breaking(rules),
  moon(rules),
];

const tips = (rules) => [
  `${hasPasses(rules) ? "Pass" : "Play"} your way out of clubs or diamonds. ` +
    "An empty suit lets you throw away trouble.",
  "Keep your low spades. They shield you from the queen, whoever has her.",
  "Spend high cards early, while everyone can still follow suit.",
  hasMoons(rules) && "If one player has every point so far, take a heart. It is cheaper than 26.",
];

function hints() {
  const tags = menu.tags[adviser()];
  return words(
    `Hint marks what ${policyLabel(adviser())} would choose.`,
    tags in UNITS && `Each card's tag is what it would cost, in ${UNITS[tags].name}.`,
    tags === "probabilities" && "Each card's tag is its chance of choosing that card.",
    `After a hand, Review shows where ${policyLabel(reviewer())} would have done better.`,
  );
}

export function openHelp({ rules }) {
  const item = (content) => content && html("li", {}, content);
  const level = ({ name, summary }) => item([html("b", {}, policyLabel(name)), ": ", summary]);
  openDialog("help", "How to play", [
    html("p", {}, scoring(rules)),
    html("h3", {}, "A hand at this table"),
    html("ol", {}, steps(rules).map(item)),
    html("h3", {}, "Tips"),
    html("ul", {}, tips(rules).map(item)),
    html("h3", {}, "Hints"),
    html("p", {}, hints()),
    byId("help-text").content.cloneNode(true),
    html("h3", {}, "Levels, from the weakest"),
    html("ul", {}, menu.levels.filter(({ newest }) => newest).map(level)),
  ]);
}
