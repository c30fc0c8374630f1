// How cards, policies and rules are spoken of. A card is its rank and its suit, as in "QS".

import { menu } from "./menu.js";

const RANKS = "23456789TJQKA";
const SUITS = "CDSH"; // as a hand is sorted, with the colours alternating
const RANK_NAMES = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const SYMBOLS = { C: "♣", D: "♦", S: "♠", H: "♥" };

export const SUIT_NAMES = { C: "clubs", D: "diamonds", S: "spades", H: "hearts" };
export const SEAT_NAMES = ["North", "East", "South", "West"];
export const PASSES = {
  left: "Pass left",
  right: "Pass right",
  across: "Pass across",
  hold: "No pass",
};

const LEVELS = new Map([["secret", "Secret level"]]);
for (const { name, newest } of menu.levels) {
  const [level, version] = name.split("-v");
  const isOnly = newest && version === "0";
  LEVELS.set(name, level[0].toUpperCase() + level.slice(1) + (isOnly ? "" : ` v${version}`));
}
const PRESETS = {
  standard: "Standard",
  loadstar: "Loadstar: left, across, right",
  omnibus: "Omnibus: J♦ scores −10",
  openspiel: "OpenSpiel: Q♠ breaks hearts",
  custom: "Custom: from the command line",
};

// How a judge's figures read in each unit: in a short line, in a review, and as a definition.
export const UNITS = {
  points: {
    better: (cost) => `${tenths(cost)} points better`,
    noBetter: "no better in points",
    gain: (cost) => `gains ${tenths(cost)} points`,
    name: "points",
  },
  win: {
    better: (cost) => `+${tenths(cost)}% to win the match`,
    noBetter: "no likelier to win",
    gain: (cost) => `adds ${tenths(cost)}% to your chance of winning the match`,
    name: "percentage points of the chance of winning the match",
  },
};

const order = (card) => SUITS.indexOf(card[1]) * RANKS.length + RANKS.indexOf(card[0]);

export const sorted = (cards) => [...cards].sort((a, b) => order(a) - order(b));
export const rankOf = (card) => card[0].replace("T", "10");
export const colourOf = (suit) => ("DH".includes(suit) ? "red" : "black");
export const spell = (cards) =>
  sorted(cards)
    .map((card) => rankOf(card) + SYMBOLS[card[1]])
    .join(" ");
export const spoken = (card) => `${RANK_NAMES[card[0]] ?? card[0]} of ${SUIT_NAMES[card[1]]}`;
export const figure = (number) => String(number).replace("-", "−");
export const signed = (number) => (number > 0 ? `+${number}` : figure(number));
export const tenths = (number) => figure(number.toFixed(1).replace("-0.0", "0.0"));
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
export const policyLabel = (name) => LEVELS.get(name) ?? name;
export const presetLabel = (name) => PRESETS[name] ?? name;
export const handTitle = ({ number, direction }) => `Hand ${number} · ${PASSES[direction]}`;
